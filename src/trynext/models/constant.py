"""The baseline: one prediction for every row."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trynext.arrays import Array
from trynext.data.features import Features
from trynext.evaluation.metrics import objective_of
from trynext.models.learner import Learner, Model, Params
from trynext.numerics.probabilities import smoothed
from trynext.settings import Settings


@dataclass(frozen=True)
class ConstantModel(Model):
    value: Array  # [1] value, or [1, classes] probabilities

    def predict(self, rows: Features) -> Array:
        return np.repeat(self.value, len(rows), axis=0)


class Constant(Learner):
    """The classes' shares; for numbers, the constant that is best for the metric's objective."""

    def __init__(self, settings: Settings) -> None:
        self.centre = objective_of(settings).centre

    def estimated_cost(self, train: Features, grid: Sequence[Params]) -> float:
        return 1e-8 * len(train)

    def fit(self, train: Features, grid: Sequence[Params], sizes: Sequence[int]) -> list[list[Model]]:
        return [[self._best(train.y[:size], len(train.schema.classes))] * len(grid) for size in sizes]

    def _best(self, y: Array, classes: int) -> Model:
        if not classes:
            return ConstantModel(np.array([self.centre(y)]))
        shares = np.bincount(y, minlength=classes)[None] / len(y)
        return ConstantModel(shares if shares.all() else smoothed(shares, len(y)))
