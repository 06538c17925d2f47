"""Which of the first fold's candidates are worth fitting on the other folds."""

from collections.abc import Sequence

from trynext.selection.blending import ensemble_weights
from trynext.selection.cross_validation import FoldSearch
from trynext.selection.family_search import FamilySearch
from trynext.selection.folds import FoldRows
from trynext.selection.scorer import Scorer
from trynext.selection.search import Search
from trynext.selection.successive_halving import Grids, SearchEvent, SuccessiveHalving, total_cost
from trynext.settings.thresholds.selection import Budgets, SelectionLimits


def _contenders(searches: Sequence[Search], blends: bool) -> list[bool]:
    """Whether each has a place in the first fold's blend, or is too close to the first to be told from it."""
    pool, scorer = [search.best for search in searches], searches[0].scorer
    weights = ensemble_weights(scorer, pool) if blends else [0.0] * len(pool)
    return [
        bool(weight > 0 or not scorer.lead(pool[0].finalist, each.finalist).low > 0)
        for each, weight in zip(pool, weights, strict=True)
    ]


def promote(
    halving: SuccessiveHalving,
    folds: Sequence[FoldRows],
    scorer: Scorer,
    allowed: float,
    spare: float,
    blends: bool,
) -> None:
    """Makes each family's `full` search one on all folds, and runs its best candidates there.

    The contenders' best may cost `allowed`. Then `spare` goes to the other families' best, and a share
    of it to runners-up.
    """
    ranked = halving.ranked
    first = {family: family.full for family in ranked}
    for family, search in first.items():
        known = [each.trial for each in search.kept]
        family.first_fold = search
        family.full = FoldSearch(search.train, scorer, keep_all=True, folds=folds, known=known)

    grids = Grids()

    def enter(family: FamilySearch, count: int | None, limit: float) -> bool:
        best = [each.trial.asked for each in sorted(first[family].kept, key=lambda each: each.risk)[:count]]
        grid = [params for params in first[family].asked if params in best]
        if fits := not grids or total_cost({**grids, family: grid}) <= limit:
            grids[family] = grid
        return fits

    contends = _contenders(list(first.values()), blends)
    for family in (family for family, close in zip(ranked, contends, strict=True) if close):
        enter(family, 1, allowed)
    limit = total_cost(grids) + spare
    for family in ranked:
        if not enter(family, 1, limit):
            halving.events.append(SearchEvent("first_fold_only", family, ranked[0]))
    limit = total_cost(grids) + Budgets.RUNNERS_UP * spare
    for family in sorted(grids, key=lambda family: not family.learner.shares_work):
        any(enter(family, count, limit) for count in (None, *SelectionLimits.PROMOTED))
    halving.left = limit
    halving.fit(grids)
