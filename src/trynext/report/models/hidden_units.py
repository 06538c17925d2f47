"""What each unit of the first hidden layer looks for, where the inputs are the pixels of square images."""

import math
import re

import numpy as np

from trynext.arrays import Array
from trynext.data.features import Features
from trynext.features.design import standardised
from trynext.report.figure import Figure, Picture

SMALLEST_SIDE = 6
MOST_UNITS = 100
# In an image a pixel correlates with the one below it by this much more than with one half a row away.
CONTRAST = 0.15


def _places(rows: Features) -> tuple[Array, int]:
    """Each number's place in a square, and its side. Names give the places: blank margins are no features."""
    figures = [re.findall(r"\d{1,4}", number.name) for number in rows.schema.numbers]
    if {len(found) for found in figures} not in ({1}, {2}):
        return np.arange(len(figures)), math.isqrt(len(figures))
    indices = np.array(figures, int)
    if indices.shape[1] == 2:  # pixel_3_7
        return indices @ [indices.max() + 1, 1], int(indices.max()) + 1
    side = math.ceil(indices.max() ** 0.5)
    return indices[:, 0] - (indices.max() == side**2 and indices.min() > 0), side


def _is_image(rows: Features, places: Array, side: int) -> bool:
    if side < SMALLEST_SIDE or not side**2 / 2 <= len(set(places)) == len(places) or places.max() >= side**2:
        return False
    pixels = np.zeros((min(len(rows), 500), side**2))
    pixels[:, places] = standardised(rows[:500])
    below, away = ((pixels[:, gap:] * pixels[:, :-gap]).sum() for gap in (side, side // 2))
    return bool(below - away > CONTRAST * (pixels**2).sum())


def hidden_units(rows: Features, weights: Array) -> tuple[Figure, ...]:
    """`weights` is [units, inputs]. Nothing is shown unless the numbers look like pixels."""
    places, side = _places(rows)
    if not _is_image(rows, places, side):
        return ()
    weights = weights[:, : len(places)]
    lengths = np.linalg.norm(weights, axis=1)
    shown = np.argsort(-lengths, kind="stable")[:MOST_UNITS]
    across = math.ceil(len(shown) ** 0.5)
    down = math.ceil(len(shown) / across)
    tiles = np.zeros((down * across, side**2))
    peaks = np.abs(weights[shown]).max(axis=1, keepdims=True)
    tiles[: len(shown), places] = weights[shown] / np.maximum(peaks, 1e-3 * peaks.max() + 1e-30)
    framed = np.pad(
        tiles.reshape(down, across, side, side), [(0, 0), (0, 0), (0, 1), (0, 1)], constant_values=1
    )
    sheet = framed.swapaxes(1, 2).reshape(down * (side + 1), -1)[:-1, :-1]
    caption = (
        f"The weights of {len(shown)} units of the first hidden layer as {side} by {side} images, strongest "
        "first, with the columns laid out row by row. Light pixels excite a unit and dark ones quieten it."
    )
    picture = Picture(pixels=np.round(127.5 * (1 + sheet)).astype(np.uint8))
    table: dict[str, Array | list] = {"unit": shown, "length of weights": lengths[shown]}
    return (Figure("hidden_units", "What the hidden units look for", caption, table, picture),)
