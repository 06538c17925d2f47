"""How numbers, names and overrides are spelled, on the page and in the terminal alike."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from trynext.errors import InputError
from trynext.evaluation.metrics import find_metric
from trynext.evaluation.scores import Estimate
from trynext.formatting import number
from trynext.models.families import BLEND
from trynext.models.learner import Candidate
from trynext.settings.overrides import shell_words
from trynext.tasks.outcomes import Advice

PART_LABELS = {
    "train": "Train",
    "cv": "CV",
    "test": "Test",
    "baseline": "Baseline",
    "reference": "Reference",
    "estimated": "Estimated",
}


def metric_label(name: str) -> str:
    """Of a metric, or of any other score that is reported."""
    try:
        return find_metric(name).label
    except InputError:
        return "R²" if name == "r2" else name.replace("_", " ")


def aligned(values: Sequence[float], digits: int = 4) -> list[str]:
    """With the same decimals, so that they compare at a glance, unless that would erase the small ones."""
    sizes = [abs(value) for value in values if value and math.isfinite(value)]
    if not sizes or not 1e-3 <= max(sizes) < 1e12 or min(sizes) < max(sizes) * 10.0 ** (2 - digits):
        return [number(value, 3) for value in values]
    whole = all(size == round(size) for size in sizes)
    decimals = 0 if whole else max(digits - 1 - math.floor(math.log10(max(sizes))), 0)
    return ["" if math.isnan(value) else f"{value + 0.0:,.{decimals}f}" for value in values]


def estimate(value: float, low: float | None, high: float | None) -> tuple[str, str]:
    """A value and its interval, to the decimals that give the interval's width two figures."""
    if low is None or high is None or not math.isfinite(value + low + high):
        return number(value), ""
    if low > 0 and 3 * value < high - low:  # on a few rows, the width's decimals would erase a loss
        texts = [number(end, 2) for end in (value, low, high)]
    elif 1e-5 <= high - low < 1e12:
        decimals = max(1 - math.floor(math.log10(high - low)), 0)
        texts = [f"{round(end, decimals) + 0.0:,.{decimals}f}" for end in (value, low, high)]
    else:
        texts = [number(end) for end in (value, low, high)]
    return texts[0], f"{texts[1]} to {texts[2]}"


def spanned(found: Estimate) -> str:
    """Such as "0.81 (0.78 to 0.84)"."""
    value, span = estimate(found.value, found.low, found.high)
    return f"{value} ({span})" if span else value


def records(estimates: Mapping[str, Estimate]) -> dict[str, dict[str, float]]:
    return {name: asdict(found) for name, found in estimates.items()}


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


def settings_of(candidate: Candidate) -> str:
    if members := candidate.params.get("members"):  # a blend
        families = Counter(member["model"] for member in members)
        return ", ".join(name if count == 1 else f"{count} of {name}" for name, count in families.items())
    shown = {name: value for name, value in candidate.params.items() if name != "calibration"}  # no choice
    return ", ".join(f"{name.replace('_', ' ')} {cell(value)}" for name, value in shown.items())


def gain(advice: Advice, metric: str) -> str:
    """Such as "log loss better by 0.021 (0.013 to 0.029)"; empty where nothing was measured."""
    if advice.gain is None or math.isnan(advice.gain):
        return ""
    value, interval = estimate(advice.gain, advice.low, advice.high)
    amount = f"{value} ({interval})" if interval else value
    metric = advice.metric or metric
    return f"{metric_label(metric)} better by {amount}" if metric else f"gain {amount}"


def overrides(advice: Advice) -> str:
    return shell_words(advice.overrides)


def family_name(candidate: Candidate) -> str:
    if candidate.model != BLEND:
        return candidate.model
    *first, last = dict.fromkeys(member["model"] for member in candidate.params["members"])
    return f"a blend of {', '.join(first)} and {last}" if first else f"a blend of {last} models"
