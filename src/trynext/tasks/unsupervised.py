"""What the tasks without a supervised target share: their metric, their families and their scores."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.errors import InputError
from trynext.contracts.outcomes import PARTS, Estimate
from trynext.contracts.rows import Rows
from trynext.contracts.settings import Settings
from trynext.engines.memory import in_memory
from trynext.models.families import family, suited
from trynext.numerics.intervals import positive_interval
from trynext.numerics.scores import Score
from trynext.tasks.encoded import EncodedSplit


def metric_among(settings: Settings, task: str, metrics: Sequence[str]) -> str:
    """The metric that the settings name; `auto` is the first of those that apply."""
    if settings.metric == "auto":
        return metrics[0]
    if settings.metric not in metrics:
        raise InputError(
            f"metric={settings.metric} does not apply to task={task}. Use one of: auto, {', '.join(metrics)}."
        )
    return settings.metric


def families_for(settings: Settings, task: str) -> dict[str, Any]:
    """The families that `model` asks for, by name."""
    names = suited(settings, settings.candidates, task)
    if not names:
        raise InputError(f"model={settings.model} does not do task={task}. Use model=auto.")
    return {name: family(settings, settings.candidates[name]) for name in names}


def part_scores(
    split: EncodedSplit,
    distortions: Sequence[float],
    of_rows: Callable[[Rows], Array],
) -> tuple[dict[str, dict[str, float]], dict[str, dict[str, Estimate]]]:
    """Each part's distortion as `Training` wants it. Its interval comes from the rows that are in memory."""
    metrics, intervals = {}, {}
    for name, rows, value in zip(PARTS, (split.train, split.cv, split.test), distortions, strict=False):
        losses = np.concatenate([of_rows(chunk) for chunk in in_memory(rows)])
        estimate = positive_interval(Score(value, losses - losses.mean()), rows.unit)
        metrics[name] = {"cost": value, "distortion": value}
        intervals[name] = {"cost": estimate, "distortion": estimate}
    return metrics, intervals
