"""An image as a table of pixels, and that image in K colours."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from trynext.arrays import Array
from trynext.data.table import Column, ColumnFormat, Table
from trynext.errors import InputError
from trynext.evaluation.partition import hashed
from trynext.models.kmeans.lloyd import assign
from trynext.tasks.clustering.predictor import ClusterPredictor

CHANNELS = ("red", "green", "blue")
MOST_PIXELS = 100_000
# A PNG's palette holds this many.
MOST_COLOURS = 256
# One to four bits a pixel, unless select.clusters is set. The last is kept.
USUAL_COLOURS = (2, 4, 8, 16)


def pixel_table(pixels: Array, seed: int) -> Table:
    """A row for each pixel in reading order or, of a large image, for a seeded sample of them."""
    colours = pixels.reshape(-1, 3)
    if (colours == colours[0]).all():
        raise InputError("The image has a single colour, so there is nothing to compress.")
    if len(colours) > MOST_PIXELS:
        colours = colours[np.sort(hashed(np.arange(MOST_PIXELS), seed) % np.uint64(len(colours)))]
    channels = zip(CHANNELS, colours.T.astype(np.float64), strict=True)
    return Table({name: Column(ColumnFormat(name, "number"), values) for name, values in channels})


def palette_of(predictor: ClusterPredictor, pixels: Array) -> Array:
    """[K, 3] uint8. A channel that never varies is no feature, and keeps its one value."""
    palette = np.tile(pixels[0, 0].astype(np.float64), (len(predictor.centroids), 1))
    varying = [CHANNELS.index(number.name) for number in predictor.space.schema.numbers]
    palette[:, varying] = predictor.space.in_user_units(predictor.centroids)
    return palette.round().clip(0, 255).astype(np.uint8)


def nearest_colours(pixels: Array, palette: Array) -> Array:
    """[height, width] indices into `palette`. Each distinct colour is looked up once."""
    packed = pixels[..., 0].astype(np.int32) << 16 | pixels[..., 1].astype(np.int32) << 8 | pixels[..., 2]
    used = np.zeros(2**24, bool)
    used[packed] = True
    colours, nearest = np.flatnonzero(used), np.zeros(2**24, np.uint8)
    channels = (colours[:, None] >> np.array([16, 8, 0]) & 255).astype(np.float32)
    nearest[colours] = assign(channels, palette.astype(np.float32))[0]
    return nearest[packed]


def bits_per_pixel(colours: int) -> int:
    return max(math.ceil(math.log2(colours)), 1)


@dataclass(frozen=True)
class Compressed:
    palette: Array
    indices: Array  # [height, width]
    path: Path


def compress(pixels: Array, palette: Array, path: Path) -> Compressed:
    """Write the image as a PNG with a palette."""
    indices = nearest_colours(pixels, palette)
    image = Image.fromarray(indices)
    image.putpalette(palette.tobytes())
    path.parent.mkdir(exist_ok=True)
    image.save(path)
    return Compressed(palette, indices, path)
