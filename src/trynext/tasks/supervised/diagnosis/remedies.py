"""Trying remedies. Each is measured by choosing again under its overrides, as a new run would."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from trynext.contracts.errors import InputError
from trynext.contracts.learner import Remedy
from trynext.contracts.outcomes import Candidate
from trynext.contracts.wording import counted, listed
from trynext.diagnostics.association import idle_columns
from trynext.models.families import BLEND, rebuild
from trynext.models.log_target import log_may_help
from trynext.tasks.supervised.diagnosis.case import Case
from trynext.tasks.supervised.outcomes import Finalist
from trynext.tasks.supervised.selection import race


@dataclass(frozen=True)
class Tried:
    remedy: Remedy
    finalist: Finalist
    case: Case | None = None  # None for a runner-up, which a run of its family alone might better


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
    blended = case.chosen.candidate.model == BLEND
    return Remedy(
        f"Use {candidate.model} alone" if blended else f"Switch to {candidate.model}", _alone(case, candidate)
    )


def _within_family(case: Case) -> Iterator[Remedy]:
    settings, train, chosen = case.settings, case.train, case.chosen
    leader = next(each.candidate for each in case.selection.finalists if each.candidate.model != BLEND)
    fixed = _alone(case, leader) if settings.model == "auto" else {}
    for remedy in rebuild(settings, leader).remedies(leader.params, train):
        yield Remedy(remedy.action + (f" ({leader.model})" if fixed else ""), fixed | remedy.overrides)
    if idle := idle_columns(train):
        named = listed(idle) if len(idle) <= 3 else counted(len(idle), "column")
        yield Remedy(f"Drop {named}, with no clear link to the target", fixed | case.dropping(idle))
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


def _other_families(case: Case, budget: float) -> list[Tried]:
    """Every family at once, as `model=auto` tries them; then the best by itself, if it is ahead."""
    everything = case.under({"model": "auto"})
    tried, winner = _runners_up(case, everything), everything.chosen.candidate
    if tried and case.metric.loss(tried[0].finalist.candidate.cv) < case.metric.loss(
        case.chosen.candidate.cv
    ):
        remedy = tried[0].remedy
        if case.work_under(remedy.overrides) <= budget:
            alone = case.under(remedy.overrides)
            tried[0] = Tried(remedy, alone.chosen, alone)
    if all(winner != each.candidate for each in (case.chosen, *(t.finalist for t in tried if t.case))):
        action = f"Let the model be chosen for you, which gives {family_name(winner)}"
        tried.append(Tried(Remedy(action, {"model": "auto"}), everything.chosen, everything))
    return tried


def try_remedies(case: Case) -> Trials:
    settings = case.settings
    budget = settings.diagnose.effort * (0.8 + 3e-5 * len(case.train))
    if settings.model == "auto":
        tried = _runners_up(case, case)
    else:
        # Naming a model saved the selection its budget, and such a model has the most to gain.
        budget += settings.diagnose.effort * race.budget(settings, case.train) / 2
        tried = _other_families(case, budget)
    priced, skipped = [], []
    for remedy in _within_family(case):
        with suppress(InputError):  # a remedy that these rows rule out does not apply
            priced.append((case.work_under(remedy.overrides), remedy))
    for work, remedy in sorted(priced, key=lambda pair: pair[0]):
        if work > budget:
            skipped.append(remedy)
            continue
        budget -= work
        with suppress(InputError):  # nor does one under which the fit diverges
            changed = case.under(remedy.overrides)
            tried.append(Tried(remedy, changed.chosen, changed))
    return Trials(tried, skipped)
