"""Rows with predictions that did not see them: all that a diagnostic needs, unless it refits."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from trynext.arrays import Array
from trynext.data.dataset import Dataset, RowSet
from trynext.data.features import Features
from trynext.evaluation.intervals import positive_interval, share_interval
from trynext.evaluation.metric import Metric, decide
from trynext.evaluation.scores import Estimate, Score
from trynext.features.encoder import fit_encoder

Predict = Callable[[Dataset], Array]


@dataclass(frozen=True)
class Evaluation:
    """The predictions may come from a CV part, from folds or from outside."""

    rows: RowSet
    predictions: Array  # [m] values or [m, classes] probabilities
    metric: Metric
    threshold: float = 0.5
    predict: Predict | None = None  # where one model made them all, and can be asked about other cells

    @property
    def data(self) -> Dataset:
        return self.rows.data

    @property
    def y(self) -> Array:
        return self.data.y

    @property
    def group(self) -> Array:
        return self.data.group

    @property
    def classes(self) -> tuple[str, ...]:
        return self.data.classes

    @cached_property
    def features(self) -> Features:
        """The rows as numbers, to describe them by. They need not be what the model saw."""
        return self.rows if isinstance(self.rows, Features) else fit_encoder(self.data).transform(self.data)

    def __len__(self) -> int:
        return len(self.predictions)

    def __getitem__(self, index: Array | slice) -> Self:
        return replace(self, rows=self.rows[index], predictions=self.predictions[index])

    def joined(self, other: Self) -> Self:
        predictions = np.concatenate([self.predictions, other.predictions])
        return replace(self, rows=self.data.joined(other.data), predictions=predictions, predict=None)

    @property
    def decisions(self) -> Array:
        return decide(self.predictions, self.threshold)

    @cached_property
    def losses(self) -> Array:
        return self.metric.losses(self.y, self.predictions, self.threshold)

    def score(self, metric: Metric | None = None) -> Score:
        return (metric or self.metric)(self.y, self.predictions, self.threshold, self.data.weight)

    def estimate(self, metric: Metric | None = None) -> Estimate:
        """The score with an interval that stays within its range."""
        metric = metric or self.metric
        if not metric.is_share:
            return positive_interval(self.score(metric), self.group)
        # A score of the positive class rests on that class's rows.
        trials = int(self.y.sum()) if len(self.classes) == 2 and metric.higher_is_better else len(self)
        return share_interval(self.score(metric), self.group, trials)

    def gain_over(self, other: Self, tries: int = 1) -> Estimate:
        """How much better these predictions are than others for the same rows."""
        return self.metric.gain(self.score(), other.score(self.metric), self.group, tries)
