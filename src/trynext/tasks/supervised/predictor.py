"""A supervised model with its preprocessing."""

from dataclasses import dataclass, replace

import numpy as np

from trynext.arrays import Array
from trynext.data.origin import Value
from trynext.data.readers.origins import typed_values
from trynext.data.table import ColumnFormat, Table
from trynext.diagnostics.shift.reference import Reference
from trynext.errors import InputError
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.metric import decide
from trynext.features.encoder import Encoder
from trynext.models.conformal.intervals import Intervals, calibrate_intervals
from trynext.models.explanation import TypicalRows, contributions, main_reasons, typical_rows
from trynext.models.learner import Model
from trynext.tasks.predictor import EncodedPredictor, Extras, Predictions

# Log odds are taken of probabilities at least this far from 0 and 1.
LEAST_DOUBT = 1e-12


@dataclass(frozen=True)
class SupervisedPredictor(EncodedPredictor):
    encoder: Encoder
    model: Model
    target: ColumnFormat
    threshold: float = 0.5
    intervals: Intervals | None = None
    typical: TypicalRows | None = None  # what explanations compare a row with
    reference: Reference | None = None  # a summary of the rows that it learned from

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

    def calibrated(self, held_out: Evaluation) -> "SupervisedPredictor":
        """Able to give intervals and explanations, from predictions that did not see their rows."""
        data = held_out.data
        typical = typical_rows(data, [format.name for format in self.formats])
        if data.classes:
            return replace(self, typical=typical)
        intervals = calibrate_intervals(self.encoder.transform(data), held_out.predictions)
        return replace(self, typical=typical, intervals=intervals)

    def extra_columns(self, table: Table, predictions: Predictions, extras: Extras) -> dict[str, Array]:
        bounds = {} if extras.interval is None else self._bounds(table, predictions, float(extras.interval))
        return bounds | (self._reasons(table, predictions) if extras.explain else {})

    def _bounds(self, table: Table, predictions: Predictions, level: float) -> dict[str, Array]:
        if self.encoder.schema.classes:
            raise InputError(
                f"An interval is for a quantity, and {self.target.name!r} has classes, whose probabilities"
                " say how sure each answer is. Leave out --interval."
            )
        if self.intervals is None:
            raise InputError(
                "This model has no intervals, as it was saved by an older version or changed by"
                " `trynext update`. Make it again with `trynext run`."
            )
        low, high = self.intervals.around(
            self.encoder.encode(table), predictions.columns["prediction"], level
        )
        return {"low": low, "high": high}

    def _explained(self, table: Table) -> Array:
        """[m, outputs]: the quantity, or each class's log odds."""
        predicted = self.model.predict(self.encoder.encode(table)).astype(np.float64)
        if predicted.ndim == 1:
            return predicted[:, None]
        predicted = predicted.clip(LEAST_DOUBT, 1 - LEAST_DOUBT)
        return np.log(predicted / (1 - predicted))

    def _reasons(self, table: Table, predictions: Predictions) -> dict[str, Array]:
        """Of two classes it explains the positive one, and of more, the one that was predicted."""
        if self.typical is None:
            raise InputError(
                "This model was saved by an older version, without what explanations need. Make it again with"
                " `trynext run`."
            )
        classes = self.encoder.schema.classes
        outputs = np.full(len(table), int(len(classes) == 2))
        if len(classes) > 2:
            outputs = np.array([classes.index(name) for name in predictions.columns["prediction"]], np.int64)
        return main_reasons(*contributions(self._explained, table, self.typical, outputs))

    def columns(self, predicted: Array) -> dict[str, Array]:
        """The model's output in the user's own labels."""
        classes = self.encoder.schema.classes
        if not classes:
            return {"prediction": predicted}
        probabilities = {f"probability_{name}": predicted[:, k] for k, name in enumerate(classes)}
        return {"prediction": np.array(classes, object)[decide(predicted, self.threshold)], **probabilities}
