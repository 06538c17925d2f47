"""Photos with their boxes drawn, and sheets of them."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from trynext.arrays import Array
from trynext.ocr.extra import matplotlib_font
from trynext.ocr.photo import Photo
from trynext.ocr.words import Box, Word, height

TRUE, READ = "#00c853", "#ff1744"
TILE = TILE_WIDTH, TILE_HEIGHT = 240, 96
CAPTION_HEIGHT, GUTTER = 20, 6


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(matplotlib_font("DejaVuSans"), size)  # Pillow's own has no £ or accents


def annotated(photo: Photo, words: Sequence[Word], colour: str = READ, named: bool = True) -> Image.Image:
    """Each word's box, with its text above it or, if not `named`, its cuts."""
    image = Image.fromarray(photo.pixels)
    pen, zoom = ImageDraw.Draw(image), image.width / photo.size[0]
    font = _font(max(12, max(image.size) // 50))
    for word in words:
        left, top, right, bottom = (edge * zoom for edge in word.box)
        pen.rectangle((left, top, right, bottom), outline=colour, width=max(1, max(image.size) // 350))
        if named:
            place = left, max(top - font.getbbox("Ag")[3], 0)
            pen.rectangle(pen.textbbox(place, word.text, font), fill=colour)
            pen.text(place, word.text, "white", font)
        else:
            for cut in word.cuts:
                pen.line((cut * zoom, bottom - 3, cut * zoom, bottom + 2), colour)
    return image


def close_up(photo: Photo, box: Box, labels: Sequence[Word], words: Sequence[Word], caption: str) -> Array:
    """The surroundings of `box`, with the labels' boxes and those that were read, over a caption."""
    zoom = min(TILE_WIDTH / (box[2] - box[0] + height(box)), TILE_HEIGHT / (1.8 * height(box)))
    corner = np.array([box[0] + box[2] - TILE_WIDTH / zoom, box[1] + box[3] - TILE_HEIGHT / zoom]) / 2
    view = Image.fromarray(photo.view(corner[0], corner[1], (zoom, zoom), TILE))
    for shown, colour in (labels, TRUE), (words, READ):
        for word in shown:
            ImageDraw.Draw(view).rectangle(
                tuple((word.box - np.tile(corner, 2)) * zoom), outline=colour, width=2
            )
    tile = Image.new("RGB", (TILE_WIDTH, TILE_HEIGHT + CAPTION_HEIGHT), "white")
    tile.paste(view)
    ImageDraw.Draw(tile).text((2, TILE_HEIGHT + 2), caption, "black", _font(12))
    return np.asarray(tile)


def sheet(tiles: Sequence[Array], columns: int) -> Array:
    """Tiles of one size, in rows."""
    padded = [np.pad(tile, ((0, GUTTER), (0, GUTTER), (0, 0)), constant_values=255) for tile in tiles]
    padded += [np.full_like(padded[0], 255)] * (-len(padded) % columns)
    return np.vstack([np.hstack(padded[start : start + columns]) for start in range(0, len(padded), columns)])
