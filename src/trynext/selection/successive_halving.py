"""Spending a budget on the candidates that deserve it, by successive halving.

Families that cost no more than their share are fitted on all rows at once. The others run on a subsample
first, beside the best so far, and are dropped if clearly worse. What is left of the budget goes to families
that waited for evidence, and to grids whose best value lies at an edge.
"""

import math
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from trynext.data.features import Features
from trynext.evaluation.scores import cross_entropy
from trynext.models.learner import Params
from trynext.models.log_target import MARK
from trynext.numerics.threads import thread_map
from trynext.progress import Progress, silent
from trynext.selection.family_search import FamilySearch
from trynext.selection.search import Search
from trynext.settings import Settings
from trynext.settings.thresholds.selection import Budgets, SelectionLimits

Grids = dict[FamilySearch, list[Params]]


@dataclass(frozen=True)
class SearchEvent:
    """Something that the search left out or added, which the user should know."""

    kind: Literal["too_costly", "not_separable", "subsample_only", "dropped", "first_fold_only", "widened"]
    family: FamilySearch
    leader: FamilySearch | None = None  # on the subsample, or on the first fold
    added: tuple[tuple[str, Any], ...] = ()  # the keys and values that a widening added


def budget(settings: Settings, train: Features) -> float:
    """What model=auto may spend on the first fold, in the units of `Learner.estimated_cost`."""
    outputs = max(len(train.schema.classes) - 1, 1)
    width = max((train.numbers.shape[1] + train.codes.shape[1]) / Budgets.SEARCH_WIDTH, 1)
    return (
        settings.select.effort
        * settings.effort_options.search
        * (Budgets.SEARCH + Budgets.SEARCH_PER_ROW * len(train) * width * outputs**0.5)
    )


def total_cost(grids: Grids, rows: int | None = None) -> float:
    return sum(family.cost(grid, rows) for family, grid in grids.items())


def initial_grids(families: list[FamilySearch], allowed: float) -> Grids:
    """Whole grids under an unlimited budget, and otherwise each family's initial candidates."""
    if math.isinf(allowed):
        return {family: family.grid for family in families}
    grids = {family: family.learner.initial_candidates(family.grid, family.full.train) for family in families}
    return {family: grid for family, grid in grids.items() if grid}


