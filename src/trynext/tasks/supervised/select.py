"""Choose a model on CV rows: the best candidate of each family, a constant to beat, and a threshold."""

import math
from dataclasses import replace
from itertools import groupby

import numpy as np

from trynext.contracts.job import Job
from trynext.contracts.rows import Rows
from trynext.contracts.settings import Settings
from trynext.models import search
from trynext.models.constant import Constant
from trynext.models.families import BASELINE
from trynext.numerics.blas import one_blas_thread
from trynext.tasks.encoded import EncodedSplit
from trynext.tasks.supervised.outcomes import Finalist, SupervisedSelection
from trynext.tasks.supervised.selection import race, standings
from trynext.tasks.supervised.selection.blending import blend
from trynext.tasks.supervised.selection.entrants import Contender, Entrant, enter
from trynext.tasks.supervised.selection.judge import F1, Judge
from trynext.tasks.supervised.selection.ties import preferred
from trynext.tasks.supervised.selection.validation_curves import validation_curves


def run(job: Job) -> SupervisedSelection:
    split: EncodedSplit = job.inputs["split"]
    settings, train, cv = job.settings, split.train, split.cv
    selection = choose(settings, train, cv)
    if settings.pca.before_model:
        from trynext.tasks.supervised.raw_features import beside_raw

        raw = choose(settings.changed({"pca.before_model": False}), train, cv)
        return beside_raw(settings, selection, raw, train, cv)
    return selection


def _budget(settings: Settings, train: Rows) -> float:
    """A family that the user names is fitted in full."""
    return race.budget(settings, train) if len(settings.candidates) > 1 else math.inf


def work_of(settings: Settings, train: Rows, cv: Rows) -> float:
    """About what `choose` will cost, in the units of `Learner.work`. It refuses what `choose` would."""
    entrants, _ = enter(settings, train, Judge.of(settings, train, cv))
    budget = _budget(settings, train)
    return min(
        race.work_of(race.first_plan([e for e in entrants if not (e.reserve or e.longshot)], budget)), budget
    )


def _baseline(settings: Settings, train: Rows, judge: Judge) -> Finalist:
    trial = next(search.trials(Constant(settings), train, judge.cv, [{}]))
    trial = replace(trial, train_predictions=trial.model.predict(train))
    flag_all = judge.metric is F1 and len(train.layout.classes) == 2  # the constant with the best F1
    return judge.scored(BASELINE, trial, train, threshold=0.0 if flag_all else 0.5)


def _rescored(contender: Contender, train: Rows, judge: Judge) -> Finalist:
    """Scored on every training row, at the threshold that it would be used with."""
    trial = contender.trial
    if (scored := len(trial.train_predictions)) < len(train):
        everything = np.concatenate([trial.train_predictions, trial.model.predict(train[scored:])])
        trial = replace(trial, train_predictions=everything)
    name = contender.finalist.candidate.model
    return judge.scored(name, trial, train, judge.threshold(trial.cv_predictions))


def _best_of_each_family(entrants: list[Entrant]) -> list[Contender]:
    """In the order of auto.yaml, which is simplest first."""
    ran = groupby((entrant for entrant in entrants if entrant.final.kept), lambda entrant: entrant.name)
    return [min((e.final.best for e in scales), key=lambda best: best.risk) for _, scales in ran]


def choose(settings: Settings, train: Rows, cv: Rows) -> SupervisedSelection:
    judge = Judge.of(settings, train, cv)
    entrants, skipped = enter(settings, train, judge)
    contest = race.Race(entrants, _budget(settings, train))
    with one_blas_thread():
        contest.run(settings.select.widen)
    candidates = [candidate for entrant in entrants for candidate in entrant.final.candidates]
    pool = _best_of_each_family(entrants)
    winner = preferred(judge, pool)
    if settings.select.blend and len(pool) > 1 and (blended := blend(judge, train, pool)):
        winner = blended
        candidates.append(blended.finalist.candidate)
    others = sorted((c for c in pool if c is not winner), key=lambda c: judge.loss(c.finalist.candidate))
    finalists = [_rescored(contender, train, judge) for contender in (winner, *others)]
    for contender, finalist in zip((winner, *others), finalists, strict=True):
        candidates[candidates.index(contender.finalist.candidate)] = finalist.candidate
    chosen, baseline = finalists[0], _baseline(settings, train, judge)
    return SupervisedSelection(
        metric=judge.metric.name,
        chosen=chosen.candidate,
        candidates=(*candidates, baseline.candidate),
        finalists=tuple(finalists),
        baseline=baseline,
        threshold=chosen.threshold,
        notes=(*skipped, *contest.notes),
        exhibits=(
            standings.leaderboard(judge, finalists, baseline),
            *standings.thresholds(judge, chosen),
            *validation_curves(entrants),
            *standings.heats(entrants),
        ),
    )
