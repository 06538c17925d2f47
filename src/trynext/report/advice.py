"""Measured steps and skipped families, worded alike for every task."""

from collections.abc import Iterable, Mapping
from typing import Any

from trynext.diagnostics.by_refitting.remedies import RemedyResult
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.metric import Metric
from trynext.evaluation.scores import Estimate
from trynext.formatting import format_score
from trynext.settings.overrides import as_overrides
from trynext.tasks.outcomes import Advice


def measured(
    action: str, gain: Estimate, overrides: Mapping[str, Any] | None = None, detail: str = ""
) -> Advice:
    proven = bool(overrides) and bool(gain.low > 0)
    return Advice(action, gain.value, gain.low, gain.high, as_overrides(overrides or {}), detail, proven)


def change_in_words(metric: Metric, before: float, after: float, verb: str) -> str:
    label, ends = metric.label, [format_score(before), format_score(after)]
    if metric.complement_label:
        label, ends = metric.complement_label, [f"{1 - before:.1%}", f"{1 - after:.1%}"]
    if ends[0] == ends[1]:
        return f"{label} {'stays' if verb == 'goes' else 'should stay'} at {ends[0]}"
    return f"{label} {verb} from {ends[0]} to {ends[1]}"


def changes_in_words(before: Evaluation, after: Evaluation, metrics: Iterable[Metric]) -> str:
    changes, directions = [], set()
    for metric in dict.fromkeys(metrics):
        old, new = before.score(metric).value, after.score(metric).value
        changes.append(change_in_words(metric, old, new, "goes"))
        directions.add(metric.loss(new) < metric.loss(old))
    return (", but " if len(directions) > 1 else ", and ").join(changes)


def why_not(gain: Estimate) -> str:
    if gain.high < 0:
        return "That is clearly worse."
    return "That gain is too small to matter." if gain.low > 0 else "That is within the noise."


def remedy_advice(result: RemedyResult, detail: str = "") -> Advice:
    return measured(result.remedy.action, result.gain, result.remedy.overrides, detail)


def best_first(steps: Iterable[Advice]) -> list[Advice]:
    return sorted(steps, key=lambda step: -(step.gain or 0))


def skipped_notes(reasons: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(f"Skipped {name}. {reason}" for name, reason in reasons.items())
