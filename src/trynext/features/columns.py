"""What one column of the training rows becomes: a number, a category, words, or the parts of a date."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from trynext.arrays import Array
from trynext.data.features import Category, Number, Vocabulary
from trynext.data.table import Column, ColumnFormat, Table, typical_size
from trynext.features import dates
from trynext.features.text import learn_vocabulary

MOST_LEVELS = 5000
# The flags of a number that is only a bound, such as <2.3, and its qualifier under each.
SIDES = {"below": -1, "above": 1}


def is_free_text(column: Column) -> bool:
    """Whether a column holds sentences: several words to a cell, and cells that seldom repeat."""
    if column.kind != "string":
        return False
    present = column.values[~column.blank]
    distinct = np.unique(present)
    if len(distinct) <= max(10, min(0.3 * len(present), 1000)):
        return False
    cells = [column.levels[code] for code in distinct[:: 1 + len(distinct) // 500].tolist()]
    # Scripts without spaces take several bytes for each character.
    words = [len(cell.split()) + (len(cell.encode()) - len(cell)) / 6 for cell in cells]
    return bool(np.mean(words) >= 3)


def derived(table: Table, name: str, column: str) -> Column:
    """The column itself, or the part of it that a feature called "<column>.<part>" stands for."""
    if name == column:
        return table[column]
    part, source = name[len(column) + 1 :], table[column]
    if part in SIDES:
        return Column(ColumnFormat(name, "number"), 1.0 * (source.filled_qualifiers == SIDES[part]))
    return Column(ColumnFormat(name, "number"), dates.PARTS[part](source.local))


def learn_number(values: Array, name: str, column: str, keep_constant: bool = False) -> Number | None:
    present = values[np.isfinite(values)]
    distinct, has_blanks = len(np.unique(present)), len(present) < len(values)
    if distinct == 0 or (distinct + has_blanks < 2 and not keep_constant):
        return None
    scale = (float(present.std(ddof=1)) if distinct > 1 else 0) or 1.0  # squares of 1e-200 underflow
    bounds = float(present.min()), float(present.max())
    return Number(name, column, float(present.mean()), scale, *bounds, distinct, has_blanks)


def learn_category(labels: Column, column: str, keep_constant: bool = False) -> Category | None:
    levels = (*labels.levels, "")
    counts = np.bincount(labels.values % len(levels), minlength=len(levels))
    seen = np.flatnonzero(counts)
    # With many levels, one that is seen once could only be memorised.
    kept = seen if len(seen) <= 20 else np.flatnonzero(counts > 1)
    if (len(seen) < 2 and not keep_constant) or len(kept) == 0:
        return None
    order = sorted(kept.tolist(), key=lambda code: (-counts[code], levels[code]))
    return Category(labels.name, column, tuple(levels[code] for code in order[:MOST_LEVELS]))


def learn_words(labels: Column) -> Vocabulary:
    """Of short texts that repeat, such as job titles. A word counts once two rows have it."""
    counts = np.bincount(labels.values[~labels.blank], minlength=len(labels.levels)).clip(max=2)
    texts = tuple(
        text for text, count in zip(labels.levels, counts.tolist(), strict=True) for _ in range(count)
    )
    return learn_vocabulary(replace(labels, values=np.arange(len(texts), dtype=np.int32), levels=texts))


def useful_parts(
    train: Table, name: str, numbers: Sequence[Number], y: Array | None, classes: int
) -> list[Column]:
    """The parts of a date or time that vary and, in a small table, that say something about `y`."""
    is_time = train[name].kind == "time"
    if is_time and ((train[name].values < 0) | (train[name].values > dates.DAY)).any():
        return []  # a duration
    parts = [derived(train, f"{name}.{part}", name) for part in (["hour"] if is_time else dates.PARTS)]
    parts = [part for part in parts if len(np.unique(part.values[~part.blank])) > 1]
    if y is None or len(train) >= dates.AMPLE_ROWS:
        return parts
    scaled = [np.nan_to_num((train[each.name].values - each.mean) / each.scale) for each in numbers]
    residuals = dates.unexplained(np.eye(classes)[y] if classes else y[:, None], scaled)
    return [part for part in parts if dates.explains(part.values, residuals)]


def for_later_files(column: Column, levels: tuple[str, ...]) -> ColumnFormat:
    """The column's format is saved with the model, so it keeps no cell but the `levels` in use."""
    typical = typical_size(column.values) if column.kind == "number" else 0.0
    levels = tuple(sorted(filter(None, levels))) if column.format.levels else ()
    largest = float(np.abs(column.values[~column.blank]).max(initial=0)) if column.format.unit == "%" else 0.0
    format = replace(column.format, spellings={}, levels=levels, nearly=None, origin=None)
    bounded = format.bounded or (column.kind == "number" and column.qualifiers is not None)
    return replace(format, typical=typical, largest=largest, bounded=bounded)
