"""Trying remedies. Each is measured by choosing again under its overrides, as a new run would."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any, Literal

from trynext.diagnostics.by_refitting.remedies import RemedyResult, measure_remedies
from trynext.diagnostics.data_checks.association import weak_columns
from trynext.diagnostics.verdict import FitSummary
from trynext.errors import InputError
from trynext.features.formulas.syntax import definition, quoted
from trynext.formatting import counted, listed
from trynext.models.families import BLEND, rebuild
from trynext.models.learner import Candidate, Params, Remedy
from trynext.models.log_target import log_may_help
from trynext.numerics.threads import thread_map
from trynext.selection.scorer import Finalist
from trynext.selection.successive_halving import budget
from trynext.settings import Settings
from trynext.settings.thresholds.selection import Budgets
from trynext.settings.thresholds.verdict import VerdictLimits
from trynext.tasks.supervised.experiment import Experiment, Setup


@dataclass(frozen=True)
class _Tried:
    remedy: Remedy
    finalist: Finalist
    experiment: Experiment | None = None  # None for a runner-up, which a run of its family alone might better


@dataclass(frozen=True)
class RemedyTrials:
    results: list[RemedyResult]
    skipped: list[Remedy]  # for want of budget
    best: Experiment  # of the remedy with the greatest clear gain, or else the one that was given


def _alone(experiment: Experiment, candidate: Candidate) -> dict[str, Any]:
    """The overrides that confine a run to a candidate's family."""
    log = candidate.params.get("target") == "log" and experiment.settings.select.target != "log"
    return {"model": candidate.model, **({"select.target": "log"} if log else {})}


def _switch(experiment: Experiment, candidate: Candidate) -> Remedy:
    overrides = _alone(experiment, candidate)
    blended = experiment.chosen.candidate.model == BLEND
    action = f"Use {candidate.model} alone" if blended else f"Switch to {candidate.model}"
    return Remedy(action + (" on the log of the target" if "select.target" in overrides else ""), overrides)


def _leader(experiment: Experiment) -> Candidate:
    """The chosen model or, for a blend, the best family."""
    return next(each.candidate for each in experiment.selection.finalists if each.candidate.model != BLEND)


def _within_family(experiment: Experiment) -> Iterator[Remedy]:
    settings, train, chosen = experiment.settings, experiment.train, experiment.chosen
    leader = _leader(experiment)
    fixed = _alone(experiment, leader) if settings.model == "auto" else {}
    own = list(rebuild(settings, leader).remedies(leader.params, train))
    if idle := weak_columns(train):
        named = counted(len(idle), "weak column")
        if len(idle) <= 3:
            named = f"the {named.partition(' ')[2]} {listed(idle)}"
        own.append(Remedy(f"Drop {named}", experiment.dropping(idle)))
    alone = f" ({leader.model} alone)" if chosen.candidate.model == BLEND else ""
    yield from (replace(each, action=each.action + alone, overrides=fixed | each.overrides) for each in own)
    if settings.select.target == "log":
        yield Remedy("Fit the target itself, not its logarithm", {"select.target": "raw"})
    elif log_may_help(train) and not settings.model == settings.select.target == "auto":
        yield Remedy("Fit the logarithm of the target", {"select.target": "log"})
    if len(train.schema.classes) == 2:
        if experiment.metric.best_threshold == "f1" and not isinstance(settings.select.threshold, str):
            yield Remedy("Move the threshold to the best F1", {"select.threshold": "f1"})
        if experiment.metric.best_threshold == "even" and chosen.threshold != 0.5:
            yield Remedy("Move the threshold to 0.5", {"select.threshold": 0.5})


def entity_remedies(experiment: Experiment, entity: Sequence[str]) -> Iterator[Remedy]:
    """Gives the model what a naive forecast knows: who each row's entity is, and its past targets."""
    features, target = experiment.settings.features, str(experiment.settings.data.target)
    who, keys = " and ".join(entity), ", ".join(map(quoted, entity))
    if not entity or len(experiment.train.data.classes) > 2:
        return
    past = (
        definition(f"{rule} {target} of {who}", f"{rule}({quoted(target)} by {keys})")
        for rule in ("mean", "last")
    )
    if new := [each for each in past if each not in features.add]:
        action = f"Add each {who}'s mean and last {target} as features"
        yield Remedy(action, {"features.add": [*features.add, *new]})


def _runners_up(experiment: Experiment, among: Experiment) -> list[_Tried]:
    others = [each for each in among.selection.finalists if each.candidate.model != BLEND]
    return [
        _Tried(_switch(experiment, f.candidate), f)
        for f in others
        if f.candidate.model != experiment.chosen.candidate.model
    ]


def _run(setup: Setup, remedy: Remedy) -> _Tried | None:
    """None where the fit diverges."""
    with suppress(InputError):
        ran = setup.run()
        return _Tried(remedy, ran.chosen, ran)
    return None


def _went_the_other_way(before: Params, tried: _Tried) -> bool:
    """Whether a grid that lay to one side of the chosen value was widened, and won on the other side.

    Its gain then belongs to the opposite remedy: "regularise less" must not win by regularising more.
    """
    after = tried.finalist.candidate.params
    for key, grid in tried.remedy.overrides.items():
        name = key.rpartition(".")[2].removesuffix("s")  # select.lambdas holds values of lambda
        if name in before and name in after and isinstance(grid, list | tuple) and grid:
            was, now = before[name], after[name]
            if max(grid) < was <= now or now <= was < min(grid):
                return True
    return False


