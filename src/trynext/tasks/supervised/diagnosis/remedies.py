"""Trying remedies. Each is measured by choosing again under its overrides, as a new run would."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from typing import Any

from trynext.contracts.errors import InputError
from trynext.contracts.learner import Remedy
from trynext.contracts.outcomes import Candidate
from trynext.contracts.settings import Settings
from trynext.contracts.wording import counted, listed
from trynext.diagnostics.association import idle_columns
from trynext.models.families import BLEND, rebuild
from trynext.models.log_target import log_may_help
from trynext.numerics.threads import side_by_side
from trynext.tasks.supervised.diagnosis.case import Case
from trynext.tasks.supervised.outcomes import Finalist
from trynext.tasks.supervised.selection import race

# The budget for remedies within the chosen family, in the units of `Learner.work`.
FIXED_WORK, WORK_PER_ROW = 0.5, 1.5e-5


@dataclass(frozen=True)
class Tried:
    remedy: Remedy
    finalist: Finalist
    case: Case | None = None  # None for a runner-up, which a run of its family alone might better

    @property
    def phrase(self) -> str:
        """Its action, for the middle of a sentence."""
        return self.remedy.action[0].lower() + self.remedy.action[1:]

    def changes(self, settings: Settings) -> set[str]:
        """The keys that it sets to something new. Choosing among all models is more than naming one."""
        overrides = self.remedy.overrides
        changed = {key for key, value in overrides.items() if settings.changed({key: value}) != settings}
        return changed | ({"select.target", "select.blend"} if overrides.get("model") == "auto" else set())


@dataclass(frozen=True)
class Trials:
    tried: list[Tried]
    skipped: list[Remedy]  # for want of budget


def family_name(candidate: Candidate) -> str:
    if candidate.model != BLEND:
        return candidate.model
    *first, last = dict.fromkeys(member["model"] for member in candidate.params["members"])
    return f"a blend of {', '.join(first)} and {last}" if first else f"a blend of {last} models"


def _alone(case: Case, candidate: Candidate) -> dict[str, Any]:
    """The overrides that confine a run to a candidate's family."""
    log = candidate.params.get("target") == "log" and case.settings.select.target != "log"
    return {"model": candidate.model, **({"select.target": "log"} if log else {})}


def _switch(case: Case, candidate: Candidate) -> Remedy:
    overrides = _alone(case, candidate)
    blended = case.chosen.candidate.model == BLEND
    action = f"Use {candidate.model} alone" if blended else f"Switch to {candidate.model}"
    return Remedy(action + (" on the log of the target" if "select.target" in overrides else ""), overrides)


def _within_family(case: Case) -> Iterator[Remedy]:
    settings, train, chosen = case.settings, case.train, case.chosen
    leader = next(each.candidate for each in case.selection.finalists if each.candidate.model != BLEND)
    fixed = _alone(case, leader) if settings.model == "auto" else {}
    own = list(rebuild(settings, leader).remedies(leader.params, train))
    if idle := idle_columns(train):
        named = counted(len(idle), "weak column")
        if len(idle) <= 3:
            named = f"the {named.partition(' ')[2]} {listed(idle)}"
        own.append(Remedy(f"Drop {named}", case.dropping(idle)))
    alone = f" ({leader.model} alone)" if chosen.candidate.model == BLEND else ""
    yield from (replace(each, action=each.action + alone, overrides=fixed | each.overrides) for each in own)
    if settings.select.target == "log":
        yield Remedy("Fit the target itself, not its logarithm", {"select.target": "raw"})
    elif log_may_help(train) and not settings.model == settings.select.target == "auto":
        yield Remedy("Fit the logarithm of the target", {"select.target": "log"})
    if len(train.layout.classes) == 2:
        if case.metric.name == "f1" and not isinstance(settings.select.threshold, str):
            yield Remedy("Move the threshold to the best F1", {"select.threshold": "f1"})
        if case.metric.name == "error" and chosen.threshold != 0.5:
            yield Remedy("Move the threshold to 0.5", {"select.threshold": 0.5})


def _runners_up(case: Case, among: Case) -> list[Tried]:
    others = [each for each in among.selection.finalists if each.candidate.model != BLEND]
    return [
        Tried(_switch(case, f.candidate), f)
        for f in others
        if f.candidate.model != case.chosen.candidate.model
    ]


def _run(case: Case, remedy: Remedy) -> Tried | None:
    """None where the fit diverges."""
    with suppress(InputError):
        changed = case.under(remedy.overrides)
        return Tried(remedy, changed.chosen, changed)
    return None


def _other_families(case: Case) -> list[Tried]:
    """Every family at once, as `model=auto` tries them; then the best by itself, if it may be ahead."""
    everything = case if case.settings.model == "auto" else case.under({"model": "auto"})
    tried = _runners_up(case, everything)
    tried.sort(key=lambda each: case.metric.loss(each.finalist.candidate.cv))
    if tried:
        lead = case.metric.gain(case.score(tried[0].finalist), case.score(case.chosen), case.cv.unit)
        affordable = lead.value + lead.low > 0 and (
            case.work_under(tried[0].remedy.overrides) <= case.settings.diagnose.effort * 2 * _racing(case)
        )
        if affordable:
            tried[0] = _run(case, tried[0].remedy) or tried[0]
    known = [case.chosen.candidate, *(each.finalist.candidate for each in tried if each.case)]
    if everything.chosen.candidate not in known:
        remedy = Remedy("Let trynext choose the model", {"model": "auto"})
        tried.append(Tried(remedy, everything.chosen, everything))
    return tried


def _racing(case: Case) -> float:
    return race.budget(case.settings, case.train)


def try_remedies(case: Case) -> Trials:
    if case.is_exact:
        return Trials([], [])
    budget = FIXED_WORK + WORK_PER_ROW * len(case.train)
    if case.settings.model != "auto":  # that saved the selection its budget, and has the most to gain
        budget += _racing(case) * 2 / 3
    priced = []
    for remedy in _within_family(case):
        with suppress(InputError):  # a remedy that these rows rule out does not apply
            priced.append((case.work_under(remedy.overrides), remedy))
    priced.sort(key=lambda pair: pair[0])
    spent = accumulate(work for work, _ in priced)
    count = sum(work <= case.settings.diagnose.effort * budget for work in spent)
    remedies = [remedy for _, remedy in priced]
    within = side_by_side(partial(_run, case), remedies[:count][::-1])
    return Trials([*_other_families(case), *filter(None, within)], remedies[count:])
