"""Measured steps and skipped families, worded alike for every task."""

from collections.abc import Iterable, Mapping
from typing import Any

from trynext.diagnostics.by_refitting.remedies import RemedyResult
from trynext.evaluation.scores import Estimate
from trynext.settings.overrides import as_overrides
from trynext.tasks.outcomes import Advice


def measured(
    action: str, gain: Estimate, overrides: Mapping[str, Any] | None = None, detail: str = ""
) -> Advice:
    return Advice(action, gain.value, gain.low, gain.high, as_overrides(overrides or {}), detail)


def remedy_advice(result: RemedyResult, detail: str = "") -> Advice:
    return measured(result.remedy.action, result.gain, result.remedy.overrides, detail)


def best_first(steps: Iterable[Advice]) -> list[Advice]:
    return sorted(steps, key=lambda step: -(step.gain or 0))


def skipped_notes(reasons: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(f"Skipped {name}. {reason}" for name, reason in reasons.items())
