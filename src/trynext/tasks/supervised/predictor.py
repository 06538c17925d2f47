"""A supervised model with its preprocessing."""

from dataclasses import dataclass

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.learner import Model
from trynext.contracts.outcomes import Predictions, Predictor
from trynext.contracts.table import ColumnFormat, Table
from trynext.features.encoder import Encoder
from trynext.numerics.metrics import decide


@dataclass(frozen=True)
class SupervisedPredictor(Predictor):
    encoder: Encoder
    model: Model
    target: ColumnFormat
    threshold: float = 0.5

    @property
    def formats(self) -> tuple[ColumnFormat, ...]:
        return self.encoder.formats

    def predict(self, table: Table) -> Predictions:
        rows = self.encoder.encode(table)
        return Predictions(self.columns(self.model.predict(rows)), self.encoder.oddities(rows))

    def columns(self, predicted: Array) -> dict[str, Array]:
        """The model's output in the user's own labels."""
        classes = self.encoder.layout.classes
        if not classes:
            return {"prediction": predicted}
        probabilities = {f"probability_{name}": predicted[:, k] for k, name in enumerate(classes)}
        return {"prediction": np.array(classes, object)[decide(predicted, self.threshold)], **probabilities}
