"""The baseline: one prediction for every row."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trynext.arrays import Array
from trynext.data.dataset import Dataset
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
        self.objective = objective_of(settings)

    def estimated_cost(self, train: Features, grid: Sequence[Params]) -> float:
        return 1e-8 * len(train)

    def fit(self, train: Features, grid: Sequence[Params], sizes: Sequence[int]) -> list[list[Model]]:
        return [[self._best(train.data[:size])] * len(grid) for size in sizes]

    def _best(self, data: Dataset) -> Model:
        y = data.y
        if not data.classes:
            return ConstantModel(np.array([self.objective.constant(y, data.weight)]))
        counts = np.bincount(y, data.weight, minlength=len(data.classes))[None]
        shares = counts / counts.sum()
        return ConstantModel(shares if shares.all() else smoothed(shares, len(y)))
