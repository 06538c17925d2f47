"""The baseline: one prediction for every row."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.learner import Learner, Model, Params
from trynext.contracts.rows import Rows
from trynext.contracts.settings import Settings
from trynext.numerics.probabilities import hedged


@dataclass(frozen=True)
class ConstantModel(Model):
    value: Array  # [1] value, or [1, classes] probabilities

    def predict(self, rows: Rows) -> Array:
        return np.repeat(self.value, len(rows), axis=0)


class Constant(Learner):
    """The classes' shares; for numbers the mean, or the median where the metric is MAE."""

    def __init__(self, settings: Settings) -> None:
        self.centre = np.median if settings.metric == "mae" else np.mean

    def grid(self, train: Rows) -> list[Params]:
        return [{}]

    def work(self, train: Rows, grid: Sequence[Params]) -> float:
        return 1e-8 * len(train)

    def fit(self, train: Rows, grid: Sequence[Params], sizes: Sequence[int]) -> list[list[Model]]:
        return [[self._best(train.y[:size], len(train.layout.classes))] * len(grid) for size in sizes]

    def _best(self, y: Array, classes: int) -> Model:
        if not classes:
            return ConstantModel(np.array([self.centre(y)]))
        shares = np.bincount(y, minlength=classes)[None] / len(y)
        return ConstantModel(shares if shares.all() else hedged(shares, len(y)))
