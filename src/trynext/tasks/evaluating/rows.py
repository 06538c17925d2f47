"""A table that is to be evaluated, as a `Dataset`."""

from collections.abc import Sequence

import numpy as np

from trynext.arrays import Array
from trynext.data.dataset import Dataset
from trynext.data.hashing import cell_keys, row_keys
from trynext.data.table import Table
from trynext.data.weights import row_weights
from trynext.errors import InputError
from trynext.evaluation.groups import group_keys, grouped
from trynext.features.identifiers import is_identifier
from trynext.settings import Settings
from trynext.settings.thresholds.splitting import SplitLimits
from trynext.tasks.evaluating.classes import encoded_target
from trynext.tasks.tabular.duplicates import chance_of_repeats, distinct_rows, original_rows

SURVEYED_ROWS = 20_000


def _copies(table: Table, inputs: Sequence[str], answer: Array) -> Array:
    """For each row, the first of its copies."""
    if not inputs:
        return np.arange(len(table))

    def expected(asked: Array) -> Array:
        chance = chance_of_repeats(table.take(slice(SURVEYED_ROWS)), inputs, len(table))
        return np.zeros(asked.sum()) if chance is None else chance(table.take(asked))

    return original_rows(row_keys(table, inputs), answer, expected)


def _groups(table: Table, inputs: Sequence[str], answer: Array, settings: Settings) -> Array:
    """Rows that are not independent: those of a group or of a span of time, and copies."""
    split = settings.split
    if split.time is not None and split.group is None:
        if table[split.time].kind == "string":
            raise InputError(f"split.time: {split.time!r} holds text. Choose a column of dates or numbers.")
        times = table[split.time].values
        return np.searchsorted(np.sort(times), times) * SplitLimits.SPANS // len(times)
    copies = _copies(table, inputs, answer)
    if split.group is None:
        return copies
    return grouped(split.group, group_keys(table[split.group], np.arange(len(table))), copies, fewest=1)


def dataset_of(table: Table, settings: Settings, classes: tuple[str, ...], has_labels: bool) -> Dataset:
    """Without the rows that lack a target or weigh nothing."""
    data, split = settings.data, settings.split
    y, usable = np.zeros(len(table), np.int64 if classes else float), np.ones(len(table), bool)
    if has_labels:
        y, usable = encoded_target(table[str(data.target)], classes)
    weight = None if data.weight is None else row_weights(table[data.weight])
    row = np.flatnonzero(usable if weight is None else usable & (weight > 0))
    if len(row) < 2:
        raise InputError(f"The table has {len(row)} row(s) with a target and a weight. Give at least two.")
    names = [name for name in table.columns if name not in (data.target, data.weight, split.group)]
    head = table.take(slice(SURVEYED_ROWS))
    distinct = distinct_rows(head, list(head.columns)) if head.columns else row
    identifiers = [n for n in names if n not in data.keep and is_identifier(head[n].take(distinct), distinct)]
    answer = cell_keys(table[str(data.target)]) if has_labels else np.arange(len(table))
    group = _groups(table, [name for name in names if name not in identifiers], answer, settings)
    return Dataset(
        table,
        tuple(names),
        y[row],
        row,
        group[row].astype(np.int64),
        classes,
        time=None if split.time is None else table[split.time].values[row],
        weight=None if weight is None else weight[row] / weight[row].mean(),
        identifiers=tuple(identifiers),
        target=data.target,
    )
