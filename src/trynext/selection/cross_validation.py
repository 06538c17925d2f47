"""The last round of a search: the candidates that did best on the first fold are fitted on the others."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from trynext.models.constant import Constant, ConstantModel
from trynext.models.learner import Learner, Params, Trial
from trynext.numerics.threads import thread_map
from trynext.selection.folds import FoldRows
from trynext.selection.search import Search
from trynext.settings import Settings

_DISCARDED = ConstantModel(np.empty(0))


def _typical(values: Sequence[Any]) -> Any:
    """One value for what each fold settled on its own CV rows, such as the rounds of boosting."""
    first = values[0]
    if all(value == first for value in values) or not isinstance(first, int | float | list):
        return first
    mean = np.mean(values, axis=0)
    return round(float(mean)) if isinstance(first, int) else mean.tolist()


def _pooled(trials: Sequence[Trial]) -> Trial:
    """The first fold's trial, with the predictions of every fold."""
    first = trials[0]
    return replace(
        first,
        params={
            key: _typical([each.params.get(key, own) for each in trials]) for key, own in first.params.items()
        },
        cv_predictions=np.concatenate([each.cv_predictions for each in trials]),
        optimism=float(np.mean([each.optimism for each in trials])),
    )


def fold_trials(
    learner: Learner, grid: Sequence[Params], folds: Sequence[FoldRows], known: Sequence[Trial] = ()
) -> Iterator[Trial]:
    """Each candidate with its out-of-fold predictions. `known` are trials already made on the first fold."""

    def on(fold: FoldRows) -> list[Trial]:
        if fold is folds[0]:
            missing = [params for params in grid if all(params != each.asked for each in known)]
            made = [*known, *(learner.trials(fold.train, fold.cv, missing) if missing else ())]
            return [next(each for each in made if each.asked == params) for params in grid]
        # A fold of a few rows may hold no word or level twice, and then has no features.
        able = learner if fold.encoder.formats else Constant(Settings())
        # Only their predictions are kept, as a grid of models may be large.
        return [replace(each, model=_DISCARDED) for each in able.trials(fold.train, fold.cv, grid)]

    return map(_pooled, zip(*thread_map(on, folds), strict=True))


@dataclass
class FoldSearch(Search):
    """A search whose scorer holds the CV rows of every fold."""

    folds: Sequence[FoldRows] = ()
    known: list[Trial] = field(default_factory=list)

    def trials(self, learner: Learner, grid: Sequence[Params]) -> Iterator[Trial]:
        return fold_trials(learner, grid, self.folds, self.known)

    def cost(self, learner: Learner, grid: Sequence[Params]) -> float:
        missing = [params for params in grid if all(params != each.asked for each in self.known)]
        further = sum(len(fold.train) for fold in self.folds[1:]) / len(self.train)
        return super().cost(learner, missing) + further * super().cost(learner, grid)
