"""Character segmentation: a window slides along each region and asks, "is this a gap between characters?"

The same windows tell whether they are inside a word, and where its top and foot are. That parts a
region at its spaces and refines the detector's boxes.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.stored import Stored
from trynext.ocr.network import Layer, Network, sigmoid
from trynext.ocr.photo import Photo, normalised
from trynext.ocr.strip import ROWS, STRIDE, TEXT_ROWS, Strip
from trynext.ocr.words import Box, Region, Segmented, height, iou

STEP = STRIDE // 2  # pixels between answers
UNIT = 4  # the pixels in which the network moves a word's top and foot
USUAL_EDGES = np.array([ROWS - TEXT_ROWS, ROWS + TEXT_ROWS]) / 2
GAP, INSIDE, EDGES = 0, 1, slice(2, 4)


def layers(width: int, depth: int) -> tuple[Layer, ...]:
    return (
        Layer(width // 4, stride=(2, 2)),
        Layer(width // 2, stride=(2, 2)),
        Layer(width, stride=(2, 1)),
        Layer(width * 3 // 2, (4, 1)),
        *[Layer(width * 3 // 2, (1, 5), residual=True)] * depth,
        Layer(8, (1, 1), linear=True),
    )


@dataclass(frozen=True)
class GapSegmenter(Stored):
    network: Network
    least_chance: float = 0.03  # of a cut that is offered to the classifier
    inside: float = 0.5

    def segment(self, photo: Photo, regions: Sequence[Region]) -> list[Segmented]:
        words: list[Segmented] = []
        for region in regions:
            for word in self._words(photo, region.box, region.score, retries=2):
                if all(iou(word.box, other.box) < 0.85 for other in words):
                    words.append(word)
        return words

    def _words(self, photo: Photo, box: Box, score: float, retries: int) -> list[Segmented]:
        strip = Strip.around(box, margin=1.0)
        windows = self.network(normalised(strip.pixels(photo))).reshape(-1, 4)
        inside, gap = sigmoid(windows[:, INSIDE]), sigmoid(windows[:, GAP])
        runs = np.flatnonzero(np.diff(inside > self.inside, prepend=False, append=False)).reshape(-1, 2)
        words = []
        for start, end in runs:
            left, right = strip.from_columns(np.array([start * STEP - 1, end * STEP + 1]))
            if (
                min(right, box[2]) - max(left, box[0]) < 0.3 * min(right - left, height(box))
                or end - start < 2
            ):
                continue  # a neighbour, seen in the margin
            edges = USUAL_EDGES + UNIT * windows[start:end, EDGES].mean(axis=0)
            top, bottom = strip.top + edges / strip.zoom[1]
            if edges[1] - edges[0] < TEXT_ROWS / 3:
                continue
            runs_on = int(start < 3), int(end > len(windows) - 3)
            if retries and (any(runs_on) or np.abs(edges - USUAL_EDGES).max() > 3.5):
                reach = 2 * (bottom - top)
                wider = left - runs_on[0] * reach, top, right + runs_on[1] * reach, bottom
                again = self._words(photo, wider, score, retries - 1)
                words += [word for word in again if word.box[0] < right and word.box[2] > left]
                continue
            columns, chances = self._cuts(gap, start, end)
            cuts = np.concatenate([[left], strip.from_columns(columns), [right]])
            sureness = score * float(inside[start:end].mean())
            words.append(
                Segmented((left, top, right, bottom), cuts, np.concatenate([[1], chances, [1]]), sureness)
            )
        return words

    def _cuts(self, gap: Array, start: int, end: int) -> tuple[Array, Array]:
        """The peaks of `gap` within a word, each with the chance summed over its slopes."""
        at = np.arange(start + 1, end - 1)
        before, here, after = gap[at - 1], gap[at], gap[at + 1]
        mass = before + here + after
        peak = (here > before) & (here >= after) & (mass > self.least_chance)
        columns = (at[peak] + 0.5 + (after - before)[peak] / mass[peak]) * STEP
        return columns, np.minimum(mass[peak], 0.97)