@dataclass
class SuccessiveHalving:
    families: list[FamilySearch]
    left: float  # of the budget
    events: list[SearchEvent] = field(default_factory=list)
    progress: Progress = silent

    def run(self) -> None:
        grids = initial_grids(self.families, self.left)
        on_log = {family: grids.pop(family) for family in list(grids) if family.awaits_log}
        if_separable = {family: grids.pop(family) for family in list(grids) if family.awaits_separable}
        costly = self._fit_the_cheap(grids)
        costly |= self._fit_the_cheap(self._if_separable(if_separable))
        if costly := self._affordable_on_subsample(costly):
            self.fit(self._survivors(costly))
        self.fit(self._if_log_helps(on_log))

    def widen(self) -> None:
        for _ in range(SelectionLimits.MOST_WIDENINGS):
            self.fit(self._wider())

    @property
    def ranked(self) -> list[FamilySearch]:
        return sorted(
            (family for family in self.families if family.full.kept), key=lambda family: family.full.loss
        )

    def fit(self, grids: Grids) -> None:
        def run(family: FamilySearch) -> float:
            self.progress(family.label + (" on every fold" if family.first_fold else ""))
            return family.run(family.full, grids[family])

        self.left -= sum(thread_map(run, sorted(grids, key=lambda family: -family.cost(grids[family]))))

    def _fit_the_cheap(self, grids: Grids) -> Grids:
        """Returns the rest."""
        cheap, waiting = Grids(), sorted(grids, key=lambda family: family.cost(grids[family]))
        while waiting and waiting[0].cost(grids[waiting[0]]) <= (self.left - total_cost(cheap)) / len(
            waiting
        ):
            family = waiting.pop(0)
            cheap[family] = grids[family]
        self.fit(cheap)
        return {family: grids[family] for family in waiting}

    def _affordable_on_subsample(self, grids: Grids) -> Grids:
        allowed = max(self.left, Budgets.SMALLEST_TRIAL) if self.ranked else math.inf
        rows = SelectionLimits.FEWEST_SUBSAMPLE_ROWS
        too_costly = [family for family in grids if family.cost(grids[family], rows) > allowed]
        self.events += [SearchEvent("too_costly", family) for family in too_costly]
        return {family: grid for family, grid in grids.items() if family not in too_costly}

    def _if_separable(self, grids: Grids) -> Grids:
        if not self.ranked or _nearly_separable(self.ranked[0].full):
            return grids
        self.events += [SearchEvent("not_separable", family) for family in grids]
        return {}

    def _if_log_helps(self, waiting: Grids) -> Grids:
        """Costly families try the log target if it served a cheap one better, and they are in contention."""
        ranked = self.ranked
        cheap = [family for family in ranked if family.name not in {each.name for each in waiting}]
        if not cheap or not cheap[0].log:
            return {}
        contending = {family.name: family for family in ranked if _contends(family.full, ranked[0].full)}
        grids = Grids()
        for family in waiting:
            if family.name in contending:
                best = [contending[family.name].full.best.trial.asked | MARK]
                grids |= {family: best} if total_cost({**grids, family: best}) <= self.left else {}
        return grids

    def _on_subsample(self, grids: Grids) -> list[tuple[FamilySearch, Search]]:
        """`grids` and the leader so far, on one subsample of the rows. Best first."""
        full, fewest = self.families[0].full, SelectionLimits.FEWEST_SUBSAMPLE_ROWS
        grids = grids | {leader: [leader.full.best.trial.asked] for leader in self.ranked[:1]}
        rows = max(len(full.train) // 4, min(fewest, len(full.train)))
        while rows > fewest and total_cost(grids, rows) > Budgets.SUBSAMPLE_SHARE * self.left:
            rows = max(int(0.8 * rows), fewest)
        sample = full.train[: full.train.data.boundary(rows)]
        scorer = full.scorer.on_at_most(SelectionLimits.SUBSAMPLE_CV_ROWS)
        searches = {family: Search(sample, scorer) for family in grids}
        self.left -= sum(thread_map(lambda family: family.run(searches[family], grids[family]), list(grids)))
        for family, search in searches.items():
            family.subsample = search
        return sorted(searches.items(), key=lambda pair: pair[1].loss)

    def _survivors(self, grids: Grids) -> Grids:
        searches, chosen = self._on_subsample(grids), Grids()
        leader, leading = searches[0]
        for family, search in searches:
            if family not in grids:
                continue
            best, allowed = search.ranked()[:1], self.left * (Budgets.OVERDRAFT if family is leader else 1)
            far_behind = search.loss > family.learner.subsample_tolerance * leading.loss
            if far_behind and search.scorer.lead(leading.best.finalist, search.best.finalist).low > 0:
                self.events.append(SearchEvent("dropped", family, leader))
            elif total_cost({**chosen, family: best}) <= allowed or not (chosen or self.ranked):
                chosen[family] = best
            else:
                self.events.append(SearchEvent("subsample_only", family, leader))
        # A subsample favours simple settings, so the leading families also send their runners-up.
        for family, search in searches:
            for count in (3, 2) if family in chosen and _contends(search, leading) else ():
                more = [params for params in search.asked if params in search.ranked()[:count]]
                if total_cost({**chosen, family: more}) <= self.left:
                    chosen[family] = more
                    break
        return chosen

    def _wider(self) -> Grids:
        grids, ranked = Grids(), self.ranked
        for family in ranked:
            full = family.full
            losses = sorted(map(full.scorer.loss, full.candidates))
            budgeted = not family.learner.shares_work and math.isfinite(self.left)
            if (budgeted and losses[:2][-1] <= SelectionLimits.FLAT * losses[0]) or not _contends(
                full, ranked[0].full
            ):
                continue
            asked = (family.first_fold or full).asked
            asked = asked + [params for params in full.asked if params not in asked]
            known = family.grid + [params for params in asked if params not in family.grid]
            further = family.learner.widen(known, full.best.trial.asked, full.train)
            further = [params for params in further if params not in asked]
            if further and total_cost({**grids, family: further}) <= self.left:
                grids[family] = further
                pairs = (pair for params in further for pair in params.items())
                added = tuple(
                    (key, value) for key, value in pairs if all(old.get(key) != value for old in known)
                )
                self.events.append(SearchEvent("widened", family, added=added))
        return grids


def _contends(search: Search, leading: Search) -> bool:
    return search.loss <= SelectionLimits.CONTENDING * leading.loss


def _nearly_separable(leading: Search) -> bool:
    cv = leading.scorer.cv.data
    if not cv.classes:
        return False
    entropy = -np.log(np.bincount(cv.y)[cv.y] / len(cv)).mean()
    return bool(
        cross_entropy(cv.y, leading.best.trial.cv_predictions).mean() < SelectionLimits.SEPARABLE * entropy
    )
