"""Choosing a regression or classification model: each family's best, a blend, a constant to beat."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from trynext.arrays import Array
from trynext.data.features import Features
from trynext.evaluation.intervals import standard_error
from trynext.models.constant import Constant
from trynext.models.families import BASELINE
from trynext.models.learner import Candidate
from trynext.numerics.threads import one_blas_thread
from trynext.progress import Progress, silent
from trynext.selection.blending import blend
from trynext.selection.cross_validation import FoldSearch
from trynext.selection.family_search import FamilySearch, family_searches
from trynext.selection.folds import FoldRows
from trynext.selection.promotion import promote
from trynext.selection.scorer import Finalist, Scorer
from trynext.selection.search import ScoredTrial, Search, on_all_rows
from trynext.selection.successive_halving import (
    SearchEvent,
    SuccessiveHalving,
    budget,
    initial_grids,
    total_cost,
)
from trynext.settings import Settings
from trynext.settings.thresholds.selection import BlendLimits, Budgets, SelectionLimits


@dataclass(frozen=True)
class ModelChoice:
    scorer: Scorer
    finalists: tuple[Finalist, ...]  # each family's best, the chosen one first
    baseline: Finalist  # the best constant
    candidates: tuple[Candidate, ...]
    families: list[FamilySearch]
    unsupported: dict[str, str]  # why each family that the rows rule out was left out
    events: list[SearchEvent]
    train_predictions: Array  # of the chosen model


def _budgets(settings: Settings, train: Features) -> tuple[float, float, float]:
    """For the first fold, for the contenders on the others, and for further candidates there.

    A family that the user names is fitted in full on the first fold.
    """
    allowed = budget(settings, train)
    if len(settings.candidates) == 1:
        return math.inf, math.inf, Budgets.FOLDS * allowed
    return allowed, Budgets.FOLDS * allowed, Budgets.FOLDS_SPARE * allowed


def cost_of_choosing(settings: Settings, train: Features, cv: Features, folds: int = 1) -> float:
    """In the units of `Learner.estimated_cost`. It refuses what `choose_model` would."""
    families, _ = family_searches(settings, train, Scorer.of(settings, train, cv))
    certain = [family for family in families if not (family.awaits_log or family.awaits_separable)]
    allowed, contenders, spare = _budgets(settings, train)
    grids = initial_grids(certain, allowed)
    first, best = min(total_cost(grids), allowed), total_cost({f: grid[-1:] for f, grid in grids.items()})
    return first + min((folds - 1) * first, min((folds - 1) * best, contenders) + Budgets.RUNNERS_UP * spare)


def _simplest_of_the_best(scorer: Scorer, simplest_first: Sequence[ScoredTrial]) -> ScoredTrial:
    """The one-standard-error rule, with a multiple that shrinks as the CV rows grow."""
    best = min(simplest_first, key=lambda each: each.risk)
    ahead = scorer.selection_score(best.finalist)

    def is_as_good(other: ScoredTrial) -> bool:
        difference = scorer.selection_score(other.finalist) - ahead
        error, groups = standard_error(difference.influence, scorer.cv.data.group)
        return bool(other.risk - best.risk <= (SelectionLimits.CAUTION / groups) ** 0.5 * error)

    return next(filter(is_as_good, simplest_first), best)


def _baseline(settings: Settings, train: Features, scorer: Scorer, folds: Sequence[FoldRows]) -> Finalist:
    # Constants that differ from fold to fold would seem to rank the rows.
    search = (
        FoldSearch(train, scorer, folds=folds) if folds and not scorer.metric.ranks else Search(train, scorer)
    )
    trial = on_all_rows(next(search.trials(Constant(settings), [{}])), train)
    # The constant with the best F1 flags every row.
    flag_all = scorer.metric.best_threshold == "f1" and len(train.schema.classes) == 2
    return scorer.scored(BASELINE, trial, train, None if scorer.metric.decision else 0.0 if flag_all else 0.5)


def _may_blend(family: FamilySearch) -> list[ScoredTrial]:
    count = 1 if family.learner.shares_work else BlendLimits.OF_A_FAMILY
    return sorted(family.full.kept, key=lambda each: each.risk)[:count]


def choose_model(
    settings: Settings,
    train: Features,
    cv: Features,
    folds: Sequence[FoldRows] = (),
    progress: Progress = silent,
) -> ModelChoice:
    """With `folds`, `train` is the first one's training rows and `cv` the CV rows of each in turn."""
    scorer, rotates = Scorer.of(settings, train, cv), len(folds) > 1
    first = replace(scorer, cv=folds[0].cv) if rotates else scorer
    families, unsupported = family_searches(settings, train, first, keep_all=rotates)
    allowed, contenders, spare = _budgets(settings, train)
    halving = SuccessiveHalving(families, allowed, progress=progress)
    with one_blas_thread():
        halving.run()
        if settings.select.widen:
            halving.widen()
        if rotates:
            promote(halving, folds, scorer, contenders, spare, settings.select.blend)
        if rotates and settings.select.widen:
            halving.widen()

    candidates = [candidate for family in families for candidate in family.full.candidates]
    ran = groupby((family for family in families if family.full.kept), lambda family: family.name)
    pool = [min((scale.full.best for scale in scales), key=lambda best: best.risk) for _, scales in ran]
    winner = _simplest_of_the_best(scorer, pool)  # auto.yaml lists the families simplest first
    members = [each for family in families for each in _may_blend(family)] if rotates else pool
    blends = settings.select.blend and len(settings.candidates) > 1
    if (
        blends
        and len(first.cv) >= BlendLimits.FEWEST_FOLD_ROWS
        and (blended := blend(scorer, train, members))
    ):
        winner = _simplest_of_the_best(scorer, [winner, blended])
        candidates.append(blended.finalist.candidate)
    others = sorted(
        (each for each in pool if each is not winner), key=lambda each: scorer.loss(each.finalist.candidate)
    )

    winner, finalists = replace(winner, trial=on_all_rows(winner.trial, train)), []
    # Each is scored on every training row, at the threshold that it would be used with.
    for each in (winner, *others):
        searched, threshold = each.finalist.candidate, scorer.threshold(each.trial.cv_predictions)
        finalists.append(scorer.scored(searched.model, on_all_rows(each.trial, train), train, threshold))
        candidates[candidates.index(searched)] = finalists[-1].candidate
    baseline = _baseline(settings, train, scorer, folds)
    return ModelChoice(
        scorer,
        tuple(finalists),
        baseline,
        (*candidates, baseline.candidate),
        families,
        unsupported,
        halving.events,
        winner.trial.train_predictions,
    )
