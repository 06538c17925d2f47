"""Scoring candidates on CV rows."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from trynext.arrays import Array
from trynext.data.dataset import RowSet
from trynext.data.features import Features
from trynext.errors import InputError
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.metric import Metric
from trynext.evaluation.scores import LEAST_PROBABILITY, Estimate, Score, mean
from trynext.models.learner import Candidate, Model, Trial
from trynext.persistence.stored import Stored
from trynext.selection.threshold import ThresholdRule, choose_threshold, metric_and_rule
from trynext.settings import Settings
from trynext.settings.thresholds.selection import SelectionLimits


@dataclass(frozen=True)
class Finalist(Stored):
    """A fitted candidate with its predictions for the CV rows."""

    candidate: Candidate
    model: Model
    cv_predictions: Array
    threshold: float = 0.5  # what its scores were measured at


@dataclass(frozen=True)
class Scorer:
    metric: Metric
    cv: RowSet
    threshold_rule: ThresholdRule = 0.5  # of `choose_threshold`
    smooths: bool = False  # whether choices go by `smoothed_log_loss`

    @classmethod
    def of(cls, settings: Settings, train: Features, cv: Features) -> Self:
        """For regression or classification."""
        metric, rule = metric_and_rule(settings, train.data)
        if metric.ranks and len(np.unique(cv.y)) < 2:
            raise InputError(
                f"The CV rows hold one class only, so they have no {metric.label}. "
                "Use metric=log_loss, or give CV more rows with split.fractions."
            )
        # A family that the user names is judged by its score alone.
        return cls(metric, cv, rule, metric.rewards_certainty and len(settings.candidates) > 1)

    def on_at_most(self, rows: int) -> Self:
        """A scorer on evenly spaced CV rows, unless those lack a class."""
        fewer = self.cv[:: math.ceil(len(self.cv) / rows)]
        lacking = fewer.data.classes and len(np.unique(fewer.data.y)) < len(np.unique(self.cv.data.y))
        return self if lacking else replace(self, cv=fewer)

    def threshold(self, predictions: Array) -> float:
        return choose_threshold(Evaluation(self.cv, predictions, self.metric), self.threshold_rule)

    def scored(self, name: str, trial: Trial, train: RowSet, threshold: float | None = None) -> Finalist:
        if threshold is None:
            threshold = self.threshold(trial.cv_predictions) if self.metric.uses_threshold else 0.5
        pairs = (
            (train.data[: len(trial.train_predictions)], trial.train_predictions),
            (self.cv, trial.cv_predictions),
        )
        values = (float(Evaluation(*pair, self.metric, threshold).score().value) for pair in pairs)
        return Finalist(Candidate(name, trial.params, *values), trial.model, trial.cv_predictions, threshold)

    def evaluation(self, finalist: Finalist) -> Evaluation:
        return Evaluation(self.cv, finalist.cv_predictions, self.metric, finalist.threshold)

    def loss(self, candidate: Candidate) -> float:
        return self.metric.sort_key(candidate.cv)

    def selection_score(self, finalist: Finalist) -> Score:
        """The score that choices go by."""
        evaluation = self.evaluation(finalist)
        if smoothed := self.metric.smoothed:
            return smoothed(
                evaluation.y, evaluation.predictions, evaluation.threshold, evaluation.data.weight
            )
        return smoothed_log_loss(evaluation) if self.smooths else evaluation.score()

    def risk(self, finalist: Finalist, optimism: float) -> float:
        """`selection_score` as a loss."""
        if self.metric.smoothed:
            return self.selection_score(finalist).value
        return (
            self.selection_score(finalist).value + optimism if self.smooths else self.loss(finalist.candidate)
        )

    def lead(self, better: Finalist, worse: Finalist, tries: int = 1) -> Estimate:
        return self.evaluation(better).gain_over(self.evaluation(worse), tries)


def smoothed_log_loss(evaluation: Evaluation) -> Score:
    """Label smoothing: add part of an error, so that log loss does not reward certainty on few CV rows."""
    costs = -np.log(np.maximum(evaluation.predictions, LEAST_PROBABILITY, dtype=np.float64))
    right = costs[np.arange(len(costs)), evaluation.y]
    wrong = (costs.sum(axis=1) - right) / (costs.shape[1] - 1)
    return mean(right + SelectionLimits.PSEUDO_ERRORS / len(costs) * wrong, evaluation.data.weight)
