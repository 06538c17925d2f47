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

MOST_GROUPS = 10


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


def target_groups(split: EncodedSplit, row: Array, column: str | None) -> list[str] | None:
    """The target, which the model never sees, in a few groups to show beside its results."""
    if column is None:
        return None
    cells = split.cells(row)[column]
    texts = np.array(cells.texts(), object)
    values, counts = np.unique(texts, return_counts=True)
    if cells.kind == "string" or len(values) <= MOST_GROUPS:
        common = set(values[np.argsort(-counts, kind="stable")[:MOST_GROUPS]])
        return [(text or "(blank)") if text in common else "(other)" for text in texts]
    thirds = np.searchsorted(np.nanquantile(cells.values, [1 / 3, 2 / 3]), cells.values)
    names = [f"low {column}", f"middle {column}", f"high {column}", "(blank)"]
    return [names[third] for third in np.where(cells.blank, 3, thirds)]
