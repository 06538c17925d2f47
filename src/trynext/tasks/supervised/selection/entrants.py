"""The families that enter a selection, and the record of what each has tried."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

from trynext.contracts.errors import InputError
from trynext.contracts.learner import Learner, Params
from trynext.contracts.outcomes import Candidate
from trynext.contracts.rows import Rows
from trynext.contracts.settings import Settings
from trynext.models import search
from trynext.models.families import build, family, suited
from trynext.models.log_target import log_may_help
from trynext.models.search import CostlyLearner, Trial
from trynext.tasks.supervised.outcomes import Finalist
from trynext.tasks.supervised.selection.judge import Judge


@dataclass(frozen=True)
class Contender:
    finalist: Finalist
    trial: Trial
    risk: float

    @classmethod
    def of(cls, judge: Judge, name: str, trial: Trial, train: Rows) -> Self:
        finalist = judge.scored(name, trial, train)
        return cls(finalist, trial, judge.risk(finalist, trial.optimism))


@dataclass
class Round:
    """Candidates fitted on the same rows and scored by the same judge."""

    train: Rows
    judge: Judge
    asked: list[Params] = field(default_factory=list)
    candidates: list[Candidate] = field(default_factory=list)  # one for each of `asked`
    kept: list[Contender] = field(default_factory=list)  # the best so far, once there is one

    def run(self, name: str, learner: Learner, grid: Sequence[Params]) -> float:
        """Tries `grid`, and returns the work that it took."""
        for trial in search.trials(learner, self.train, self.judge.cv, grid):
            contender = Contender.of(self.judge, name, trial, self.train)
            self.asked.append(trial.asked)
            self.candidates.append(contender.finalist.candidate)
            self.kept = [min([*self.kept, contender], key=lambda each: each.risk)]
        return learner.work(self.train, [candidate.params for candidate in self.candidates[-len(grid) :]])

    @property
    def best(self) -> Contender:
        return self.kept[0]

    @property
    def loss(self) -> float:
        return self.best.risk

    def ranked(self) -> list[Params]:
        order = sorted(range(len(self.asked)), key=lambda j: self.judge.loss(self.candidates[j]))
        return [self.asked[j] for j in order]


@dataclass(eq=False)
class Entrant:
    """A family with one scale of the target."""

    name: str
    log: bool  # whether it fits the target's logarithm
    costly: bool
    reserve: bool  # whether it waits for evidence that the logarithm helps
    longshot: bool  # whether it waits for evidence that the classes are nearly separable
    learner: Learner
    grid: list[Params]
    final: Round  # on all training rows
    heat: Round | None = None  # on a sample of them

    @property
    def label(self) -> str:
        return f"{self.name} (log target)" if self.log else self.name

    def work(self, grid: Sequence[Params], rows: int | None = None) -> float:
        return self.learner.work(self.final.train[:rows], grid) if grid else 0.0


def enter(settings: Settings, train: Rows, judge: Judge) -> tuple[list[Entrant], list[str]]:
    """The entrants, and notes on what the rows rule out."""
    task = judge.metric.task
    names = suited(settings, settings.candidates, task)
    if not names:
        simplest = "linear" if task == "regression" else "logistic"
        raise InputError(
            f"model={settings.model} does not do {task}, which is what this target calls for. "
            f"Use a model that does, such as auto, {simplest} or boosted_trees."
        )
    scales = [settings.select.target == "log"]
    if settings.model == settings.select.target == "auto" and log_may_help(train):
        scales.append(True)
    entrants, objections = [], {}
    for name in names:
        for log in scales:
            learner = build(settings, settings.candidates[name], log)
            if objection := learner.objection(train):
                objections[name] = objection
            else:
                bare = family(settings, settings.candidates[name])
                costly = isinstance(bare, CostlyLearner)
                longshot = costly and len(names) > 1 and bare.is_longshot(train)
                grid, final = learner.grid(train), Round(train, judge)
                reserve = costly and log != scales[0]
                entrants.append(Entrant(name, log, costly, reserve, longshot, learner, grid, final))
    if not entrants:
        raise InputError(next(iter(objections.values())))
    notes = [f"Skipped {name}. {objection}" for name, objection in objections.items()]
    notes += [remark for entrant in entrants for remark in entrant.learner.remarks(train)]
    return entrants, list(dict.fromkeys(notes))
