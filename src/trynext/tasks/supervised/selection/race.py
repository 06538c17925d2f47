"""Spending a budget of work on the candidates that deserve it.

Families that cost no more than their share are fitted on all rows at once. The others first meet the leader
on a sample: the hopeless stop there, and the rest send on their best while the budget lasts. What is left
goes to families that waited for evidence, and to grids whose best value lies at an edge.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from trynext.contracts.learner import Params
from trynext.contracts.numerals import number
from trynext.contracts.rows import Rows
from trynext.contracts.settings import Settings
from trynext.models import search
from trynext.models.log_target import MARK
from trynext.numerics.scores import cross_entropy
from trynext.numerics.threads import side_by_side
from trynext.tasks.supervised.selection.entrants import Entrant, Round

Plan = dict[Entrant, list[Params]]

HEAT_SHARE = 0.15  # of the budget that is left
FEWEST_HEAT_ROWS, HEAT_CV_ROWS = 400, 3000
FEWEST_WORK = 1.0  # a trial on the fewest rows is allowed this much, whatever the budget has left
MOST_WIDENINGS = 3
# A family is worth more work while its loss is within this factor of the leader's.
CONTENDING = 1.03
# Within a budget, a costly grid is not widened where its two best losses are within this factor.
FLAT = 1.03
# Classes are nearly separable if a model leaves less than this share of their entropy.
SEPARABLE = 0.2
# The family that leads on the sample may overdraw the budget by this factor.
OVERDRAFT = 2


def budget(settings: Settings, train: Rows) -> float:
    """The work that model=auto may do, in the units of `Learner.work`."""
    outputs = max(len(train.layout.classes) - 1, 1)
    width = max((train.numbers.shape[1] + train.codes.shape[1]) / 100, 1)
    return settings.select.effort * (1.2 + 1e-4 * len(train) * width * outputs**0.5)


def work_of(plan: Plan, rows: int | None = None) -> float:
    return sum(entrant.work(grid, rows) for entrant, grid in plan.items())


def first_plan(entrants: list[Entrant], work: float) -> Plan:
    """Whole grids where work is no object, and otherwise each family's scouts."""
    if math.isinf(work):
        return {entrant: entrant.grid for entrant in entrants}
    plan = {
        entrant: search.scouts(entrant.learner, entrant.grid, entrant.final.train) for entrant in entrants
    }
    return {entrant: grid for entrant, grid in plan.items() if grid}


