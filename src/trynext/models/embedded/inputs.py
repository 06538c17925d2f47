"""What the embedded network is given: robustly scaled features, and each number's place among quantiles."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from trynext.arrays import Array
from trynext.data.features import Features, Schema
from trynext.features.dense import DenseFeatures
from trynext.features.design import standardised
from trynext.persistence.stored import Stored

# More numbers than this are mostly of one kind, such as pixels, and embedding each costs more than it gains.
MOST_EMBEDDED = 64
QUANTILE_ROWS = 20_000
NORMAL_IQR = 1.35
# In standard deviations. A column of mostly one value has hardly any interquartile range.
LEAST_SPREAD = 0.05


def embedded_numbers(schema: Schema) -> list[int]:
    several = [j for j, number in enumerate(schema.numbers) if number.distinct > 2]
    return several if len(several) <= MOST_EMBEDDED else []


@dataclass(frozen=True)
class Inputs(Stored):
    """All in the units of `standardised`."""

    median: Array  # [numbers]
    spread: Array
    embedded: Array  # the numbers that have an embedding
    quantiles: Array  # [embedded, bins + 1]

    @classmethod
    def of(cls, train: Features, bins: int) -> Self:
        x, embedded = standardised(train[:QUANTILE_ROWS]), np.array(embedded_numbers(train.schema), int)
        low, median, high = np.quantile(x, [0.25, 0.5, 0.75], axis=0)
        spread = np.where(high > low, np.maximum((high - low) / NORMAL_IQR, LEAST_SPREAD), 1.0)
        return cls(
            median, spread, embedded, np.quantile(x[:, embedded], np.linspace(0, 1, bins + 1), axis=0).T
        )

    def __call__(self, rows: Features) -> Array:
        """[m, features + embedded] float32. A place runs from 0 to the number of bins."""
        x = DenseFeatures(rows.schema).points(rows)
        places = [_place(x[:, j], edges) for j, edges in zip(self.embedded, self.quantiles, strict=True)]
        numbers = x[:, : len(self.median)]
        numbers[:] = 2 * np.arcsinh((numbers - self.median) / self.spread / 2)
        return np.column_stack([x, *places]).astype(np.float32)


def _place(values: Array, quantiles: Array) -> Array:
    """Tied quantiles count once, so that a column of few values spreads them over all the bins."""
    edges = np.unique(quantiles)
    return np.interp(values, edges, np.linspace(0, len(quantiles) - 1, len(edges)))
