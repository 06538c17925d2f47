"""Character segmentation: a window slides along each region and asks, "is this a gap between characters?"

The same windows tell whether they are inside a word, and where its top and foot are. That parts a
region at its spaces and refines the detector's boxes.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from trynext.arrays import Array
from trynext.numerics.probabilities import sigmoid
from trynext.ocr.network import Layer, Network
from trynext.ocr.photo import Photo, normalised
from trynext.ocr.strip import ROWS, STRIDE, TEXT_ROWS, Strip
from trynext.ocr.words import Box, Region, Segmented, area, height, shared_area
from trynext.persistence.stored import Stored

STEP = STRIDE // 2  # pixels between answers
UNIT = 4  # the pixels in which the network moves a word's top and foot
USUAL_EDGES = np.array([ROWS - TEXT_ROWS, ROWS + TEXT_ROWS]) / 2
GAP, INSIDE, EDGES = 0, 1, slice(2, 4)
WORD_LEVELS = (0.5, 0.15, 0.85)  # the chances of "inside a word" at which a region is parted
LEAST_SCORE = 0.4  # of a word that is passed on
SAME_PLACE = 0.15  # in heights


def layers(width: int, depth: int) -> tuple[Layer, ...]:
    return (
        Layer(width // 4, stride=(2, 2)),
        Layer(width // 2, stride=(2, 2)),
        Layer(width, stride=(2, 1)),
        Layer(width * 3 // 2, (4, 1)),
        *[Layer(width * 3 // 2, (1, 5), residual=True)] * depth,
        Layer(8, (1, 1), linear=True),
    )


def _runs(inside: Array) -> dict[tuple[int, int], float]:
    """Stretches of windows that may each be one word, and the chance of each. They may overlap.

    A doubtful space is offered both ways, for the classifier to settle by what it reads.
    """
    chances: dict[tuple[int, int], float] = {}
    for level in WORD_LEVELS:
        for start, end in np.flatnonzero(np.diff(inside > level, prepend=False, append=False)).reshape(-1, 2):
            if end - start > 1 and all(abs(start - a) > 2 or abs(end - b) > 2 for a, b in chances):
                whole = inside[start + 2 : end - 2].min(initial=inside[start:end].max())
                before, after = inside[max(start - 3, 0) : start], inside[end : end + 3]
                ends = [1 - side.min() for side in (before, after) if len(side)]
                chances[start, end] = float(whole * np.prod(ends))
    return chances


@dataclass(frozen=True)
class GapSegmenter(Stored):
    network: Network
    least_chance: float = 0.03  # of a cut that is offered to the classifier

    def segment(self, photo: Photo, regions: Sequence[Region]) -> list[Segmented]:
        found = [word for region in regions for word in self._words(photo, region, retries=2)]
        words: list[Segmented] = []
        for word in sorted(found, key=lambda word: -word.score):
            near = SAME_PLACE * height(word.box)
            if all(
                any(abs(a - b) > near for a, b in zip(word.box, other.box, strict=True)) for other in words
            ):
                words.append(word)
        return words

    def _words(self, photo: Photo, region: Region, retries: int) -> Iterator[Segmented]:
        box, strip = region.box, Strip.around(region.box, margin=1.0)
        windows = self.network(normalised(strip.pixels(photo))).reshape(-1, 4)
        gap = sigmoid(windows[:, GAP])
        tried: list[Box] = []
        x = strip.from_columns((np.arange(len(windows)) + 0.5) * STEP)
        inside = sigmoid(windows[:, INSIDE]) * (x > 0) * (x < photo.size[0])
        for (start, end), chance in _runs(inside).items():
            ends = np.array([start * STEP - 1, end * STEP + 1])
            left, right = strip.from_columns(ends).clip(0, photo.size[0])
            edges = USUAL_EDGES + UNIT * windows[start:end, EDGES].mean(axis=0)
            top, bottom = (strip.top + edges / strip.zoom[1]).clip(0, photo.size[1])
            score = region.score * chance**0.5
            in_margin = min(right, box[2]) - max(left, box[0]) < 0.3 * min(right - left, height(box))
            if in_margin or score < LEAST_SCORE or bottom - top < height(box) / 3:
                continue
            runs_on = int(start < 3), int(end > len(windows) - 3)
            if retries and (any(runs_on) or np.abs(edges - USUAL_EDGES).max() > 3.5):
                # The word leaves the strip, or sits badly in it: look again, where it really is.
                reach = 2 * (bottom - top)
                better = left - runs_on[0] * reach, top, right + runs_on[1] * reach, bottom
                if all(shared_area(better, other) < 0.8 * area(better) for other in tried):
                    tried.append(better)
                    yield from self._words(photo, Region(better, region.score), retries - 1)
                continue
            columns, chances = self._cuts(gap, start, end)
            cuts = np.concatenate([[left], strip.from_columns(columns), [right]])
            yield Segmented((left, top, right, bottom), cuts, np.concatenate([[1], chances, [1]]), score)

    def _cuts(self, gap: Array, start: int, end: int) -> tuple[Array, Array]:
        """The peaks of `gap` within a word, each with the chance summed over its slopes."""
        at = np.arange(start + 1, end - 1)
        before, here, after = gap[at - 1], gap[at], gap[at + 1]
        mass = before + here + after
        peak = (here > before) & (here >= after) & (mass > self.least_chance)
        columns = (at[peak] + 0.5 + (after - before)[peak] / mass[peak]) * STEP
        return columns, np.minimum(mass[peak], 0.97)
