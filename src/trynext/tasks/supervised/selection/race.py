"""Spending a budget of work on the candidates that deserve it.

If every family's candidates cannot be fitted on all rows, they first meet on a sample. Hopeless families
stop there, and the rest go on in order of merit while the budget lasts.
"""

from dataclasses import dataclass, field

from trynext.contracts.learner import Params
from trynext.contracts.rows import Rows
from trynext.contracts.settings import Settings
from trynext.models import search
from trynext.numerics.threads import side_by_side
from trynext.tasks.supervised.selection.entrants import Entrant, Round

Plan = dict[Entrant, list[Params]]

HEAT_SHARE = 0.25  # of the budget
FEWEST_HEAT_ROWS = 400
HEAT_CV_ROWS = 3000
# A family is hopeless if, on the sample, its loss is clearly more than this many times the leader's.
HOPELESS = 1.25
MOST_WIDENINGS = 3
# A grid is flat where its values' losses are within this share of each other.
FLAT = 1e-3


def budget(settings: Settings, train: Rows) -> float:
    """The work that model=auto may do, in the units of `Learner.work`."""
    outputs = max(len(train.layout.classes) - 1, 1)
    return settings.select.effort * (1.3 + 1.5e-4 * len(train) * outputs**0.5)


def work_of(plan: Plan, rows: int | None = None) -> float:
    return sum(entrant.work(grid, rows) for entrant, grid in plan.items())


@dataclass
class Race:
    entrants: list[Entrant]
    left: float  # work
    notes: list[str] = field(default_factory=list)

    def run(self, widen: bool) -> None:
        plan = {entrant: entrant.grid for entrant in self.entrants}
        if work_of(plan) > self.left:
            plan = {
                entrant: search.scouts(entrant.learner, grid, entrant.final.train)
                for entrant, grid in plan.items()
            }
        if work_of(plan) > self.left:
            plan = self._after_heats(plan)
        self._fit(plan)
        for _ in range(MOST_WIDENINGS if widen else 0):
            self._fit(self._wider())

    def _fit(self, plan: Plan) -> None:
        self.left -= work_of(plan)
        longest_first = sorted(plan, key=lambda entrant: -entrant.work(plan[entrant]))
        side_by_side(lambda e: e.final.run(e.name, e.learner, plan[e]), longest_first)

    def _after_heats(self, plan: Plan) -> Plan:
        final = self.entrants[0].final
        rows = len(final.train) // 2
        while rows > FEWEST_HEAT_ROWS and work_of(plan, rows) > HEAT_SHARE * self.left:
            rows = max(int(0.8 * rows), FEWEST_HEAT_ROWS)
        sample, judge = final.train[: final.train.boundary(rows)], final.judge.on_at_most(HEAT_CV_ROWS)
        self.left -= work_of(plan, rows)

        def heat(entrant: Entrant) -> tuple[Entrant, Round]:
            entrant.heat = Round(sample, judge)
            entrant.heat.run(entrant.name, entrant.learner, plan[entrant])
            return entrant, entrant.heat

        heats = sorted(side_by_side(heat, self.entrants), key=lambda pair: pair[1].loss)
        leader, chosen = heats[0], Plan()
        hopeful = [(entrant, ran) for entrant, ran in heats if not self._hopeless(entrant, ran, *leader)]
        for entrant, ran in hopeful:
            best = ran.ranked()[:1]
            if not chosen or work_of({**chosen, entrant: best}) <= self.left:
                chosen[entrant] = best
            else:
                self.notes.append(
                    f"Tried {entrant.label} on {len(sample):,} rows only, where it was behind "
                    f"{leader[0].label}: all rows would cost more than the budget had left. "
                    "Raise select.effort to include it."
                )
        for entrant, ran in hopeful:
            for count in range(len(ran.asked), 1, -1) if entrant in chosen else ():
                more = [params for params in ran.asked if params in ran.ranked()[:count]]
                if work_of({**chosen, entrant: more}) <= self.left:
                    chosen[entrant] = more
                    break
        return chosen

    def _hopeless(self, entrant: Entrant, heat: Round, leader: Entrant, leading: Round) -> bool:
        best, ahead = heat.best[0].finalist, leading.best[0].finalist
        if heat.loss <= HOPELESS * leading.loss or heat.judge.lead(ahead, best).low <= 0:
            return False
        self.notes.append(
            f"Dropped {entrant.label} after {len(heat.train):,} rows: its CV {heat.judge.metric.label} "
            f"was {best.candidate.cv:.4g}, against {ahead.candidate.cv:.4g} for {leader.label}."
        )
        return True

    def _wider(self) -> Plan:
        plan = Plan()
        ran = sorted((e for e in self.entrants if e.final.best), key=lambda entrant: entrant.final.loss)
        for entrant in ran:
            final = entrant.final
            losses = sorted(map(final.judge.loss, final.candidates))
            if final.loss > HOPELESS * ran[0].final.loss or losses[:2][-1] <= (1 + FLAT) * final.loss:
                continue
            known = entrant.grid + [params for params in final.asked if params not in entrant.grid]
            further = entrant.learner.widen(known, final.best[0].trial.asked, final.train)
            further = [params for params in further if params not in final.asked]
            if further and work_of({**plan, entrant: further}) <= self.left:
                plan[entrant] = further
                self.notes.append(
                    f"The best of {entrant.label} lay at the edge of its grid, so the grid was widened to "
                    f"{_novelties(known, further)}."
                )
        return plan


def _novelties(known: list[Params], further: list[Params]) -> str:
    """The values in `further` that `known` lacks, such as "lambda 3000"."""
    new = [
        f"{key} {value}".removesuffix(".0")
        for params in further
        for key, value in params.items()
        if all(old.get(key) != value for old in known)
    ]
    return ", ".join(dict.fromkeys(new)) or "new combinations"
