"""A photo that can be sampled at any scale."""

import math
from pathlib import Path

import cv2
import numpy as np

from trynext.arrays import Array
from trynext.data.readers.photos import load_photo

KEPT_PIXELS = 3_000_000  # more than the stages can use
CONTRAST_WINDOW = (33, 33)


class Photo:
    """RGB pixels and their halvings. `size` is the original's width and height, which coordinates use."""

    def __init__(self, pixels: Array, size: tuple[int, int] | None = None) -> None:
        self.pixels = pixels
        self.size = size or (pixels.shape[1], pixels.shape[0])
        self._octaves = {0: pixels}

    def _octave(self, halvings: int) -> Array:
        if halvings not in self._octaves:
            larger = self._octave(halvings - 1)
            if min(larger.shape[:2]) < 2:
                return larger
            self._octaves[halvings] = cv2.resize(larger, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        return self._octaves[halvings]

    def view(
        self, left: float, top: float, zoom: tuple[float, float], size: tuple[int, int], shear: float = 0.0
    ) -> Array:
        """`size` pixels from (left, top), magnified by `zoom` in x and y and sheared about the middle row."""
        # The smallest halving that still has about as many pixels as the view.
        source = self._octave(max(int(math.log2(1.25 * self.pixels.shape[1] / self.size[0] / min(zoom))), 0))
        x_scale, y_scale = source.shape[1] / self.size[0], source.shape[0] / self.size[1]
        x_step, y_step = x_scale / zoom[0], y_scale / zoom[1]
        # OpenCV puts a pixel's centre, not its corner, at whole coordinates.
        x_start = left * x_scale + x_step * (0.5 - shear * (size[1] - 1) / 2) - 0.5
        y_start = top * y_scale + y_step / 2 - 0.5
        matrix = np.array([[x_step, shear * x_step, x_start], [0, y_step, y_start]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(source, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)


def normalised(pixels: Array) -> Array:
    """Each pixel less the local mean, over the local deviation: shadows and faint print then look alike."""
    values = pixels.astype(np.float32)
    values -= cv2.boxFilter(pixels, cv2.CV_32F, CONTRAST_WINDOW)
    variance = cv2.blur(cv2.transform(values * values, np.full((1, 3), 1 / 3)), CONTRAST_WINDOW)
    # The floor keeps the noise of a blank wall from being raised to the contrast of text.
    values *= cv2.cvtColor(cv2.pow(variance + 25, -0.5), cv2.COLOR_GRAY2RGB)
    return values


def open_photo(path: Path, kept_pixels: int = KEPT_PIXELS, page: int | None = None) -> Photo:
    return Photo(*load_photo(path, kept_pixels, page))
