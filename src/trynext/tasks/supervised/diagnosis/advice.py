"""Next steps: remedies that were measured, then what only the user can do."""

import math
from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from trynext.contracts.numerals import number, spelled
from trynext.contracts.outcomes import Advice, Estimate, Finding
from trynext.contracts.settings import Settings
from trynext.models.families import rebuild
from trynext.models.summing import SummingLearner
from trynext.numerics.metrics import Metric
from trynext.tasks.encoded import EncodedSplit
from trynext.tasks.supervised.curves import plain_metric
from trynext.tasks.supervised.diagnosis.assessment import Assessment
from trynext.tasks.supervised.diagnosis.error_slices import ReadSlice
from trynext.tasks.supervised.diagnosis.remedies import Tried

# More rows are worth naming, though under the tolerance, if they would cut this share of what error is left.
NOTABLE_CUT = 0.2


def _change(metric: Metric, before: float, after: float, verb: str) -> str:
    if metric.name == "error":
        return f"accuracy {verb} from {1 - before:.1%} to {1 - after:.1%}"
    return f"{metric.label} {verb} from {number(before, 3)} to {number(after, 3)}"


def _measured(assessment: Assessment, tried: Tried, gain: Estimate) -> Advice:
    case = assessment.case
    changes = [
        _change(
            metric, case.score(case.chosen, metric).value, case.score(tried.finalist, metric).value, "goes"
        )
        for metric in dict.fromkeys([case.metric, plain_metric(case.metric, case.train)])
    ]
    detail = f"On CV rows, {', and '.join(changes)}."
    return Advice(
        tried.remedy.action, gain.value, gain.low, gain.high, spelled(tried.remedy.overrides), detail
    )


def _changes(settings: Settings, tried: Tried) -> set[str]:
    """The keys that a remedy sets to something new. Choosing among all models is more than naming one."""
    overrides = tried.remedy.overrides
    changed = {key for key, value in overrides.items() if settings.changed({key: value}) != settings}
    return changed | ({"select.target", "select.blend"} if overrides.get("model") == "auto" else set())


def remedies(assessment: Assessment) -> tuple[list[Advice], list[Advice]]:
    """Those that help and those that do not, each best first."""
    evidence, settings = assessment.evidence, assessment.case.settings
    pairs = zip(assessment.trials.tried, (rival.gain for rival in evidence.rivals), strict=True)
    ranked = sorted((pair for pair in pairs if math.isfinite(pair[1].high)), key=lambda pair: -pair[1].value)
    helps = [evidence.enough_rows and evidence.matters(gain) for _, gain in ranked]
    # A runner-up that helps is only a weaker form of the advice above it.
    helpful = [(tried, gain) for tried, gain in compress(ranked, helps) if tried.case]

    def needless(tried: Tried, gain: Estimate) -> bool:
        """Whether a part of this remedy gains as much without the rest."""
        parts = (theirs for other, theirs in helpful if _changes(settings, other) < _changes(settings, tried))
        return any(theirs.value >= gain.value - evidence.margin / 2 for theirs in parts)

    return (
        [_measured(assessment, *pair) for pair in helpful if not needless(*pair)],
        [_measured(assessment, *pair) for pair, helped in zip(ranked, helps, strict=True) if not helped],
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


def _collect(assessment: Assessment, by_time: bool) -> Iterator[Advice]:
    judgement, outlook = assessment.judgement, assessment.outlook
    gain = outlook.gain(4) if outlook else None
    notable = gain is not None and gain.low > 0 and gain.value > NOTABLE_CUT * assessment.evidence.cv.value
    action = f"Collect more rows: about {float(f'{4 * len(assessment.case.train):.2g}'):,.0f} to train on"
    if gain is not None and (judgement.rows_would_help or notable):
        detail = f"Forecast for four times the rows: {_in_plain_terms(assessment, gain.value)}."
        detail += " The curve grows by adding older rows." if by_time else ""
        yield Advice(action, gain.value, gain.low, gain.high, detail=detail)
    elif judgement.rows_would_help:
        yield Advice(
            "Collect more rows", detail="The learning curve is still falling, but allows no forecast."
        )
    elif judgement.doubt not in (None, "baseline"):
        yield Advice("Collect more rows", detail="There are too few to tell a real gain from luck.")


def more_rows(assessment: Assessment, split: EncodedSplit) -> Iterator[Advice]:
    settings = assessment.case.settings
    if assessment.judgement.verdict == "no_signal":
        return
    if split.training_rows <= len(split.train):
        yield from _collect(assessment, split.by_time)
        return
    # A model that sums over rows is trained on the whole file already.
    sums = isinstance(rebuild(settings, assessment.case.chosen.candidate), SummingLearner)
    if assessment.outlook and assessment.judgement.rows_would_help and not sums:
        factor, stream = min(math.ceil(split.training_rows / len(split.train)), 4), settings.stream
        larger = {
            "stream.sample_rows": factor * stream.sample_rows,
            "stream.sample_cells": factor * stream.sample_cells,
        }
        gain = assessment.outlook.gain(min(split.training_rows / len(split.train), factor))
        detail = f"The model has seen a sample. Forecast: {_in_plain_terms(assessment, gain.value)}."
        yield Advice("Use more of the file's rows", gain.value, gain.low, gain.high, spelled(larger), detail)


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
    elif stubborn := next((each for each in slices if not each.cured), None):
        found = stubborn.found
        examples = ", ".join(map(str, found.slice.examples[:3]))
        detail = (
            f"These are {found.inside.mean():.0%} of the CV rows and {found.slice.share_of_error:.0%} of the"
            f" error, and no model that was tried does much better on them. Read rows {examples} for what the"
            " columns leave out."
        )
        yield Advice(f"Add features for the rows where {found.slice.rule}", detail=detail)
    elif (judgement.verdict == "good_fit" and not advised) or (
        judgement.verdict in ("high_bias", "both") and judgement.bias_rival is None
    ):
        detail = (
            "No model that was tried gets much more from these columns. Read the worst CV rows for what they"
            " leave out."
        )
        yield Advice("To do better, add new features", detail=detail)
