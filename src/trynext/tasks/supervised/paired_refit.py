"""What a change of settings gains, from refitting the chosen model alone: far cheaper than choosing again."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from trynext.arrays import Array
from trynext.data.features import Features
from trynext.errors import InputError
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.scores import Estimate
from trynext.models.blend import members_of, mix
from trynext.models.families import rebuild, rebuild_family
from trynext.models.learner import Candidate, Learner, Params, Remedy
from trynext.numerics.threads import one_blas_thread, thread_map
from trynext.selection.folds import FoldRows
from trynext.settings import Settings
from trynext.settings.thresholds.feature_search import StepBudgets
from trynext.tasks.supervised.experiment import Experiment

LINE = {"degree": 1, "lambda": 1.0}
CHALLENGERS: dict[str, Params] = {"linear": LINE, "logistic": LINE, "boosted_trees": {}}


@dataclass(frozen=True)
class MeasuredStep:
    remedy: Remedy
    before: Evaluation
    after: Evaluation  # of the same rows

    @property
    def gain(self) -> Estimate:
        return self.after.gain_over(self.before)


def _nearest(grid: Sequence[Params], wanted: Params) -> Params:
    return max(grid, key=lambda params: sum(wanted.get(key) == value for key, value in params.items()))


@dataclass(frozen=True)
class _Member:
    """A model of the chosen blend, or the chosen model itself."""

    candidate: Candidate
    weight: float

    def fit_plan(self, settings: Settings, train: Features, anew: bool) -> tuple[Learner, Params]:
        """Without what was settled on CV rows, such as rounds. `anew` takes the grid's nearest point."""
        learner, own = rebuild(settings, self.candidate), self.candidate.params
        grid = learner.grid(train)
        asked = {key for params in grid for key in params}
        return learner, _nearest(grid, own) if anew else {key: own[key] for key in own if key in asked}


def _members(chosen: Candidate) -> list[_Member]:
    return [
        _Member(replace(chosen, model=each["model"], params=each["params"]), each["weight"])
        for each in members_of(chosen)
    ]


def _challengers(
    settings: Settings, train: Features, members: Sequence[_Member]
) -> Iterator[tuple[Learner, Params]]:
    """Cheap models that the run could have chosen. With a new feature, one of them may be enough."""
    for name, params in CHALLENGERS.items():
        own = (each.candidate.params for each in members if each.candidate.model == name)
        if name in settings.candidates and not any(params.items() <= each.items() for each in own):
            learner = rebuild_family(settings, name, {})
            task = "classification" if train.schema.classes else "regression"
            if task in learner.tasks and not learner.unsupported_reason(train):
                params = learner.cheaper_params(_nearest(learner.grid(train), params))
                if learner.estimated_cost(train, [params]) <= StepBudgets.CHALLENGER:
                    yield learner, params


def _predicted(plans: Sequence[tuple[Learner, Params]], folds: Sequence[FoldRows]) -> list[Array]:
    """Each plan's predictions for the folds' CV rows."""

    def one(job: tuple[Learner, Params, FoldRows]) -> Array:
        learner, params, fold = job
        return next(iter(learner.trials(fold.train, fold.cv, [params]))).cv_predictions

    with one_blas_thread():
        parts = thread_map(one, [(*plan, fold) for plan in plans for fold in folds])
    return [np.concatenate(parts[start : start + len(folds)]) for start in range(0, len(parts), len(folds))]


@dataclass(frozen=True)
class PairedRefit:
    """On the first `fold_count` folds, whose CV rows come first in the experiment's."""

    experiment: Experiment
    fold_count: int = 1
    anew: bool = False  # whether the change alters the grid, and so the chosen candidate
    # For a model that is too costly: its cheap proxy is fitted before and after, on this many rows.
    proxy_rows: int | None = None

    def fold_cost(self, overrides: Mapping[str, Any]) -> float:
        """Of the chosen model on one fold, with the present features."""
        settings, train = self.experiment.settings.changed(overrides), self.experiment.train
        plans = (
            each.fit_plan(settings, train, self.anew) for each in _members(self.experiment.chosen.candidate)
        )
        return sum(learner.estimated_cost(train, [params]) for learner, params in plans)

    def within(self, budget: float, most_folds: int, overrides: Mapping[str, Any]) -> "PairedRefit":
        """On as many folds as the budget allows, or else by proxy."""
        cost, train = self.fold_cost(overrides), self.experiment.train
        if cost <= StepBudgets.OVERDRAFT * budget:
            return replace(self, fold_count=int(np.clip(budget / max(cost, 1e-9), 1, most_folds)))
        learner, params = self._proxy(self.experiment.settings)
        share = min(budget / (2 * learner.estimated_cost(train, [params])), 1)
        return replace(self, proxy_rows=train.data.boundary(max(int(share * len(train)), 2000)))

    @property
    def rows(self) -> int:
        return sum(len(fold.cv) for fold in self.experiment.folds[: self.fold_count])

    def _proxy(self, settings: Settings) -> tuple[Learner, Params]:
        heaviest = _members(self.experiment.chosen.candidate)[0]
        learner, params = heaviest.fit_plan(settings, self.experiment.train, self.anew)
        return learner, learner.cheaper_params(params)

    def _by_proxy(self, settings: Settings, fold: FoldRows) -> Array:
        """The blend's other members stay as they are, which understates a gain."""
        experiment, (heaviest, *others) = self.experiment, _members(self.experiment.chosen.candidate)
        (own,) = _predicted([self._proxy(settings)], [replace(fold, train=fold.train[: self.proxy_rows])])
        known = {each.candidate.model: each.cv_predictions for each in experiment.selection.finalists}
        rest = [
            known.get(each.candidate.model, experiment.chosen.cv_predictions)[: len(own)] for each in others
        ]
        return mix([own, *rest], [each.weight for each in (heaviest, *others)])

    def _refitted(self, settings: Settings, folds: Sequence[FoldRows], before: Evaluation) -> Evaluation:
        """The same blend, unless another is now clearly better, as a new run would find."""
        members, train = _members(self.experiment.chosen.candidate), folds[0].train
        plans = [each.fit_plan(settings, train, self.anew) for each in members]
        own = _predicted(plans, folds)
        same = replace(before, predictions=mix(own, [each.weight for each in members]))
        others = _predicted(list(_challengers(settings, train, members)), folds)
        rivals = [*own, *others, *(mix([same.predictions, each], [0.5, 0.5]) for each in others)]
        best = min(
            (replace(before, predictions=each) for each in rivals),
            key=lambda each: each.metric.sort_key(each.score().value),
        )
        return best if best.gain_over(same).low > 0 else same

    def measure(self, remedy: Remedy) -> MeasuredStep | None:
        """None where the model cannot be fitted under the remedy."""
        experiment = self.experiment if self.fold_count > 1 else self.experiment.first_fold
        before = self.experiment.evaluation[: self.rows]
        with suppress(InputError):
            setup = experiment.changed(remedy.overrides)
            folds = setup.folds[: self.fold_count]
            if self.proxy_rows is None:
                return MeasuredStep(remedy, before, self._refitted(setup.settings, folds, before))
            pair = (self._by_proxy(each.settings, each.folds[0]) for each in (experiment, setup))
            return MeasuredStep(remedy, *(replace(before, predictions=each) for each in pair))
        return None
