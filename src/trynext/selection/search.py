"""The search that every task uses: fit candidates, score them on CV rows, and keep the best."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from trynext.data.dataset import RowSet
from trynext.models.learner import Candidate, Learner, Params, Trial
from trynext.selection.scorer import Finalist, Scorer


@dataclass(frozen=True)
class ScoredTrial:
    finalist: Finalist
    trial: Trial
    risk: float

    @classmethod
    def of(cls, scorer: Scorer, name: str, trial: Trial, train: RowSet) -> Self:
        finalist = scorer.scored(name, trial, train)
        return cls(finalist, trial, scorer.risk(finalist, trial.optimism))


@dataclass
class Search:
    """Candidates fitted on the same rows and scored by the same scorer. The earlier wins a tie.

    What to try next is the caller's strategy: a whole grid, `successive_halving` or `coordinate_search`.
    """

    train: RowSet
    scorer: Scorer
    keep_all: bool = False  # whether every model is kept, and not only the best
    asked: list[Params] = field(default_factory=list)
    candidates: list[Candidate] = field(default_factory=list)  # one for each of `asked`
    kept: list[ScoredTrial] = field(default_factory=list)

    def trials(self, learner: Learner, grid: Sequence[Params]) -> Iterator[Trial]:
        return learner.trials(self.train, self.scorer.cv, grid)

    def cost(self, learner: Learner, grid: Sequence[Params]) -> float:
        return learner.estimated_cost(self.train, grid) if grid else 0.0

    def run(self, name: str, learner: Learner, grid: Sequence[Params]) -> list[Candidate]:
        """Tries `grid`, and returns its candidates."""
        for trial in self.trials(learner, grid):
            self.kept.append(ScoredTrial.of(self.scorer, name, trial, self.train))
            self.asked.append(trial.asked)
            self.candidates.append(self.kept[-1].finalist.candidate)
            if not self.keep_all:
                self.kept = [self.best]
        return self.candidates[-len(grid) :]

    @property
    def best(self) -> ScoredTrial:
        return min(self.kept, key=lambda each: each.risk)

    @property
    def loss(self) -> float:
        return self.best.risk

    def ranked(self) -> list[Params]:
        order = sorted(range(len(self.asked)), key=lambda j: self.scorer.loss(self.candidates[j]))
        return [self.asked[j] for j in order]


def fit_candidate(name: str, learner: Learner, params: Params, train: RowSet, scorer: Scorer) -> Finalist:
    return scorer.scored(name, next(learner.trials(train, scorer.cv, [params])), train)


def on_all_rows(trial: Trial, train: RowSet) -> Trial:
    """With predictions for every training row."""
    if (scored := len(trial.train_predictions)) == len(train):
        return trial
    rest = trial.model.predict(train[scored:])
    return replace(trial, train_predictions=np.concatenate([trial.train_predictions, rest]))
