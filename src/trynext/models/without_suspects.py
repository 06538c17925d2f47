"""Any learner, fitted without the training rows whose labels look wrong."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from trynext.arrays import Array
from trynext.data.features import Features
from trynext.evaluation.splitters import splitter_for
from trynext.evaluation.strangeness import is_suspect
from trynext.models.learner import Learner, Model, Params, Trial, predict_all
from trynext.models.trees.learner import BoostedTrees
from trynext.models.wrapper import LearnerWrapper
from trynext.settings import Settings

FOLDS, FEWEST_ROWS = 3, 60
JUDGE = {"leaves": 8, "rate": 0.2}


def trusted(train: Features, seed: int) -> Array:
    """False for each row that small trees, fitted to other rows of `train`, find suspect."""
    kept = np.ones(len(train), bool)
    if len(train) < FEWEST_ROWS:
        return kept
    trees = BoostedTrees(Settings(seed=seed))
    for fold in splitter_for(train.data, FOLDS).folds(train.data):
        held_out = train[fold.held_out]
        predicted = trees.fit_one(train[fold.train], JUDGE).predict(held_out)
        kept[fold.held_out] = ~is_suspect(held_out.y, predicted)
    if train.schema.classes:  # where most of a class is suspect, the class is rare and not mislabelled
        counts = np.bincount(train.y)
        kept |= (2 * np.bincount(train.y, kept) < counts)[train.y]
    return kept


class WithoutSuspects(LearnerWrapper):
    """Suspects are found among the rows that it is given, so no CV or test label has a say."""

    def __init__(self, inner: Learner, settings: Settings) -> None:
        super().__init__(inner, settings)
        self._judged: list[tuple[Features, Array]] = []  # a search fits the same rows many times

    def _kept(self, train: Features) -> Array:
        known = next((kept for rows, kept in self._judged if rows is train), None)
        if known is None:
            known = trusted(train, self.settings.seed)
            self._judged.append((train, known))
        return known

    def fit(self, train: Features, grid: Sequence[Params], sizes: Sequence[int]) -> list[list[Model]]:
        kept = self._kept(train)
        left = np.maximum(np.cumsum(kept)[np.array(sizes) - 1], 1)
        return self.inner.fit(train[np.flatnonzero(kept)], grid, left.tolist())

    def trials(self, train: Features, cv: Features, grid: Sequence[Params]) -> Iterator[Trial]:
        trials = list(self.inner.trials(train[np.flatnonzero(self._kept(train))], cv, grid))
        scored = predict_all([trial.model for trial in trials], train[: self.scored_rows])
        return (replace(trial, train_predictions=own) for trial, own in zip(trials, scored, strict=True))
