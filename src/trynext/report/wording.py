"""How numbers, names and overrides are spelled, on the page and in the terminal alike."""

import math
import shlex
from typing import Any

from trynext.contracts.outcomes import Advice, Candidate
from trynext.numerics.metrics import METRICS

PART_LABELS = {"train": "Train", "cv": "CV", "test": "Test"}
_METRIC_LABELS = {name: metric.label for name, metric in METRICS.items()} | {"r2": "R²"}


def metric_label(name: str) -> str:
    return _METRIC_LABELS.get(name, name.replace("_", " "))


def number(value: float, digits: int = 4) -> str:
    """`digits` significant figures, without an exponent unless the value is tiny or huge."""
    if math.isnan(value):
        return ""
    if 10 ** (digits - 1) <= abs(value) < 1e12:
        return f"{value:,.0f}"
    return f"{value + 0.0:.{digits}g}"  # adding 0.0 turns -0.0 into 0.0


def span(low: float | None, high: float | None, digits: int = 4) -> str:
    if low is None or high is None or not math.isfinite(low + high):
        return ""
    return f"{number(low, digits)} to {number(high, digits)}"


def shorten(text: str, most: int) -> str:
    """Cut from the middle, since long names tend to differ at either end."""
    tail = most // 4
    return text if len(text) <= most else f"{text[: most - tail - 1]}…{text[-tail:]}"


def cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return number(value)
    if isinstance(value, list | tuple):
        return ", ".join(map(cell, value))
    return "" if value is None else str(value)


def _spelled(params: dict[str, Any]) -> str:
    if "members" in params:  # a blend
        return " + ".join(f"{member['weight']:.0%} {member['model']}" for member in params["members"])
    return ", ".join(f"{name.replace('_', ' ')} {cell(value)}" for name, value in params.items())


def settings_of(candidate: Candidate) -> str:
    return _spelled(candidate.params)


def gain(advice: Advice, metric: str) -> str:
    """Such as "log loss better by 0.021 (0.013 to 0.029)"; empty where nothing was measured."""
    if advice.gain is None or math.isnan(advice.gain):
        return ""
    interval = span(advice.low, advice.high, 3)
    amount = number(advice.gain, 3) + (f" ({interval})" if interval else "")
    return f"{metric_label(metric)} better by {amount}" if metric else f"gain {amount}"


def overrides(advice: Advice) -> str:
    """Quoted so that a shell hands them over unchanged."""
    return shlex.join(advice.overrides)
