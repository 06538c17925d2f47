"""Next steps: remedies that were measured, then what only the user can do."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from trynext.contracts.numerals import figure, spelled
from trynext.contracts.outcomes import Advice, Estimate, Finding
from trynext.contracts.wording import counted, listed
from trynext.features.encoder import columns_of
from trynext.models.families import rebuild
from trynext.models.summing import SummingLearner
from trynext.numerics.metrics import Metric
from trynext.tasks.encoded import EncodedSplit
from trynext.tasks.supervised.curves import plain_metric
from trynext.tasks.supervised.diagnosis.assessment import Assessment
from trynext.tasks.supervised.diagnosis.case import Case
from trynext.tasks.supervised.diagnosis.error_slices import ReadSlice
from trynext.tasks.supervised.diagnosis.remedies import Tried, family_name

# For each kind of finding: the key that answers it, and the use of the model that needs it.
SPLITS = {"time_order": ("split.time", "later rows"), "groups": ("split.group", "new values of it")}


def _change(metric: Metric, before: float, after: float, verb: str) -> str:
    label, ends = metric.label, [figure(before), figure(after)]
    if metric.name == "error":
        label, ends = "accuracy", [f"{1 - before:.1%}", f"{1 - after:.1%}"]
    if ends[0] == ends[1]:
        return f"{label} {'stays' if verb == 'goes' else 'should stay'} at {ends[0]}"
    return f"{label} {verb} from {ends[0]} to {ends[1]}"


def _measured(case: Case, tried: Tried, gain: Estimate, remark: str = "") -> Advice:
    changes, directions = [], set()
    for metric in dict.fromkeys([case.metric, plain_metric(case.metric, case.train)]):
        before, after = (case.score(each, metric).value for each in (case.chosen, tried.finalist))
        changes.append(_change(metric, before, after, "goes"))
        directions.add(metric.loss(after) < metric.loss(before))
    remedy, detail = (
        tried.remedy,
        f"On CV rows, {(', but ' if len(directions) > 1 else ', and ').join(changes)}.",
    )
    if remedy.overrides.get("model") == "auto":
        detail = f"It chooses {family_name(tried.finalist.candidate)}. {detail}"
    overrides = spelled(remedy.overrides)
    return Advice(remedy.action, gain.value, gain.low, gain.high, overrides, f"{detail} {remark}".strip())


def _why_not(gain: Estimate) -> str:
    if gain.high < 0:
        return "That is clearly worse."
    return "That gain is too small to matter." if gain.low > 0 else "That is within the noise."


def remedies(assessment: Assessment) -> tuple[list[Advice], list[Advice]]:
    """Those to advise and those that do not clearly help, each best first."""
    case, evidence, tried = assessment.case, assessment.evidence, assessment.trials.tried
    advised = [_measured(case, *pair) for pair in assessment.advised]
    hopeful = assessment.judgement.unproven
    if hopeful is not None:
        step = _measured(case, tried[hopeful], evidence.rivals[hopeful].gain, "That may be luck.")
        advised.append(replace(step, action=f"{step.action} (likely to help, but unproven)"))
    failed = [
        _measured(case, each, rival.gain, _why_not(rival.gain) if evidence.enough_rows else "")
        for index, (each, rival) in enumerate(zip(tried, evidence.rivals, strict=True))
        if index != hopeful and math.isfinite(rival.gain.high) and not evidence.helps(rival.gain)
    ]
    return advised, sorted(failed, key=lambda step: -(step.gain or 0))


def without_leak(case: Case, leak: Finding) -> Iterator[Advice]:
    if len(leak.columns) < len(columns_of(case.train.layout)):
        yield Advice(
            f"Drop {listed(leak.columns, 3)}, unless known at the time of prediction",
            overrides=spelled(case.dropping(list(leak.columns))),
            detail="The score will get worse, but will be one that new rows can match. Do this first.",
        )


def fairer_splits(findings: Sequence[Finding]) -> Iterator[Advice]:
    for finding in findings:
        if finding.kind in SPLITS and finding.columns:
            (column,), (key, use) = finding.columns, SPLITS[finding.kind]
            yield Advice(
                f"Split by {column!r}, if the model will meet {use}",
                overrides=spelled({key: column}),
                detail="The present split flatters such a model. Expect a worse score, and a truer one.",
            )


def _in_plain_terms(assessment: Assessment, gain: float) -> str:
    """A forecast gain in the metric and, going by how the two have moved together, in the plain one."""
    case, curve, plain_curve = assessment.case, assessment.curves.curve, assessment.curves.plain_curve
    metric, plain = case.metric, plain_metric(case.metric, case.train)
    gains = {metric: gain}
    start = curve.nearest(1 / 8)
    if plain is not metric and np.ptp(curve.cv[start:]) > 0:
        slope = np.polyfit(curve.cv[start:], plain_curve.cv[start:], 1)[0]
        # The plain metric seldom improves by a greater share than the one that is trained for.
        most = plain.loss(case.score(case.chosen, plain).value) / assessment.evidence.cv.value
        gains[plain] = float(np.clip(slope, 0, most)) * gain
    changes = []
    for each, expected in gains.items():
        now = case.score(case.chosen, each).value
        changes.append(_change(each, now, each.loss(max(each.loss(now) - expected, 0.0)), "should go"))
    return ", and ".join(changes)


def _with_forecast(step: Advice, gain: Estimate) -> Advice:
    """An unsure forecast carries no gain, so that it never outranks a remedy that was shown to help."""
    if gain.low > 0:
        return replace(step, gain=gain.value, low=gain.low, high=gain.high)
    return replace(step, detail=f"{step.detail} That forecast is rough, and a new run may show no gain.")


def _collect(assessment: Assessment, by_time: bool) -> Iterator[Advice]:
    case, outlook = assessment.case, assessment.outlook
    if not assessment.wants_rows:
        split, units = case.settings.split, len(np.unique(case.cv.unit))
        if assessment.judgement.doubt == "few_rows" and split.group and 2 * units < len(case.cv):
            detail = f"The CV rows fall in only {counted(units, 'group')}, and a score needs more."
            both = "Set only one of split.group and split.time"
            yield Advice(
                both if split.time else "Collect more groups, or split by smaller ones", detail=detail
            )
        elif assessment.judgement.doubt not in (None, "baseline"):
            detail = f"{counted(len(case.cv), 'CV row')} cannot tell a gain that matters from luck."
            yield Advice("Collect more rows, for a surer answer", detail=detail)
    elif outlook is None:
        yield Advice(
            "Collect more rows",
            detail="The learning curve has fallen clearly, but is too uneven to carry forward.",
        )
    else:
        gain = outlook.gain(4)
        action = f"Collect more rows: about {float(f'{4 * len(case.train):.2g}'):,.0f} to train on"
        detail = f"With four times the rows, {_in_plain_terms(assessment, gain.value)}."
        detail += " The curve grows by adding older rows." if by_time else ""
        yield _with_forecast(Advice(action, detail=detail), gain)


def more_rows(assessment: Assessment, split: EncodedSplit) -> Iterator[Advice]:
    settings = assessment.case.settings
    if assessment.judgement.verdict == "no_signal":
        return
    if split.training_rows <= len(split.train):
        yield from _collect(assessment, split.by_time)
        return
    # A model that sums over rows is trained on the whole file already.
    sums = isinstance(rebuild(settings, assessment.case.chosen.candidate), SummingLearner)
    if assessment.outlook and assessment.wants_rows and not sums:
        factor, stream = min(math.ceil(split.training_rows / len(split.train)), 4), settings.stream
        larger = {
            "stream.sample_rows": factor * stream.sample_rows,
            "stream.sample_cells": factor * stream.sample_cells,
        }
        gain = assessment.outlook.gain(min(split.training_rows / len(split.train), factor))
        detail = f"The model has seen a sample. Forecast: {_in_plain_terms(assessment, gain.value)}."
        step = Advice("Use more of the file's rows", overrides=spelled(larger), detail=detail)
        yield _with_forecast(step, gain)


def by_hand(
    assessment: Assessment, slices: Sequence[ReadSlice], findings: Sequence[Finding], advised: bool
) -> Iterator[Advice]:
    """Steps whose gain cannot be measured until the user has taken them."""
    judgement = assessment.judgement
    if assessment.evidence.is_exact:
        return
    if any(finding.kind == "label_noise" for finding in findings):
        detail = (
            "Start at the top of suspects.csv. Wrong labels mislead training, and cap any score on CV and"
            " test rows."
        )
        yield Advice("Check the most suspect labels", detail=detail)
    if judgement.verdict == "no_signal":
        detail = (
            "First check that the labels line up with their rows. More rows of these columns are unlikely to"
            " help."
        )
        yield Advice("Find columns that bear on the target", detail=detail)
    elif stubborn := next((each for each in slices if each.needs), None):
        found = stubborn.found
        examples = ", ".join(map(str, found.slice.examples[:3]))
        detail = (
            f"These are {found.inside.mean():.0%} of the CV rows and {found.slice.share_of_error:.0%} of the"
            " error, and no model that was tried does much better on them."
        )
        if stubborn.needs == "rows":
            yield Advice(f"Favour new rows where {found.slice.rule}", detail=detail)
        else:
            detail += f" Read rows {examples} (counting from 0) for what the columns leave out."
            yield Advice(f"Add features for the rows where {found.slice.rule}", detail=detail)
    elif (judgement.verdict == "good_fit" and not advised) or (
        judgement.verdict in ("high_bias", "both") and judgement.bias_rival is None
    ):
        detail = (
            "No model that was tried gets much more from these columns. Read the worst CV rows for what they"
            " leave out."
        )
        yield Advice("To do better, add new features", detail=detail)
