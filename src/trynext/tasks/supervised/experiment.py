"""A selection together with what it was made from, and the same under other settings."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Self

from trynext.data.dataset import Dataset
from trynext.data.features import Features
from trynext.diagnostics.by_refitting.refitter import Refitter
from trynext.diagnostics.verdict import is_rounding
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.metric import Metric
from trynext.evaluation.metrics import ERROR, F1, find_metric
from trynext.features.encoder import Encoder, fit_encoder
from trynext.models.families import cheap_proxy, rebuild
from trynext.models.with_features import WithFeatures
from trynext.selection.scorer import Finalist, Scorer
from trynext.selection.supervised import choose_model, cost_of_choosing
from trynext.selection.threshold import is_skewed
from trynext.settings import Settings
from trynext.tasks.job import Job
from trynext.tasks.supervised.outcomes import SupervisedSelection


@dataclass(frozen=True)
class Setup:
    """Settings, and the rows with the features that those settings fit to the training rows."""

    settings: Settings
    encoder: Encoder
    train: Features
    cv: Features

    def changed(self, overrides: Mapping[str, Any]) -> "Setup":
        settings = self.settings.changed(overrides)
        if settings.data.drop == self.settings.data.drop:
            return Setup(settings, self.encoder, self.train, self.cv)
        return Setup.fitted(
            settings, *(rows.data.without(settings.data.drop) for rows in (self.train, self.cv))
        )

    @staticmethod
    def fitted(settings: Settings, train: Dataset, cv: Dataset) -> "Setup":
        encoder = fit_encoder(train)
        return Setup(settings, encoder, encoder.transform(train), encoder.transform(cv))

    def cost(self) -> float:
        """Of `run`. It raises `InputError` where that would."""
        return cost_of_choosing(self.settings, self.train, self.cv)

    def run(self) -> "Experiment":
        choice = choose_model(self.settings, self.train, self.cv)
        return Experiment(self.settings, self.encoder, self.train, self.cv, SupervisedSelection.of(choice))


@dataclass(frozen=True)
class Experiment(Setup):
    selection: SupervisedSelection

    @classmethod
    def of(cls, job: Job) -> Self:
        split = job.inputs["split"]
        return cls(job.settings, split.encoder, split.train, split.cv, job.inputs["select"])

    @property
    def metric(self) -> Metric:
        return find_metric(self.selection.metric)

    @property
    def plain_metric(self) -> Metric:
        """The metric in which a gain is easiest to picture."""
        return self.metric if self.metric.is_plain else F1 if is_skewed(self.train.data) else ERROR

    @property
    def scorer(self) -> Scorer:
        return Scorer(self.metric, self.cv)

    @property
    def chosen(self) -> Finalist:
        return self.selection.finalists[0]

    @cached_property
    def evaluation(self) -> Evaluation:
        """Of the chosen model on the CV rows."""
        return self.scorer.evaluation(self.chosen)

    @property
    def baseline_loss(self) -> float:
        return self.metric.loss(self.selection.baseline.candidate.cv)

    @property
    def is_exact(self) -> bool:
        """Whether what error is left is no more than rounding."""
        return is_rounding(self.metric.loss(self.chosen.candidate.cv), self.baseline_loss)

    def dropping(self, columns: list[str]) -> dict[str, Any]:
        return {"data.drop": [*self.settings.data.drop, *columns]}

    def refitter(self, finalist: Finalist | None = None) -> Refitter:
        """Of a finalist as it is, or by default of the chosen model's cheap proxy."""
        if finalist is None:
            finalist, (learner, params) = self.chosen, cheap_proxy(self.settings, self.chosen.candidate)
        else:
            learner, params = rebuild(self.settings, finalist.candidate), finalist.candidate.params

        @cache
        def cost(rows: int) -> float:
            return learner.estimated_cost(self.train[:rows], [params])

        data = self.train.data, self.cv.data
        return Refitter(
            WithFeatures(learner, self.settings), params, *data, self.metric, cost, finalist.threshold
        )
