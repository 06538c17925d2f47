"""End-to-end word F1: a word is right if its box and its spelling both match a label's."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trynext.arrays import Array
from trynext.evaluation.intervals import share_interval
from trynext.evaluation.scores import Estimate, pooled
from trynext.ocr.words import Word, area, iou, shared_area

LEAST_IOU = 0.5


class Tally(NamedTuple):
    right: int
    read: int
    labelled: int


def spelling(text: str) -> str:
    """Lower-case letters and digits, without accents."""
    return "".join(c for c in unicodedata.normalize("NFKD", text).lower() if c.isascii() and c.isalnum())


def counts(label: Word) -> bool:
    return not label.ignore and bool(spelling(label.text))


def match(words: Sequence[Word], labels: Sequence[Word]) -> tuple[list[Word], list[Word], list[Word]]:
    """The labels that were read, those that were missed, and the words that were wrong.

    Pairs are one to one, by falling overlap. A word lying mostly on a label that does not count is excused.
    """
    missed = {index: label for index, label in enumerate(labels) if counts(label)}
    spare = {index: word for index, word in enumerate(words) if any(map(str.isalnum, word.text))}
    pairs = [
        (overlap, i, j)
        for i, label in missed.items()
        for j, word in spare.items()
        if (overlap := iou(label.box, word.box)) >= LEAST_IOU and spelling(label.text) == spelling(word.text)
    ]
    found = []
    for _, i, j in sorted(pairs, reverse=True):
        if i in missed and j in spare:
            found.append(missed.pop(i))
            del spare[j]
    excuses = [label.box for label in labels if not counts(label)]
    wrong = [
        w for w in spare.values() if not any(shared_area(w.box, e) >= area(w.box) / 2 > 0 for e in excuses)
    ]
    return found, list(missed.values()), wrong


def tally(words: Sequence[Word], labels: Sequence[Word]) -> Tally:
    found, missed, wrong = match(words, labels)
    return Tally(len(found), len(found) + len(wrong), len(found) + len(missed))


def f1(means: Array) -> float:
    """From the mean or summed tallies of some photos. With nothing to read and nothing read, it is 1."""
    right, read, labelled = means
    return float(2 * right / (read + labelled)) if read + labelled else 1.0


def word_scores(tallies: Array) -> dict[str, float]:
    right, read, labelled = totals = tallies.sum(axis=0)
    return {
        "cost": 1 - f1(totals),
        "precision": float(right / max(read, 1)),
        "recall": float(right / max(labelled, 1)),
        "f1": f1(totals),
    }


def f1_interval(tallies: Array, groups: Sequence[int] | None = None) -> Estimate:
    """Words of one photo succeed and fail together, so the interval counts photos, or groups of them."""
    group = np.arange(len(tallies)) if groups is None else np.array(groups)
    return share_interval(pooled(tallies, f1), group, len(tallies))