@dataclass
class Race:
    entrants: list[Entrant]
    left: float  # work
    notes: list[str] = field(default_factory=list)

    def run(self, widen: bool) -> None:
        plan = first_plan(self.entrants, self.left)
        reserves = {entrant: plan.pop(entrant) for entrant in list(plan) if entrant.reserve}
        longshots = {entrant: plan.pop(entrant) for entrant in list(plan) if entrant.longshot}
        waiting = self._fit_the_cheap(plan)
        waiting |= self._fit_the_cheap(self._promising(longshots))
        if waiting := self._worth_a_heat(waiting):
            self._fit(self._qualified(waiting))
        self._fit(self._called_up(reserves))
        for _ in range(MOST_WIDENINGS if widen else 0):
            self._fit(self._wider())

    @property
    def _standings(self) -> list[Entrant]:
        return sorted((e for e in self.entrants if e.final.kept), key=lambda entrant: entrant.final.loss)

    def _fit_the_cheap(self, plan: Plan) -> Plan:
        """Returns the rest."""
        direct, waiting = Plan(), sorted(plan, key=lambda entrant: entrant.work(plan[entrant]))
        while waiting and waiting[0].work(plan[waiting[0]]) <= (self.left - work_of(direct)) / len(waiting):
            entrant = waiting.pop(0)
            direct[entrant] = plan[entrant]
        self._fit(direct)
        return {entrant: plan[entrant] for entrant in waiting}

    def _worth_a_heat(self, plan: Plan) -> Plan:
        allowed = max(self.left, FEWEST_WORK) if self._standings else math.inf
        too_costly = [entrant for entrant in plan if entrant.work(plan[entrant], FEWEST_HEAT_ROWS) > allowed]
        self.notes += [
            f"Skipped {entrant.label}: on this table even a trial on {FEWEST_HEAT_ROWS} rows would cost more "
            f"than the budget had left. Raise select.effort, or set model={entrant.name}."
            for entrant in too_costly
        ]
        return {entrant: grid for entrant, grid in plan.items() if entrant not in too_costly}

    def _fit(self, plan: Plan) -> None:
        longest_first = sorted(plan, key=lambda entrant: -entrant.work(plan[entrant]))
        self.left -= sum(side_by_side(lambda e: e.final.run(e.name, e.learner, plan[e]), longest_first))

    def _promising(self, longshots: Plan) -> Plan:
        if not self._standings or _nearly_separable(self._standings[0].final):
            return longshots
        self.notes += [
            f"Skipped {entrant.name}. On {len(entrant.final.train):,} training rows it seldom adds to the "
            f"other families unless the classes are nearly separable. Set model={entrant.name} to try it."
            for entrant in longshots
        ]
        return {}

    def _called_up(self, reserves: Plan) -> Plan:
        """Costly families try the log target if it served a cheap one better, and they are in contention."""
        standings = self._standings
        cheap = [entrant for entrant in standings if entrant.name not in {e.name for e in reserves}]
        if not cheap or not cheap[0].log:
            return {}
        contending = {e.name: e for e in standings if e.final.loss <= CONTENDING * standings[0].final.loss}
        plan = Plan()
        for entrant in reserves:
            if entrant.name in contending:
                best = [contending[entrant.name].final.best.trial.asked | MARK]
                plan |= {entrant: best} if work_of({**plan, entrant: best}) <= self.left else {}
        return plan

    def _heats(self, plan: Plan) -> list[tuple[Entrant, Round]]:
        """`plan` and the leader so far, on one sample of the rows. Best first."""
        final = self.entrants[0].final
        plan = plan | {leader: [leader.final.best.trial.asked] for leader in self._standings[:1]}
        rows = max(len(final.train) // 4, min(FEWEST_HEAT_ROWS, len(final.train)))
        while rows > FEWEST_HEAT_ROWS and work_of(plan, rows) > HEAT_SHARE * self.left:
            rows = max(int(0.8 * rows), FEWEST_HEAT_ROWS)
        sample, judge = final.train[: final.train.boundary(rows)], final.judge.on_at_most(HEAT_CV_ROWS)
        heats = {entrant: Round(sample, judge) for entrant in plan}
        self.left -= sum(side_by_side(lambda e: heats[e].run(e.name, e.learner, plan[e]), list(plan)))
        for entrant, heat in heats.items():
            entrant.heat = heat
        return sorted(heats.items(), key=lambda pair: pair[1].loss)

    def _qualified(self, plan: Plan) -> Plan:
        heats, chosen = self._heats(plan), Plan()
        for entrant, heat in heats:
            if entrant not in plan or self._hopeless(entrant, heat, *heats[0]):
                continue
            best = heat.ranked()[:1]
            allowed = self.left * (OVERDRAFT if entrant is heats[0][0] else 1)
            if work_of({**chosen, entrant: best}) <= allowed or not (chosen or self._standings):
                chosen[entrant] = best
            else:
                place = "led" if entrant is heats[0][0] else f"was behind {heats[0][0].label}"
                self.notes.append(
                    f"Tried {entrant.label} on {len(heat.train):,} rows only. It {place} there, and all rows "
                    "would cost more than the budget had left. Raise select.effort to include it."
                )
        # A sample favours simple settings, so the leading families also send their runners-up.
        for entrant, heat in heats:
            for count in (3, 2) if entrant in chosen and heat.loss <= CONTENDING * heats[0][1].loss else ():
                more = [params for params in heat.asked if params in heat.ranked()[:count]]
                if work_of({**chosen, entrant: more}) <= self.left:
                    chosen[entrant] = more
                    break
        return chosen

    def _hopeless(self, entrant: Entrant, heat: Round, leader: Entrant, leading: Round) -> bool:
        best, ahead = heat.best.finalist, leading.best.finalist
        if (
            heat.loss <= search.catch_up(entrant.learner) * leading.loss
            or heat.judge.lead(ahead, best).low <= 0
        ):
            return False
        self.notes.append(
            f"Dropped {entrant.label} after {len(heat.train):,} rows: its CV {heat.judge.metric.label} "
            f"was {number(best.candidate.cv)}, against {number(ahead.candidate.cv)} for {leader.label}."
        )
        return True

    def _wider(self) -> Plan:
        plan, standings = Plan(), self._standings
        for entrant in standings:
            final = entrant.final
            losses = sorted(map(final.judge.loss, final.candidates))
            flat = entrant.costly and math.isfinite(self.left) and losses[:2][-1] <= FLAT * losses[0]
            if flat or final.loss > CONTENDING * standings[0].final.loss:
                continue
            known = entrant.grid + [params for params in final.asked if params not in entrant.grid]
            further = entrant.learner.widen(known, final.best.trial.asked, final.train)
            further = [params for params in further if params not in final.asked]
            if further and work_of({**plan, entrant: further}) <= self.left:
                plan[entrant] = further
                self.notes.append(
                    f"The best of {entrant.label} lay at the edge of its grid, so the grid was widened to "
                    f"{_novelties(known, further)}."
                )
        return plan


def _nearly_separable(leading: Round) -> bool:
    cv = leading.judge.cv
    if not cv.layout.classes:
        return False
    entropy = -np.log(np.bincount(cv.y)[cv.y] / len(cv)).mean()
    return bool(cross_entropy(cv.y, leading.best.trial.cv_predictions).mean() < SEPARABLE * entropy)


def _novelties(known: list[Params], further: list[Params]) -> str:
    """The values in `further` that `known` lacks, such as "lambda 3000"."""
    new = [
        f"{key} {value}".removesuffix(".0")
        for params in further
        for key, value in params.items()
        if all(old.get(key) != value for old in known)
    ]
    return ", ".join(dict.fromkeys(new)) or "new combinations"
