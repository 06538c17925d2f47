"""Next steps: remedies that were measured, then what only the user can do."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from trynext.diagnostics.by_refitting.remedies import RemedyResult
from trynext.evaluation.scores import Estimate
from trynext.features.encoder import columns_of
from trynext.formatting import counted, listed
from trynext.models.families import rebuild
from trynext.report.advice import best_first, change_in_words, changes_in_words, remedy_advice, why_not
from trynext.report.wording import family_name
from trynext.settings.overrides import as_overrides
from trynext.tasks.outcomes import Advice, Finding
from trynext.tasks.supervised.assessment import Assessment
from trynext.tasks.supervised.experiment import Experiment
from trynext.tasks.supervised.slice_causes import ExplainedSlice
from trynext.tasks.tabular.outcomes import TableSplit

# For each kind of finding: the key that answers it, and the use of the model that needs it.
SPLITS = {"time_order": ("split.time", "later rows"), "groups": ("split.group", "new values of it")}


def _measured(experiment: Experiment, tried: RemedyResult, remark: str = "") -> Advice:
    metrics, after = (
        (experiment.metric, experiment.plain_metric),
        experiment.scorer.evaluation(tried.finalist),
    )
    detail = f"On CV rows, {changes_in_words(experiment.evaluation, after, metrics)}."
    if tried.remedy.overrides.get("model") == "auto":
        detail = f"It chooses {family_name(tried.finalist.candidate)}. {detail}"
    return remedy_advice(tried, f"{detail} {remark}".strip())


def remedies(assessment: Assessment) -> tuple[list[Advice], list[Advice]]:
    """Those to advise and those that do not clearly help, each best first."""
    experiment, fit, hopeful = assessment.experiment, assessment.fit, assessment.verdict.faults.unproven
    advised = [_measured(experiment, each) for each in assessment.advised]
    if hopeful is not None:
        step = _measured(experiment, fit.remedies[hopeful], "That may be luck.")
        advised.append(replace(step, action=f"{step.action} (likely to help, but unproven)"))
    failed = [
        _measured(experiment, each, why_not(each.gain) if fit.enough_rows else "")
        for index, each in enumerate(fit.remedies)
        if index != hopeful and math.isfinite(each.gain.high) and not fit.helps(each.gain)
    ]
    return advised, best_first(failed)


def in_order(steps: Iterable[Advice]) -> list[Advice]:
    """What can be run comes before what must be collected; then what is proven, and the largest gain."""
    return sorted(steps, key=lambda step: (not step.overrides, (step.low or 0) <= 0, -(step.gain or 0)))


def without_leak(experiment: Experiment, leak: Finding) -> Iterator[Advice]:
    if len(leak.columns) < len(columns_of(experiment.train.schema)):
        yield Advice(
            f"Drop {listed(leak.columns, 3)}, unless known at the time of prediction",
            overrides=as_overrides(experiment.dropping(list(leak.columns))),
            detail="The score will get worse, but will be one that new rows can match. Do this first.",
        )


def fairer_splits(findings: Sequence[Finding]) -> Iterator[Advice]:
    for finding in findings:
        if finding.kind in SPLITS and finding.columns:
            (column,), (key, use) = finding.columns, SPLITS[finding.kind]
            yield Advice(
                f"Split by {column!r}, if the model will meet {use}",
                overrides=as_overrides({key: column}),
                detail="The present split flatters such a model. Expect a worse score, and a truer one.",
            )


def _in_plain_terms(assessment: Assessment, gain: float) -> str:
    """A forecast gain in the metric and, going by how the two have moved together, in the plain one."""
    experiment, curve, plain_curve = (
        assessment.experiment,
        assessment.curves.curve,
        assessment.curves.plain_curve,
    )
    metric, plain = experiment.metric, experiment.plain_metric
    gains = {metric: gain}
    start = curve.nearest(1 / 8)
    if plain is not metric and np.ptp(curve.cv[start:]) > 0:
        slope = np.polyfit(curve.cv[start:], plain_curve.cv[start:], 1)[0]
        # The plain metric seldom improves by a greater share than the one that is trained for.
        most = plain.loss(experiment.evaluation.score(plain).value) / assessment.fit.cv.value
        gains[plain] = float(np.clip(slope, 0, most)) * gain
    changes = []
    for each, expected in gains.items():
        now = experiment.evaluation.score(each).value
        changes.append(
            change_in_words(each, now, each.loss(max(each.loss(now) - expected, 0.0)), "should go")
        )
    return ", and ".join(changes)


def _with_forecast(step: Advice, gain: Estimate) -> Advice:
    """An unsure forecast carries no gain, so that it never outranks a remedy that was shown to help."""
    if gain.low > 0:
        return replace(step, gain=gain.value, low=gain.low, high=gain.high)
    return replace(step, detail=f"{step.detail} That forecast is rough, and a new run may show no gain.")


def _collect(assessment: Assessment, by_time: bool) -> Iterator[Advice]:
    experiment, extrapolation = assessment.experiment, assessment.extrapolation
    if not assessment.wants_rows:
        split, groups = experiment.settings.split, len(np.unique(experiment.cv.group))
        if assessment.verdict.doubt == "one_class":
            detail = "The others appear only in later rows. Raise the first of split.fractions."
            yield Advice("Train on a period that holds every class", detail=detail)
        elif assessment.verdict.doubt == "few_rows" and split.group and 2 * groups < len(experiment.cv):
            detail = f"The CV rows fall in only {counted(groups, 'group')}, and a score needs more."
            both = "Set only one of split.group and split.time"
            yield Advice(
                both if split.time else "Collect more groups, or split by smaller ones", detail=detail
            )
        elif assessment.verdict.doubt not in (None, "baseline"):
            detail = f"{counted(len(experiment.cv), 'CV row')} cannot tell a gain that matters from luck."
            yield Advice("Collect more rows, for a surer answer", detail=detail)
    elif extrapolation is None:
        yield Advice(
            "Collect more rows",
            detail="The learning curve has fallen clearly, but is too uneven to carry forward.",
        )
    else:
        gain = extrapolation.gain(4)
        action = f"Collect more rows: about {float(f'{4 * len(experiment.train):.2g}'):,.0f} to train on"
        detail = f"With four times the rows, {_in_plain_terms(assessment, gain.value)}."
        detail += " The curve grows by adding older rows." if by_time else ""
        yield _with_forecast(Advice(action, detail=detail), gain)


def more_rows(assessment: Assessment, split: TableSplit) -> Iterator[Advice]:
    settings = assessment.experiment.settings
    if assessment.verdict.name == "no_signal":
        return
    if split.training_rows <= len(split.train):
        yield from _collect(assessment, split.by_time)
        return
    # A model that sums over rows is trained on the whole file already.
    sums = rebuild(settings, assessment.experiment.chosen.candidate).streams
    if assessment.extrapolation and assessment.wants_rows and not sums:
        factor, stream = min(math.ceil(split.training_rows / len(split.train)), 4), settings.stream
        larger = {
            "stream.sample_rows": factor * stream.sample_rows,
            "stream.sample_cells": factor * stream.sample_cells,
        }
        gain = assessment.extrapolation.gain(min(split.training_rows / len(split.train), factor))
        detail = f"The model has seen a sample. Forecast: {_in_plain_terms(assessment, gain.value)}."
        step = Advice("Use more of the file's rows", overrides=as_overrides(larger), detail=detail)
        yield _with_forecast(step, gain)


def by_hand(
    assessment: Assessment, slices: Sequence[ExplainedSlice], findings: Sequence[Finding], advised: bool
) -> Iterator[Advice]:
    """Steps whose gain cannot be measured until the user has taken them."""
    verdict, fit = assessment.verdict, assessment.fit
    if fit.is_exact:
        return
    if any(finding.kind == "label_noise" for finding in findings):
        detail = (
            "Start at the top of suspects.csv. Wrong labels mislead training, and cap any score on CV and"
            " test rows."
        )
        yield Advice("Check the most suspect labels", detail=detail)
    if verdict.name == "no_signal":
        detail = (
            "First check that the labels line up with their rows. More rows of these columns are unlikely to"
            " help."
        )
        yield Advice("Find columns that bear on the target", detail=detail)
    elif stubborn := next((each for each in slices if each.cause in ("bias", "few_rows", "noise")), None):
        found = stubborn.found
        examples = ", ".join(map(str, found.slice.examples[:3]))
        detail = (
            f"These are {found.inside.mean():.0%} of the CV rows and {found.slice.share_of_error:.0%} of the"
            " error, and no model that was tried does much better on them."
        )
        if stubborn.cause == "few_rows":
            yield Advice(f"Favour new rows where {found.slice.rule}", detail=detail)
        else:
            detail += f" Read rows {examples} (counting from 0) for what the columns leave out."
            yield Advice(f"Add features for the rows where {found.slice.rule}", detail=detail)
    elif (verdict.name == "good_fit" and not advised) or (
        verdict.faults.bias and verdict.faults.bias_remedy is None and not fit.matters(fit.missed)
    ):
        detail = (
            "No model that was tried gets much more from these columns. Read the worst CV rows for what they"
            " leave out."
        )
        yield Advice("To do better, add new features", detail=detail)
