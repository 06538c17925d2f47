"""Perfect stages, made from labels. Each is perfect only on the input that it receives."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from trynext.arrays import Array
from trynext.ocr.scoring import counts
from trynext.ocr.words import Box, Region, Segmented, Word, height, shared_height

CUT_TOLERANCE = 0.4  # of the width of the characters on either side


def edges(label: Word) -> Array:
    """The label's cuts; without character boxes, an even spacing."""
    return (
        np.array(label.cuts) if label.cuts else np.linspace(label.box[0], label.box[2], len(label.text) + 1)
    )


def held(box: Box, label: Word) -> Array:
    """Which of the label's characters a box shows: those whose middles it holds, if it follows their line."""
    cuts = edges(label)
    middles = (cuts[:-1] + cuts[1:]) / 2
    on_line = shared_height(box, label.box) >= height(label.box) / 2 and height(box) <= 3 * height(label.box)
    return np.flatnonzero((middles >= box[0]) & (middles <= box[2]) & on_line)


def detect(labels: Sequence[Word]) -> list[Region]:
    return [Region(label.box) for label in labels if counts(label)]


def _fullest_parts(boxes: Sequence[Box], labels: Sequence[Word]) -> list[Word]:
    """Of each label, as much as any one box shows."""
    parts = []
    for label in filter(counts, labels):
        shown = max((held(box, label) for box in boxes), key=len, default=np.empty(0))
        if len(shown) == len(label.text):
            parts.append(label)
        elif len(shown):
            cuts = edges(label)[shown[0] : shown[-1] + 2]
            box = cuts[0], label.box[1], cuts[-1], label.box[3]
            parts.append(Word(box, label.text[shown[0] : shown[-1] + 1], tuple(cuts)))
    return parts


def segment(regions: Sequence[Region], labels: Sequence[Word]) -> list[Segmented]:
    parts = _fullest_parts([region.box for region in regions], labels)
    return [Segmented(part.box, edges(part), np.ones(len(part.text) + 1)) for part in parts]


def recognise(regions: Sequence[Region], labels: Sequence[Word]) -> list[Word]:
    """Segmentation and classification as one stage, for labels without character boxes."""
    return _fullest_parts([region.box for region in regions], labels)


def classify(segmented: Sequence[Segmented], labels: Sequence[Word]) -> list[Word]:
    """Name every character that the offered cuts set apart. Two words left as one stay so."""
    best: dict[Word, Word] = {}
    for word in segmented:
        shown = [
            label
            for label in sorted(labels, key=lambda label: label.box)
            if counts(label) and len(held(word.box, label))
        ]
        # A box that is one label's own may still overlap another.
        shown = [label for label in shown if label.box == word.box][:1] or shown
        if shown:
            reading = Word(word.box, "".join(_separable(word, label) for label in shown))
            rival = best.get(shown[0], replace(reading, text=""))
            best[shown[0]] = max(rival, reading, key=lambda r: (r.text == shown[0].text, len(r.text)))
    return [word for word in best.values() if word.text]


def _separable(word: Segmented, label: Word) -> str:
    cuts = edges(label)
    widths = np.pad(np.diff(cuts), 1, mode="edge")
    tolerance = np.maximum(CUT_TOLERANCE * (widths[:-1] + widths[1:]) / 2, 0.15 * height(label.box))
    offered = np.abs(cuts[:, None] - word.cuts).min(axis=1) <= tolerance
    return "".join(
        c for c, left, right in zip(label.text, offered, offered[1:], strict=False) if left and right
    )
