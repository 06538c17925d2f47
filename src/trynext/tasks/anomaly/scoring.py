"""Scoring held-out rows as if anomalies were as rare among them as they are in the file."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from trynext.arrays import Array
from trynext.data.dataset import Dataset, RowSet
from trynext.evaluation import scores
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.intervals import share_interval
from trynext.evaluation.metric import Metric
from trynext.evaluation.metrics import AVERAGE_PRECISION
from trynext.evaluation.scores import Estimate
from trynext.models.learner import Candidate, Trial
from trynext.selection.scorer import Finalist, Scorer
from trynext.selection.threshold import best_f1_threshold


def is_labelled(rows: RowSet) -> bool:
    """Whether the rows hold both anomalies and normal rows."""
    return bool(0 < np.count_nonzero(rows.data.y) < len(rows))


def threshold_for_rate(score: Array, rate: float) -> float:
    """The lowest threshold between two scores that flags no more than the share `rate` of them."""
    ordered = np.sort(score)[::-1]
    kept = ordered[math.floor(rate * len(score) + 1e-9)]
    above = ordered[ordered > kept]
    return float((kept + above[-1]) / 2 if len(above) else kept + 1)


def evaluate(
    cv: Dataset,
    score: Array,
    share: float,
    metric: Metric = AVERAGE_PRECISION,
    threshold: float | None = None,
) -> Evaluation:
    """Anomalies are weighted to be `share` of the rows. By default the threshold has the best F1."""
    here = cv.y.mean()
    weighted = replace(cv, weight=np.where(cv.y == 1, share / here, (1 - share) / (1 - here)))
    evaluation = Evaluation(weighted, np.column_stack([-score, score]), metric)
    if threshold is None:
        best = best_f1_threshold(evaluation)
        threshold = best if best > score.min() else float(score.min() - 1)
    return replace(evaluation, threshold=threshold)


@dataclass(frozen=True, kw_only=True)
class AnomalyScorer(Scorer):
    """A finalist's predictions are the CV rows' -log p(x)."""

    share: float

    def scored(self, name: str, trial: Trial, train: RowSet, threshold: float | None = None) -> Finalist:
        seen, cv, score = train[: len(trial.train_predictions)], self.cv.data, trial.cv_predictions
        if not is_labelled(cv):
            density: Any = trial.model
            pairs = (seen, trial.train_predictions), (self.cv, score)
            values = [
                self.metric(rows.data.y, each - density.log_stretch(rows)).value for rows, each in pairs
            ]
            return Finalist(Candidate(name, trial.params, *values), trial.model, score)
        # Training rows are all normal, so they borrow the CV anomalies.
        mixed = seen.data.joined(cv[cv.y == 1]), np.append(trial.train_predictions, score[cv.y == 1])
        on_train, on_cv = (evaluate(*pair, self.share, self.metric) for pair in (mixed, (cv, score)))
        candidate = Candidate(name, trial.params, on_train.score().value, on_cv.score().value)
        return Finalist(candidate, trial.model, score, on_cv.threshold)

    def evaluation(self, finalist: Finalist) -> Evaluation:
        return evaluate(self.cv.data, finalist.cv_predictions, self.share, self.metric, finalist.threshold)


def anomaly_scores(evaluation: Evaluation) -> dict[str, Estimate]:
    """As weighted, and with `_unweighted` as the rows stand."""
    actual, flagged, score = evaluation.y == 1, evaluation.decisions == 1, evaluation.predictions[:, 1]
    anomalies, alarms = int(actual.sum()), int(flagged.sum())
    found = {
        "recall": (scores.recall(actual, flagged), anomalies),
        "roc_auc": (scores.roc_auc(actual, score), anomalies),
        "false_alarm_rate": (scores.recall(~actual, flagged), len(actual) - anomalies),
    }
    for suffix, weight in (("", evaluation.data.weight), ("_unweighted", None)):
        weights = 1.0 if weight is None else weight
        found[f"average_precision{suffix}"] = scores.average_precision(actual, score, weights), anomalies
        found[f"precision{suffix}"] = scores.precision(actual, flagged, weights), alarms
        found[f"f1{suffix}"] = scores.f1(actual, flagged, weights), anomalies
    return {name: share_interval(found[name][0], evaluation.group, found[name][1]) for name in sorted(found)}
