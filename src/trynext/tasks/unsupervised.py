"""What the tasks without a supervised target share: their split, metric, families and scores."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.errors import InputError
from trynext.contracts.job import Job
from trynext.contracts.outcomes import PARTS, Estimate
from trynext.contracts.rows import Category, Number, Rows
from trynext.contracts.settings import Settings
from trynext.engines.memory import in_memory
from trynext.features.encoder import Encoder, columns_of
from trynext.models.families import family, suited
from trynext.numerics.intervals import positive_interval
from trynext.numerics.scores import Score
from trynext.tasks.encoded import EncodedSplit
from trynext.tasks.scanning import open_table
from trynext.tasks.splitting import split_table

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


def with_features(
    split: EncodedSplit, keeps: Callable[[Number | Category], bool], words: bool
) -> EncodedSplit:
    """The split with only the numbers and categories that `keeps`, and with or without its free text."""
    layout = split.encoder.layout
    numbers, categories = (
        np.array([*map(keeps, each)], bool) for each in (layout.numbers, layout.categories)
    )
    if numbers.all() and categories.all() and (words or not layout.vocabularies):
        return split
    layout = replace(
        layout,
        numbers=tuple(compress(layout.numbers, numbers)),
        categories=tuple(compress(layout.categories, categories)),
        vocabularies=layout.vocabularies if words else (),
    )

    def narrowed(rows: Rows) -> Rows:
        kept = replace(rows, layout=layout, numbers=rows.numbers[:, numbers], codes=rows.codes[:, categories])
        return kept if words else replace(kept, words=None)

    formats = tuple(format for format in split.encoder.formats if format.name in columns_of(layout))
    train, cv, test = map(narrowed, (split.train, split.cv, split.test))
    return replace(split, encoder=Encoder(formats, layout), train=train, cv=cv, test=test)


def split_points(job: Job, task: str) -> EncodedSplit:
    """A table split for a method that measures distance. A target, if one is named, is no feature.

    A date is one number: with its hour, weekday and month, it would weigh as much as eight other columns.
    """
    with open_table(job) as scan:
        split = split_table(job.settings, scan, task)
    return with_features(split, lambda feature: feature.name == feature.column, words=True)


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
