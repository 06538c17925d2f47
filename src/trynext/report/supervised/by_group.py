"""The scores of each group of `errors.by`."""

import math
from collections.abc import Sequence
from typing import Any

from trynext.diagnostics.from_predictions.by_group import GroupScores, scores_by
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.metric import Metric
from trynext.evaluation.scores import Estimate
from trynext.formatting import counted, input_heading
from trynext.report import wording
from trynext.report.figure import Bars, Figure
from trynext.tasks.outcomes import Finding, Outcome

SHOWN = ("error", "false_positive_rate", "false_negative_rate", "precision", "flagged_share", "mae", "bias")
_NONE = Estimate(math.nan, math.nan, math.nan)


def _comparison(name: str, groups: Sequence[GroupScores], metric: Metric) -> str:
    """Empty unless a group is clearly worse than the rest."""
    worse = {group.excess.low: group for group in groups if group.excess and group.excess.low > 0}
    if not worse or metric.name not in (worst := worse[max(worse)]).scores:
        return ""
    assert worst.excess
    others = f" So are {counted(len(worse) - 1, 'more group')}." if len(worse) > 1 else ""
    return (
        f"Where {name!r} is {worst.value!r}, {metric.label} is {wording.spanned(worst.scores[metric.name])},"
        f" which is worse than on the other rows by {wording.spanned(worst.excess)}.{others}"
    )


def _figures(
    name: str, groups: Sequence[GroupScores], metric: Metric, caption: str, unit: str
) -> list[Figure]:
    names = list(dict.fromkeys([metric.name, *(score for group in groups for score in group.scores)]))
    heading = input_heading(name, [*names, "rows"])
    numbers: dict[str, Any] = {
        heading: [group.value for group in groups],
        "rows": [group.rows for group in groups],
    }
    words = dict(numbers)
    for score in names:
        found = [group.scores.get(score, _NONE) for group in groups]
        for suffix, end in ("", "value"), ("_low", "low"), ("_high", "high"):
            numbers[score + suffix] = [getattr(each, end) for each in found]
        if score == metric.name or score in SHOWN:
            words[wording.metric_label(score)] = list(map(wording.spanned, found))
    ends = {"low": f"{metric.name}_low", "high": f"{metric.name}_high"}
    chart = Bars(label=heading, value=metric.name, x_label=metric.label, **ends)
    about = f"Of each group's {unit}s, with 95% intervals. A blank is a score that they do not define."
    about += " Bias is the mean of predicted minus actual." if "bias" in names else ""
    return [
        Figure(f"scores_by_{name}", f"Scores by {name}", caption, numbers, chart),
        Figure(f"error_rates_by_{name}", f"Errors by {name}", about, words),
    ]


def by_group(
    evaluation: Evaluation, columns: Sequence[str], unit: str, has_probabilities: bool = True
) -> Outcome:
    figures, findings, records = list[Figure](), [], []
    for name in columns:
        groups = scores_by(evaluation, name, has_probabilities)
        if comparison := _comparison(name, groups, evaluation.metric):
            findings.append(Finding("worse_group", (name,), comparison))
        caption = comparison or f"No group of {name!r} is clearly worse than the other rows."
        figures += _figures(name, groups, evaluation.metric, caption, unit)
        records += [
            {"column": name, "value": g.value, "rows": g.rows, "scores": wording.records(g.scores)}
            for g in groups
        ]
    return Outcome(
        figures=tuple(figures), findings=tuple(findings), records={"by": records} if records else {}
    )
