"""Between the user's target and the outputs of a model that works best on numbers near 1."""

from dataclasses import dataclass

import numpy as np

from trynext.arrays import Array
from trynext.data.features import Features
from trynext.evaluation.metric import Objective
from trynext.evaluation.metrics import LOG_LOSS
from trynext.numerics.probabilities import smoothed
from trynext.persistence.stored import Stored


@dataclass(frozen=True)
class TargetScale(Stored):
    classes: int  # 0 for regression
    rows: int  # that the model was fitted on
    mean: float = 0.0
    scale: float = 1.0

    @classmethod
    def of(cls, train: Features) -> "TargetScale":
        if train.schema.classes:
            return cls(len(train.schema.classes), len(train))
        return cls(0, len(train), float(train.y.mean()), float(train.y.std()) or 1.0)

    @property
    def outputs(self) -> int:
        """One for each class, except that two classes need only one, as a number does."""
        return self.classes if self.classes > 2 else 1

    def labels(self, y: Array) -> Array:
        return (y - self.mean) / self.scale

    def loss(self, rows: Features, predicted: Array, objective: Objective) -> float:
        """What early stopping watches."""
        loss = LOG_LOSS if self.classes else objective.norm
        return loss(rows.y, predicted, weight=rows.data.weight).value

    def predictions(self, outputs: Array) -> Array:
        """From [m, outputs] standardised numbers or probabilities."""
        if not self.classes:
            return self.mean + self.scale * outputs[:, 0]
        return smoothed(np.hstack([1 - outputs, outputs]) if self.classes == 2 else outputs, self.rows)
