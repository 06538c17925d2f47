"""A density with its preprocessing and its epsilon."""

import math
from dataclasses import dataclass

import numpy as np

from trynext.data.features import Features
from trynext.data.table import Table
from trynext.features.encoder import Encoder
from trynext.formatting import number
from trynext.models.anomaly.density import Density
from trynext.settings.thresholds.unsupervised import AnomalyLimits
from trynext.tasks.predictor import EncodedPredictor, Predictions


@dataclass(frozen=True)
class AnomalyPredictor(EncodedPredictor):
    encoder: Encoder
    density: Density
    log_epsilon: float

    def predict(self, table: Table) -> Predictions:
        """The user's labels, or 1 for an anomaly and 0 for the rest; -log p(x); why a row is flagged."""
        rows, classes = self.encoder.encode(table), self.encoder.schema.classes
        score = self.density.predict(rows)
        flagged = -score < self.log_epsilon
        why = np.full(len(rows), "", object)
        why[flagged] = reasons(self.density, rows[flagged])
        prediction = (np.array(classes, object) if classes else np.arange(2))[flagged.astype(np.int64)]
        return Predictions(
            {"prediction": prediction, "score": score, "reasons": why}, self.encoder.oddities(rows)
        )


def reasons(density: Density, rows: Features) -> list[str]:
    """For each row, its strangest features, strangest first."""
    surprises, x, names = density.surprises(rows), density.measures(rows), density.names
    z = density.gaussian.standardise(density.transforms(x))
    plain, numeric = rows.numbers.shape[1], x.shape[1]

    def reason(i: int, j: int) -> str:
        if j >= numeric:
            levels, code = rows.schema.categories[j - numeric].levels, rows.codes[i, j - numeric]
            return (
                f"{names[j]} = {levels[code] or '(blank)'} (rare)"
                if code < len(levels)
                else f"{names[j]} is new"
            )
        if math.isnan(x[i, j]):
            return f"{names[j]} is blank"
        side = "high" if z[i, j] > 0 else "low"
        if abs(z[i, j]) < AnomalyLimits.ORDINARY and density.gaussian.whitening is not None:
            side = "odd beside the rest"
        return f"{names[j]} = {number(x[i, j])} ({side})" if j < plain else f"{names[j]} ({side})"

    order = np.argsort(-surprises, axis=1, kind="stable")[:, : AnomalyLimits.MOST_REASONS]
    large = np.take_along_axis(surprises, order, axis=1) > AnomalyLimits.LEAST_SHARE * surprises.sum(
        axis=1, keepdims=True
    )
    counts = np.maximum(large.sum(axis=1), 1).tolist()
    return ["; ".join(reason(i, j) for j in order[i, :count].tolist()) for i, count in enumerate(counts)]
