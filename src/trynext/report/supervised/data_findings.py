"""Faults of the data that make a score mean less than it seems to, in words."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from trynext.diagnostics.data_checks.dependence import Dependence
from trynext.diagnostics.data_checks.leaks import Leak
from trynext.diagnostics.from_predictions.confusion import operating_point
from trynext.diagnostics.from_predictions.residuals import Bias
from trynext.formatting import counted, listed, number
from trynext.report.supervised.verdict import headline, shown_score
from trynext.settings.overrides import as_overrides
from trynext.settings.thresholds import ROUNDING
from trynext.settings.thresholds.errors import LabelLimits
from trynext.settings.thresholds.selection import SelectionLimits
from trynext.tasks.outcomes import Finding
from trynext.tasks.supervised.assessment import Assessment
from trynext.tasks.supervised.diagnose import LeakCheck, SupervisedDiagnosis
from trynext.tasks.supervised.experiment import Experiment


def _how(leak: Leak, target: str) -> str:
    if leak.formula:
        return f"{target!r} is {'' if leak.unexplained < ROUNDING else 'almost exactly '}{leak.formula}"
    alone = "alone explains" if len(leak.columns) == 1 else "together explain"
    return f"{listed(leak.columns)} {alone} {1 - leak.unexplained:.1%} of {target!r}"


def leak_finding(check: LeakCheck, experiment: Experiment, target: str) -> Finding:
    message = f"Likely leak: {'; '.join(_how(leak, target) for leak in check.leaks[:3])}. "
    if check.without is None:
        message += "No other column is left to predict from."
    else:
        they, them = ("it is", "it") if len(check.columns) == 1 else ("they are", "them")
        then, now = (
            shown_score(experiment, each.chosen.candidate.cv)
            for each in (check.without.experiment, experiment)
        )
        message += (
            f"Without {them}, CV {experiment.metric.label} is {then} in place of {now}, and the verdict is"
            f' "{headline(check.without)}". Unless {they} known at the time of prediction, run again with'
            f" {shlex.join(as_overrides(experiment.dropping(check.columns)))}"
        )
    return Finding("leak", tuple(check.columns), message, urgent=True)


def label_noise(found: SupervisedDiagnosis, target: str) -> Iterator[Finding]:
    if share := found.flipped:
        message = (
            f"Up to about {share.value:.0%} of the labels ({share.low:.0%} to {share.high:.0%}) look wrong at"
            " random: that many disagree with the model however sure it is, and whichever class it gives."
            " Chancy outcomes would grow rarer as it grows surer. suspects.csv lists the likeliest."
        )
        yield Finding("label_noise", (target,), message)
    if outlying := found.outlying:
        message = (
            f"{outlying.share_of_error:.0%} of the squared error out of fold comes from"
            f" {counted(outlying.count, 'value')} of {target!r} far from any prediction. Check the top of"
            " suspects.csv; if such values are real, metric=mae is the steadier guide."
        )
        yield Finding("label_noise", (target,), message)


def skew(experiment: Experiment, target: str) -> Iterator[Finding]:
    cv, classes = experiment.evaluation, experiment.evaluation.classes
    if not classes:
        return
    counts = np.bincount(experiment.train.y, minlength=len(classes))
    commonest, rarest = int(counts.argmax()), int(counts.argmin())
    share = counts[commonest] / len(experiment.train)
    has_rare_class = share > 0.5 and counts[rarest] < LabelLimits.RARE_CLASS * counts[commonest]
    if share <= 1 - SelectionLimits.SKEWED_SHARE and not has_rare_class:
        return
    at = operating_point(cv, cv.threshold, rarest)
    message = (
        f"The classes are skewed, so accuracy says little: always answering {classes[commonest]!r} is right"
        f" on {np.mean(cv.y == commonest):.1%} of CV rows, and the model on {at.accuracy:.1%}"
    )
    message += "." if cv.threshold == 0.5 else f" at its threshold of {cv.threshold:.2g}."
    if (cv.y == rarest).any():
        message += f" It finds {at.recall:.0%} of the {classes[rarest]!r} rows"
        message += f", and {at.precision:.0%} of its finds are right." if at.flagged else "."
    yield Finding("skew", (target,), message)


def no_better_than_baseline(assessment: Assessment) -> Iterator[Finding]:
    experiment, baseline = assessment.experiment, assessment.experiment.selection.baseline
    lead = experiment.scorer.lead(experiment.chosen, baseline)
    if lead.low > 0 and assessment.verdict.name != "no_signal":
        return
    is_worse = lead.high < 0
    own, constant = (shown_score(experiment, each.candidate.cv) for each in (experiment.chosen, baseline))
    message = (
        f"The model is {'worse than' if is_worse else 'not clearly better than'} a constant: CV"
        f" {experiment.metric.label} is {own}, against {constant} for the same answer to every row."
    )
    yield Finding("baseline", (), message, urgent=is_worse)


def bias_in_words(bias: Bias, classes: tuple[str, ...]) -> str:
    if classes:
        return f"{bias.actual:.0%} are {classes[1]!r} where the model expects {bias.predicted:.0%}"
    side = "low" if bias.actual > bias.predicted else "high"
    return f"predictions are {number(abs(bias.actual - bias.predicted), 3)} too {side} on average"


def drift(bias: Bias, classes: tuple[str, ...], target: str) -> Finding:
    message = (
        f"{target!r} drifts over time: on the CV rows, which come after the training rows,"
        f" {bias_in_words(bias, classes)}."
        " Expect later rows to score worse still. Retrain often, or predict the change from a recent value."
    )
    return Finding("drift", (target,), message)


def _dependence(found: Dependence) -> Finding:
    name = found.column
    in_time = {
        "sorted": f"The rows are in order of {name!r}",
        "sorted_runs": f"Long runs of rows are in order of {name!r}",
        "close_in_time": f"Rows that are close in {name!r} have like targets",
    }
    if found.sign in in_time:
        message = (
            f"{in_time[found.sign]}, but the split ignores time,"
            " so the model is scored on a past whose future it"
            f" has seen. If it will predict later rows, set split.time to {name!r}."
        )
        return Finding("time_order", (str(name),), message)
    if found.sign == "groups":
        message = (
            f"Rows that share a {name!r} ({found.groups:,} groups) have like targets,"
            " and the split put them on"
            f" both sides. If the model will meet new values of {name!r}, its scores are too good:"
            " set split.group to it."
        )
        return Finding("groups", (str(name),), message)
    remedy = "name the column behind the order in split.time or split.group"
    if name:
        remedy = f"they come in blocks of {name!r}, so set split.group to it if new values of it will come"
    message = (
        f"Rows that are neighbours in the file have like {found.sign.removeprefix('like_')}, as rows"
        f" ordered in time or by group do. A random split may then flatter the model: {remedy}."
    )
    return Finding("time_order", (), message)


def dependent_rows(signs: Sequence[Dependence]) -> list[Finding]:
    findings = list(map(_dependence, signs))
    if len(findings) == 2:
        either = " Set only one of split.time and split.group: the one that fits how the model will be used."
        findings[1] = replace(findings[1], message=findings[1].message + either)
    return findings
