"""The numbers that a Gaussian is fitted to: the user's own, and ratios of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trynext.arrays import Array
from trynext.data.features import Features, Number, Schema
from trynext.errors import InputError
from trynext.formatting import listed
from trynext.persistence.stored import Stored


def log_size(values: Array, number: Number) -> Array:
    """log x. A column that reaches 0 or less is first moved to start a little above 0."""
    least = number.low if number.low > 0 else 0.1 * number.scale
    return np.log(np.maximum(values - (number.low - least), least / 1000))


@dataclass(frozen=True)
class Measures(Stored):
    """Ratios are taken in logs, so that half the usual value is as strange as twice."""

    schema: Schema
    ratios: tuple[tuple[int, int], ...] = ()  # indices into layout.numbers

    @property
    def names(self) -> list[str]:
        names = [number.name for number in self.schema.numbers]
        return names + [f"{names[top]} / {names[bottom]}" for top, bottom in self.ratios]

    def __call__(self, rows: Features) -> Array:
        x, numbers = rows.numbers, self.schema.numbers
        logs = [log_size(x[:, a], numbers[a]) - log_size(x[:, b], numbers[b]) for a, b in self.ratios]
        return np.column_stack([x, *logs]) if logs else x


def measures_of(schema: Schema, ratios: Sequence[tuple[str, str]]) -> Measures:
    position = {number.name: j for j, number in enumerate(schema.numbers)}
    for name in (name for pair in ratios for name in pair):
        if name not in position:
            raise InputError(
                f"anomaly.ratios names {name!r}, which is not a numeric feature."
                f" Choose among {listed(list(position)) or 'columns of numbers'}."
            )
    return Measures(schema, tuple((position[top], position[bottom]) for top, bottom in ratios))
