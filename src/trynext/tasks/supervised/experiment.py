"""A selection together with what it was made from, and the same under other settings."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, replace
from functools import cache, cached_property
from typing import Any, Self

from trynext.data.dataset import Dataset
from trynext.data.features import Features
from trynext.diagnostics.by_refitting.refitter import Refitter
from trynext.diagnostics.verdict import is_rounding
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.metric import Metric
from trynext.evaluation.metrics import ERROR, F1, find_metric
from trynext.evaluation.splitters import further_folds
from trynext.features.added import dropping
from trynext.features.encoder import Encoder
from trynext.models.families import cheap_proxy, rebuild
from trynext.models.learner import Candidate
from trynext.models.with_features import WithFeatures
from trynext.progress import Progress, silent
from trynext.selection.cross_validation import fold_trials
from trynext.selection.folds import FoldRows, Folds
from trynext.selection.scorer import Finalist, Scorer
from trynext.selection.supervised import ModelChoice, choose_model, cost_of_choosing
from trynext.selection.threshold import is_skewed
from trynext.settings import Settings
from trynext.tasks.job import Job
from trynext.tasks.supervised.fold_count import fold_count
from trynext.tasks.supervised.outcomes import SupervisedSelection
from trynext.tasks.tabular.outcomes import TableSplit


@dataclass(frozen=True)
class Setup:
    """Settings, and the rows with the features that those settings fit to the training rows.

    `encoder` and `train` are the first fold's. `cv` holds the CV rows of every fold, so with several it
    overlaps `train`. Take `first_fold` to score one model on rows that it never saw.
    """

    settings: Settings
    encoder: Encoder
    train: Features
    cv: Features
    _: KW_ONLY
    rotation: Folds | None = None  # None is a single CV part
    progress: Progress = silent

    @staticmethod
    def on(settings: Settings, folds: Folds, progress: Progress = silent) -> "Setup":
        first = folds.first
        return Setup(settings, first.encoder, first.train, folds.held_out, rotation=folds, progress=progress)

    @staticmethod
    def of_split(settings: Settings, split: TableSplit, progress: Progress = silent) -> "Setup":
        further = further_folds(split.train.data, split.cv.data, fold_count(settings, split))
        first = FoldRows(split.encoder, split.train, split.cv)
        return Setup.on(settings, Folds(first, further, settings.features), progress)

    @classmethod
    def of(cls, job: Job) -> "Setup":
        return Setup.of_split(job.settings, job.inputs["split"], job.progress)

    @property
    def _folds(self) -> Folds:
        return self.rotation or Folds(FoldRows(self.encoder, self.train, self.cv), (), self.settings.features)

    @property
    def fold_count(self) -> int:
        return len(self._folds)

    @property
    def folds(self) -> list[FoldRows]:
        """Their CV rows, in turn, are `cv`."""
        return self._folds.rows

    @property
    def learned_from(self) -> Dataset:
        """The train and CV rows, each once."""
        return self._folds.data

    @property
    def first_fold(self) -> Self:
        return replace(self, cv=self._folds.first.cv, rotation=None)

    def changed(self, overrides: Mapping[str, Any]) -> "Setup":
        """On the same folds, with new encoders if the overrides change the columns or the features."""
        settings, folds = self.settings.changed(overrides), self._folds
        if (settings.data.drop, settings.features) != (self.settings.data.drop, self.settings.features):
            folds = folds.refitted(settings.features, lambda rows: rows.without(settings.data.drop))
        return Setup.on(settings, folds, self.progress)

    def with_data(self, change: Callable[[Dataset], Dataset]) -> "Setup":
        """On the same folds of rows whose cells `change` alters."""
        return Setup.on(self.settings, self._folds.refitted(self.settings.features, change), self.progress)

    def cost(self) -> float:
        """Of `run`. It raises `InputError` where that would."""
        return cost_of_choosing(self.settings, self.train, self.cv, self.fold_count)

    def choose(self, progress: Progress = silent) -> ModelChoice:
        return choose_model(self.settings, self.train, self.cv, self.folds, progress)

    def having(self, selection: SupervisedSelection) -> "Experiment":
        parts = self.settings, self.encoder, self.train, self.cv
        return Experiment(*parts, selection, rotation=self.rotation, progress=self.progress)

    def run(self) -> "Experiment":
        return self.having(SupervisedSelection.of(self.choose()))

    def refit(self, candidate: Candidate) -> Finalist:
        """That candidate on every fold, with no search."""
        trial = next(fold_trials(rebuild(self.settings, candidate), [candidate.params], self.folds))
        return Scorer.of(self.settings, self.train, self.cv).scored(candidate.model, trial, self.train)

    def cost_of(self, candidate: Candidate) -> float:
        """Of `refit`."""
        learner = rebuild(self.settings, candidate)
        return self.fold_count * learner.estimated_cost(self.train, [candidate.params])


@dataclass(frozen=True)
class Experiment(Setup):
    selection: SupervisedSelection

    @classmethod
    def of(cls, job: Job) -> "Experiment":
        return Setup.of(job).having(job.inputs["select"])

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
        """Of the chosen candidate on the CV rows, each predicted by the fold that held it out."""
        return self.scorer.evaluation(self.chosen)

    @property
    def first_fold(self) -> Self:
        """With the finalists' predictions and CV scores on split.csv's CV part alone."""
        if self.fold_count == 1:
            return self
        alone = super().first_fold

        def cut(finalist: Finalist) -> Finalist:
            finalist = replace(finalist, cv_predictions=finalist.cv_predictions[: len(alone.cv)])
            cv = float(alone.scorer.evaluation(finalist).score().value)
            return replace(finalist, candidate=replace(finalist.candidate, cv=cv))

        finalists, baseline = tuple(map(cut, self.selection.finalists)), cut(self.selection.baseline)
        cuts: dict[str, Any] = {
            "finalists": finalists,
            "baseline": baseline,
            "chosen": finalists[0].candidate,
        }
        return replace(alone, selection=replace(self.selection, **cuts))

    @property
    def baseline_loss(self) -> float:
        return self.metric.loss(self.selection.baseline.candidate.cv)

    @property
    def is_exact(self) -> bool:
        """Whether what error is left is no more than rounding."""
        return is_rounding(self.metric.loss(self.chosen.candidate.cv), self.baseline_loss)

    def dropping(self, columns: list[str]) -> dict[str, Any]:
        return dropping(self.settings, columns)

    def refitter(self, finalist: Finalist | None = None) -> Refitter:
        """Of a finalist as it is, or by default of the chosen model's cheap proxy."""
        if finalist is None:
            finalist, (learner, params) = self.chosen, cheap_proxy(self.settings, self.chosen.candidate)
        else:
            learner, params = rebuild(self.settings, finalist.candidate), finalist.candidate.params

        @cache
        def cost(rows: int) -> float:
            return learner.estimated_cost(self.train[:rows], [params])

        folds = self._folds
        return Refitter(
            WithFeatures(learner, self.settings),
            params,
            self.train.data,
            folds.first.cv.data,
            self.metric,
            cost,
            finalist.threshold,
            tuple((folds.data[fold.train], folds.data[fold.held_out]) for fold in folds.further),
        )
