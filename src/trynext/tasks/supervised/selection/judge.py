"""Scoring candidates on CV rows, and the rule that says where to put the threshold."""

import math
from dataclasses import dataclass, replace

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.errors import InputError
from trynext.contracts.outcomes import Candidate, Estimate
from trynext.contracts.rows import Rows
from trynext.contracts.settings import Settings
from trynext.models.search import Trial
from trynext.numerics.metrics import METRICS, Metric, metric_for
from trynext.numerics.scores import LEAST_PROBABILITY, Score, best_threshold, mean
from trynext.tasks.supervised.outcomes import Finalist

# Two classes are skewed if the rarer has less than this share of the training rows.
SKEWED_SHARE = 0.2
F1 = METRICS["f1"]
# Without a mistake among the CV rows, log loss rewards any certainty. So this much of one is imagined.
IMAGINED_MISTAKES = 0.5


@dataclass(frozen=True)
class Judge:
    metric: Metric
    cv: Rows
    rule: str | float  # select.threshold
    seeks_f1: bool  # whether the rule `auto` looks for the threshold with the best F1
    wary: (
        bool  # whether log loss is charged for imagined mistakes; a named family is judged by its score alone
    )

    @classmethod
    def of(cls, settings: Settings, train: Rows, cv: Rows) -> "Judge":
        classes = len(train.layout.classes)
        metric = metric_for(settings.metric, "classification" if classes else "regression")
        if metric.name in ("roc_auc", "average_precision") and len(np.unique(cv.y)) < 2:
            raise InputError(
                f"The CV rows hold one class only, so they have no {metric.label}. "
                "Use metric=log_loss, or give CV more rows with split.fractions."
            )
        skewed = classes == 2 and min(train.y.mean(), 1 - train.y.mean()) < SKEWED_SHARE
        # The error rate is least at 0.5, so moving the threshold would work against that metric.
        seeks_f1 = metric is F1 or (skewed and metric.name != "error")
        wary = metric.name == "log_loss" and len(settings.candidates) > 1
        return cls(metric, cv, settings.select.threshold if classes == 2 else 0.5, bool(seeks_f1), wary)

    def on_at_most(self, rows: int) -> "Judge":
        """A judge of evenly spaced CV rows, unless those lack a class."""
        fewer = self.cv[:: math.ceil(len(self.cv) / rows)]
        lacking = fewer.layout.classes and len(np.unique(fewer.y)) < len(np.unique(self.cv.y))
        return self if lacking else replace(self, cv=fewer)

    def best_f1_threshold(self, predictions: Array) -> float:
        return best_threshold(self.cv.y == 1, predictions[:, 1]) if self.cv.y.any() else 0.5

    def threshold(self, predictions: Array) -> float:
        if not isinstance(self.rule, str):
            return self.rule
        if self.rule == "auto" and not self.seeks_f1:
            return 0.5
        best = self.best_f1_threshold(predictions)
        tuned, flag_all = (F1(self.cv.y, predictions, at) for at in (best, 0.0))
        return best if self.rule == "f1" or F1.gain(tuned, flag_all, self.cv.unit).low > 0 else 0.5

    def scored(self, name: str, trial: Trial, train: Rows, threshold: float | None = None) -> Finalist:
        if threshold is None:
            matters = self.metric.name in ("f1", "error")
            threshold = self.threshold(trial.cv_predictions) if matters else 0.5
        fitted = self.metric(train.y[: len(trial.train_predictions)], trial.train_predictions, threshold)
        held_out = self.metric(self.cv.y, trial.cv_predictions, threshold)
        candidate = Candidate(name, trial.params, float(fitted.value), float(held_out.value))
        return Finalist(candidate, trial.model, trial.cv_predictions, threshold)

    def loss(self, candidate: Candidate) -> float:
        """Lower is better, and a candidate without a score comes last."""
        return math.inf if math.isnan(candidate.cv) else self.metric.loss(candidate.cv)

    def score(self, finalist: Finalist) -> Score:
        return self.metric(self.cv.y, finalist.cv_predictions, finalist.threshold)

    def wary_score(self, finalist: Finalist) -> Score:
        """The score that choices go by."""
        if not self.wary:
            return self.score(finalist)
        costs = -np.log(np.maximum(finalist.cv_predictions, LEAST_PROBABILITY, dtype=np.float64))
        right = costs[np.arange(len(costs)), self.cv.y]
        wrong = (costs.sum(axis=1) - right) / (costs.shape[1] - 1)
        return mean(right + IMAGINED_MISTAKES / len(costs) * wrong)

    def risk(self, finalist: Finalist, optimism: float) -> float:
        """`wary_score` as a loss."""
        return self.wary_score(finalist).value + optimism if self.wary else self.loss(finalist.candidate)

    def lead(self, better: Finalist, worse: Finalist) -> Estimate:
        return self.metric.gain(self.score(better), self.score(worse), self.cv.unit)
