"""Text detection: a window classifier slid over a pyramid of the photo, expansion, and a filter on shape."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from trynext.arrays import Array
from trynext.numerics.probabilities import sigmoid
from trynext.ocr.network import Layer, Network
from trynext.ocr.photo import Photo, normalised
from trynext.ocr.words import Region, height, iou
from trynext.persistence.stored import Stored

CELL = 4  # pixels between windows
HEIGHTS = (9.5, 23)  # of the text that one level of the pyramid answers for
INSET = 0.12  # a window is positive from this many heights inside a word's ends
UNIT = 10  # the pixels in which the network gives distances
LEAST_MARGIN = 0.12  # by which a region's typical window must clear the threshold
MOST_REGIONS = 1000


def layers(width: int, depth: int) -> tuple[Layer, ...]:
    """The last layer has, for each of 2 x 2 windows: is it text, and how far are the text's top and foot."""
    return (
        Layer(width // 4, stride=(2, 2)),
        Layer(width // 2, stride=(2, 2)),
        Layer(width, stride=(2, 2)),
        *[Layer(width, residual=True)] * depth,
        Layer(12, (1, 1), linear=True),
    )


def by_window(output: Array) -> Array:
    """From the network's [images, rows, columns, 12] to [images, 2 rows, 2 columns, 3]."""
    images, rows, columns, _ = output.shape
    return (
        output.reshape(images, rows, columns, 2, 2, 3)
        .swapaxes(2, 3)
        .reshape(images, 2 * rows, 2 * columns, 3)
    )


@dataclass(frozen=True)
class WindowDetector(Stored):
    network: Network
    pixels: int = 640_000  # in the pyramid's largest level
    threshold: float = 0.4
    expansion: int = 1  # windows this far to the side of a positive one count as positive

    def detect(self, photo: Photo) -> list[Region]:
        found = [region for zoom in self._zooms(photo) for region in self._at_level(photo, zoom)]
        kept: list[Region] = []
        for region in sorted(found, key=lambda region: -region.score)[:MOST_REGIONS]:
            if all(iou(region.box, other.box) < 0.6 for other in kept):
                kept.append(region)
        return kept

    def _zooms(self, photo: Photo) -> Iterator[float]:
        zoom = min(math.sqrt(self.pixels / math.prod(photo.size)), 1.25)
        while min(photo.size) * zoom >= HEIGHTS[0]:
            yield zoom
            # Small levels cost little, so they are closer together.
            zoom *= 0.5 if math.prod(photo.size) * zoom**2 > 0.3 * self.pixels else 0.6

    def _at_level(self, photo: Photo, zoom: float) -> Iterator[Region]:
        columns, rows = (math.ceil(side * zoom / (2 * CELL)) * 2 * CELL for side in photo.size)
        level = normalised(photo.view(0, 0, (zoom, zoom), (columns, rows)))
        windows = by_window(self.network(level)[None])[0]
        chance = sigmoid(windows[..., 0])
        # Keeping to each line's middle parts lines that are set close together.
        off_centre = UNIT * np.abs(windows[..., 1] - windows[..., 2]) / 2
        positive = (chance > self.threshold) & (off_centre < 0.7 * CELL)
        expanded = cv2.dilate(positive.astype(np.uint8), np.ones((1, 2 * self.expansion + 1), np.uint8))
        _, blobs, extents, _ = cv2.connectedComponentsWithStats(expanded, connectivity=4)
        for blob, (left, top, wide, tall, _) in enumerate(extents[1:], 1):
            inside = np.s_[top : top + tall, left : left + wide]
            y, x = np.nonzero((blobs[inside] == blob) & positive[inside])
            if len(x) == 1:
                continue
            y, x = y + top, x + left
            weights = chance[y, x] / chance[y, x].sum()
            middle = (y + 0.5) * CELL
            upper, lower = (
                weights @ (middle - UNIT * windows[y, x, 1]),
                weights @ (middle + UNIT * windows[y, x, 2]),
            )
            inset = INSET * (lower - upper)
            box = (
                (x.min() * CELL - inset) / zoom,
                upper / zoom,
                ((x.max() + 1) * CELL + inset) / zoom,
                lower / zoom,
            )
            # Text is at least as wide as a digit, and a blob far taller than its text is a texture.
            shaped = box[2] - box[0] > 0.3 * height(box) and tall * CELL < 2.5 * (lower - upper)
            score = float(weights @ chance[y, x])
            if shaped and lower - upper > HEIGHTS[0] / 2 and score > self.threshold + LEAST_MARGIN:
                yield Region(box, score)
