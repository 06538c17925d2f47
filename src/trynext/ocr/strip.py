"""A line of text cut from a photo and scaled to one height, as segmentation and classification see it."""

import math
from dataclasses import dataclass

from trynext.arrays import Array
from trynext.ocr.photo import Photo
from trynext.ocr.words import Box, height

ROWS, TEXT_ROWS = 32, 24
STRIDE = 4  # pixels between the windows that slide along a strip
MOST_COLUMNS = 2048


@dataclass(frozen=True)
class Strip:
    left: float
    top: float
    zoom: tuple[float, float]
    columns: int

    @classmethod
    def around(cls, box: Box, margin: float, stretch: float = 1.0) -> "Strip":
        """The box, with `margin` times its height to the left and right."""
        zoom, span = TEXT_ROWS / height(box), box[2] - box[0] + 2 * margin * height(box)
        x_zoom = min(zoom * stretch, MOST_COLUMNS / span)
        top = box[1] - (ROWS - TEXT_ROWS) / 2 / zoom
        columns = math.ceil(span * x_zoom / STRIDE) * STRIDE
        return cls(box[0] - margin * height(box), top, (x_zoom, zoom), columns)

    def pixels(self, photo: Photo, shear: float = 0.0) -> Array:
        return photo.view(self.left, self.top, self.zoom, (self.columns, ROWS), shear)

    def to_columns(self, x: Array) -> Array:
        return (x - self.left) * self.zoom[0]

    def from_columns(self, columns: Array) -> Array:
        return self.left + columns / self.zoom[0]
