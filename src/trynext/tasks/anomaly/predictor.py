"""A density with its preprocessing and its epsilon."""

from dataclasses import dataclass

import numpy as np

from trynext.contracts.outcomes import Predictions
from trynext.contracts.table import Table
from trynext.features.encoder import Encoder
from trynext.models.anomaly.density import Density
from trynext.tasks.anomaly.reasons import reasons
from trynext.tasks.encoded_predictor import EncodedPredictor


@dataclass(frozen=True)
class AnomalyPredictor(EncodedPredictor):
    encoder: Encoder
    density: Density
    log_epsilon: float

    def predict(self, table: Table) -> Predictions:
        """The user's labels, or 1 for an anomaly and 0 for the rest; -log p(x); why a row is flagged."""
        rows, classes = self.encoder.encode(table), self.encoder.layout.classes
        score = self.density.score(rows)
        flagged = -score < self.log_epsilon
        why = np.full(len(rows), "", object)
        why[flagged] = reasons(self.density, rows[flagged])
        prediction = (np.array(classes, object) if classes else np.arange(2))[flagged.astype(np.int64)]
        return Predictions(
            {"prediction": prediction, "score": score, "reasons": why}, self.encoder.oddities(rows)
        )
