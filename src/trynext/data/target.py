"""A target column as quantities or as classes."""

import math
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from trynext.arrays import Array
from trynext.data.engines.scan import Scan
from trynext.data.table import UNKNOWN_CLOCK, Column, ColumnFormat, Table
from trynext.errors import InputError
from trynext.formatting import listed
from trynext.persistence.stored import Stored

MOST_CLASSES = 1000


@dataclass(frozen=True)
class Target(Stored):
    """What is predicted. Without a format, nothing is."""

    format: ColumnFormat | None = None
    classes: tuple[str, ...] = ()
    counts: tuple[int, ...] = ()  # the rows of each class, or those that have a quantity
    weight: str | None = None  # the column of row weights
    mean_weight: float = 1.0  # of training rows. Weights are divided by it, so that lambda keeps its meaning.

    def weights(self, table: Table) -> Array | None:
        return None if self.weight is None else table[self.weight].values / self.mean_weight

    def encode(self, table: Table) -> tuple[Array, Array]:
        """y, as float64 or as int64 indices into `classes`, and whether each row has one."""
        if self.format is None:
            return np.zeros(len(table)), np.ones(len(table), bool)
        column = table[self.format.name]
        if not self.classes:
            return column.values, np.isfinite(column.values)
        labels, index = column.as_labels(), {name: k for k, name in enumerate(self.classes)}
        y = np.array([*(index.get(level, -1) for level in labels.levels), -1], np.int64)[labels.values]
        return np.maximum(y, 0), y >= 0


NO_TARGET = Target()


@dataclass(frozen=True)
class ValueCounts:
    """How often each value of a column occurs. Counting stops soon after `MOST_CLASSES` values."""

    format: ColumnFormat
    counts: dict[Any, int]  # by text, or by number, in ascending order
    rows: int  # that are not blank

    @property
    def name(self) -> str:
        return self.format.name

    @property
    def labels(self) -> list[str]:
        """The values in the user's spelling."""
        if self.format.kind == "string":
            return list(self.counts)
        return Column(self.format, np.array(list(self.counts), float)).texts()


def _count(name: str, table: Table, row: Array) -> tuple[dict[Any, int], int]:
    column = table[name]
    values, counts = np.unique(column.values[~column.blank], return_counts=True)
    kept = values[: MOST_CLASSES + 1].tolist()
    keys = [column.levels[code] for code in kept] if column.kind == "string" else kept
    return dict(zip(keys, counts[: len(keys)].tolist(), strict=True)), int(counts.sum())


def tally(scan: Scan, name: str) -> ValueCounts:
    counts: Counter[Any] = Counter()
    rows = 0
    for found, present in scan.map("Reading the target", partial(_count, name), [name]):
        rows += present
        if len(counts) <= MOST_CLASSES:
            counts.update(found)
    return ValueCounts(scan.format_of(name), dict(sorted(counts.items())), rows)


def looks_like_classes(column: ValueCounts) -> bool:
    """Text, two values, a few whole numbers that recur, or up to 30 that are about equally common."""
    if column.format.nearly:
        kind, cell = column.format.nearly
        raise InputError(
            f"The target {column.name!r} is mostly {kind}s, but has cells such as {cell!r}. Add them to"
            " read.missing to drop their rows or, if its values are classes, set task=classification."
        )
    if column.format.kind in ("string", "date") or column.format.bounded:
        return column.format.kind == "string"
    values, counts = np.array(list(column.counts)), np.array(list(column.counts.values()))
    if len(values) <= 2:
        return True
    if column.format.kind == "time" or (values != np.round(values)).any() or counts.mean() < 3:
        return False
    return len(values) <= 10 or (len(values) <= 30 and counts.max() <= 1.5 * counts.min())


def _never_varies(column: ValueCounts) -> InputError:
    fault = "never varies" if column.rows else "is blank in every row"
    return InputError(f"The target {column.name!r} {fault}, so there is nothing to predict. Name another.")


def quantities(column: ValueCounts) -> Target:
    if column.format.kind in ("string", "date") and column.counts:
        example = next((cell for cell in column.labels if cell[:1].isalpha()), column.labels[0])
        raise InputError(
            f"The target {column.name!r} holds cells that are not numbers, such as {example!r}, so regression"
            " does not apply. Correct them, drop their rows with read.numbers, or set task=classification"
            " with a metric for classes."
        )
    if column.format.convention == UNKNOWN_CLOCK:
        raise InputError(
            f"The target {column.name!r} has times such as {column.labels[0]}, which may count hours or"
            " minutes. Set read.clock=hours or read.clock=minutes."
        )
    if sum(map(math.isfinite, column.counts)) < 2:
        raise _never_varies(column)
    # The format is saved with the model, which must hold nothing of the test rows' values.
    return Target(replace(column.format, spellings={}, typical=0.0), counts=(column.rows,))


def _positive_index(column: ValueCounts, names: list[str], positive: str) -> int:
    spellings = [name.casefold() for name in names]
    if positive in names or positive.casefold() in spellings:
        return names.index(positive) if positive in names else spellings.index(positive.casefold())
    raise InputError(f"data.positive is {positive!r}, but {column.name!r} holds {listed(names)}. Name one.")


def classes(column: ValueCounts, positive: str | None) -> Target:
    """Of two classes, the positive one comes second: the rarer unless `positive` names it."""
    names, counts = column.labels, list(column.counts.values())
    if len(names) < 2:
        raise _never_varies(column)
    if len(names) > MOST_CLASSES or len(names) > max(20, column.rows / 2):
        found = f"over {MOST_CLASSES:,}" if len(names) > MOST_CLASSES else f"{len(names):,}"
        raise InputError(
            f"The target {column.name!r} has {found} classes in {column.rows:,} rows. Classes need two rows"
            f" each on average, and the limit is {MOST_CLASSES:,}. Merge rare classes or, for a quantity,"
            " set task=regression with a metric such as rmse; read.numbers"
            " drops the rows where it is not a number."
        )
    if len(names) == 2:
        second = int(counts[1] <= counts[0]) if positive is None else _positive_index(column, names, positive)
        if second == 0:
            names, counts = names[::-1], counts[::-1]

    elif positive is not None:
        raise InputError(f"data.positive needs two classes, and {column.name!r} has {len(names)}. Remove it.")

    return Target(replace(column.format, typical=0.0, nearly=None), tuple(names), tuple(counts))
