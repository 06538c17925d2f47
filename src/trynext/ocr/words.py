"""What the three stages hand to one another. Coordinates are pixels of the upright photo."""

import unicodedata
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from trynext.arrays import Array

Box = tuple[float, float, float, float]  # left, top, right, bottom

DIGITS = "0123456789"
LETTERS = "abcdefghijklmnopqrstuvwxyz"
PUNCTUATION = ".,:'!?-&()/£$%@"
ALPHABET = DIGITS + LETTERS + PUNCTUATION + LETTERS.upper()
NOT_A_CHARACTER = len(ALPHABET)


@dataclass(frozen=True)
class Region:
    """Detection's output: a box that seems to hold a word, or a few on one line."""

    box: Box
    score: float = 1.0


@dataclass(frozen=True)
class Segmented:
    """Segmentation's output: one word, and where it may be cut. The first and last cuts are its ends."""

    box: Box
    cuts: Array  # x, ascending
    chances: Array  # that each cut is real
    score: float = 1.0


@dataclass(frozen=True)
class Word:
    """Classification's output, or a label. `cuts` are the edges of its characters, where known."""

    box: Box
    text: str
    cuts: tuple[float, ...] = ()
    confidence: float = 1.0
    ignore: bool = False

    def to_json(self) -> dict[str, Any]:
        left, top, right, bottom = (round(float(edge), 1) for edge in self.box)
        record: dict[str, Any] = {"box": [left, top, right, bottom], "text": self.text}
        if self.cuts:
            cuts = [round(float(cut), 1) for cut in self.cuts]
            record["chars"] = [[start, top, end, bottom] for start, end in pairwise(cuts)]
        return record | ({"ignore": True} if self.ignore else {})

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> "Word":
        chars = record.get("chars")
        cuts = ()
        if chars:
            cuts = (chars[0][0], *((a[2] + b[0]) / 2 for a, b in pairwise(chars)), chars[-1][2])
        # With character boxes, the text must keep its length.
        text = record["text"] if chars else unicodedata.normalize("NFC", record["text"].strip())
        return cls(tuple(record["box"]), text, cuts, ignore=bool(record.get("ignore")))


def area(box: Box) -> float:
    return max(box[2] - box[0], 0) * max(box[3] - box[1], 0)


def shared_area(a: Box, b: Box) -> float:
    return area((max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])))


def iou(a: Box, b: Box) -> float:
    """Intersection over union."""
    shared = shared_area(a, b)
    return shared / (area(a) + area(b) - shared) if shared else 0.0


def height(box: Box) -> float:
    return box[3] - box[1]


def shared_height(a: Box, b: Box) -> float:
    return max(min(a[3], b[3]) - max(a[1], b[1]), 0)