def _other_families(experiment: Experiment) -> list[_Tried]:
    """Every family at once, as `model=auto` tries them; then the best by itself, if it is likely to help."""
    settings = experiment.settings
    everything = experiment if settings.model == "auto" else experiment.changed({"model": "auto"}).run()
    tried = _runners_up(experiment, everything)
    tried.sort(key=lambda each: experiment.metric.loss(each.finalist.candidate.cv))
    if tried:
        lead = experiment.scorer.lead(tried[0].finalist, experiment.chosen)
        alone = experiment.changed(tried[0].remedy.overrides)
        least = (
            VerdictLimits.ADVISED
            * settings.diagnose.tolerance
            * experiment.metric.loss(experiment.chosen.candidate.cv)
        )
        allowed = settings.diagnose.effort * Budgets.RUNNER_UP * budget(settings, experiment.train)
        if lead.value > max(least, -lead.low) and alone.cost() <= allowed:
            tried[0] = _run(alone, tried[0].remedy) or tried[0]
    known = [experiment.chosen.candidate, *(each.finalist.candidate for each in tried if each.experiment)]
    if everything.chosen.candidate not in known:
        tried.append(
            _Tried(Remedy("Let trynext choose the model", {"model": "auto"}), everything.chosen, everything)
        )
    return tried


def _priced(experiment: Experiment, remedies: Iterable[Remedy]) -> list[tuple[float, Setup, Remedy]]:
    """The cheapest first."""
    priced = []
    for remedy in remedies:
        with suppress(InputError):  # a remedy that these rows rule out does not apply
            setup = experiment.changed(remedy.overrides)
            priced.append((setup.cost(), setup, remedy))
    return sorted(priced, key=lambda each: each[0])


def _allowed(experiment: Experiment) -> float:
    """The work for remedies within the chosen family."""
    settings = experiment.settings
    allowed = settings.effort_options.remedies * (
        Budgets.REMEDIES + Budgets.REMEDIES_PER_ROW * len(experiment.train)
    )
    if settings.model != "auto":
        allowed += Budgets.UNSPENT_SEARCH * budget(settings, experiment.train)
    return settings.diagnose.effort * allowed


def _cures(remedy: Remedy) -> Literal["bias", "variance"] | None:
    """Fewer columns cannot mend underfitting, nor can more mend overfitting."""
    return (
        "variance"
        if "data.drop" in remedy.overrides
        else "bias"
        if "features.add" in remedy.overrides
        else None
    )


def try_remedies(experiment: Experiment, pressing: Iterable[Remedy] = ()) -> RemedyTrials:
    """The `pressing` ones are tried whatever they cost."""
    if experiment.is_exact:
        return RemedyTrials([], [], experiment)
    priced, allowed = _priced(experiment, _within_family(experiment)), _allowed(experiment)
    count = sum(spent <= allowed for spent in accumulate(cost for cost, *_ in priced))
    queue = [*_priced(experiment, pressing), *priced[:count][::-1]]

    def run(index: int) -> _Tried | None:
        _, setup, remedy = queue[index]
        experiment.progress(remedy.action, index / (len(queue) + 1))
        return _run(setup, remedy)

    params = _leader(experiment).params
    within = [
        each for each in thread_map(run, range(len(queue))) if each and not _went_the_other_way(params, each)
    ]
    experiment.progress("Other models", len(queue) / (len(queue) + 1))
    tried = [*_other_families(experiment), *within]
    results = measure_remedies(
        experiment.scorer, experiment.chosen, ((each.remedy, each.finalist) for each in tried)
    )
    pairs = list(zip(results, tried, strict=True))
    clear = [
        (result.gain.value, each.experiment)
        for result, each in pairs
        if result.gain.low > 0 and each.experiment
    ]
    return RemedyTrials(
        [
            replace(result, advised=each.experiment is not None, cures=_cures(each.remedy))
            for result, each in pairs
        ],
        [remedy for *_, remedy in priced[count:]],
        max(clear, key=lambda pair: pair[0], default=(0.0, experiment))[1],
    )


def without_needless(settings: Settings, fit: FitSummary) -> Iterator[RemedyResult]:
    """The remedies, with none advised of which a part gains as much without the rest."""

    def changes(overrides: dict[str, Any]) -> set[str]:
        changed = {key for key, value in overrides.items() if settings.changed({key: value}) != settings}
        # Choosing among all models is more than naming one.
        return changed | ({"select.target", "select.blend"} if overrides.get("model") == "auto" else set())

    keys = [changes(each.remedy.overrides) for each in fit.remedies]
    for whole, own in zip(fit.remedies, keys, strict=True):
        needless = any(
            part.advised
            and theirs < own
            and part.gain.value >= whole.gain.value - VerdictLimits.ADVISED * fit.margin
            and fit.helps(part.gain) >= fit.helps(whole.gain)
            for part, theirs in zip(fit.remedies, keys, strict=True)
        )
        yield replace(whole, advised=whole.advised and not needless)
