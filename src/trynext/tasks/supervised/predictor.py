"""A supervised model with its preprocessing."""

from dataclasses import dataclass

import numpy as np

from trynext.arrays import Array
from trynext.data.origin import Value
from trynext.data.readers.origins import typed_values
from trynext.data.table import ColumnFormat, Table
from trynext.evaluation.metric import decide
from trynext.features.encoder import Encoder
from trynext.models.learner import Model
from trynext.tasks.predictor import EncodedPredictor, Predictions


@dataclass(frozen=True)
class SupervisedPredictor(EncodedPredictor):
    encoder: Encoder
    model: Model
    target: ColumnFormat
    threshold: float = 0.5

    @property
    def formats(self) -> tuple[ColumnFormat, ...]:
        """An estimator that picks its own columns may read one that the encoder leaves out."""
        encoded = {format.name for format in self.encoder.formats}
        return *self.encoder.formats, *(f for f in self.model.source_formats() if f.name not in encoded)

    @property
    def labels(self) -> dict[str, Value]:
        classes = self.encoder.schema.classes
        return super().labels or dict(zip(classes, typed_values(self.target, classes), strict=True))

    def predict(self, table: Table) -> Predictions:
        rows = self.encoder.encode(table)
        return Predictions(self.columns(self.model.predict(rows)), self.encoder.oddities(rows))

    def columns(self, predicted: Array) -> dict[str, Array]:
        """The model's output in the user's own labels."""
        classes = self.encoder.schema.classes
        if not classes:
            return {"prediction": predicted}
        probabilities = {f"probability_{name}": predicted[:, k] for k, name in enumerate(classes)}
        return {"prediction": np.array(classes, object)[decide(predicted, self.threshold)], **probabilities}
