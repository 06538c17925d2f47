"""A target column as quantities or as classes."""

import numpy as np

from trynext.contracts.errors import InputError
from trynext.contracts.table import Column
from trynext.contracts.wording import listed
from trynext.tasks.splitting import Target

MOST_CLASSES = 1000


def looks_like_classes(column: Column) -> bool:
    """Text, two values, a few whole numbers that recur, or up to 30 that are about equally common."""
    if column.kind != "number":
        return column.kind == "string"
    values, counts = np.unique(column.values[~column.blank], return_counts=True)
    if len(values) <= 2:
        return True
    if (values != np.round(values)).any() or counts.mean() < 3:
        return False
    return len(values) <= 10 or (len(values) <= 30 and counts.max() <= 1.5 * counts.min())


def quantities(column: Column) -> Target:
    if column.kind != "number":
        example = next((cell for cell in column.texts() if cell[:1].isalpha()), column.texts()[0])
        raise InputError(
            f"The target {column.name!r} holds cells that are not numbers, such as {example!r}."
            " Correct them, or set task=classification."
        )
    known = np.isfinite(column.values)
    if len(np.unique(column.values[known])) < 2:
        raise InputError(f"The target {column.name!r} never varies, so there is nothing to predict.")
    return Target(column.values, known, column.format)


def _positive_index(column: Column, names: list[str], positive: str) -> int:
    spellings = [name.casefold() for name in names]
    if positive in names or positive.casefold() in spellings:
        return names.index(positive) if positive in names else spellings.index(positive.casefold())
    raise InputError(f"data.positive is {positive!r}, but {column.name!r} holds {listed(names)}. Name one.")


def classes(column: Column, positive: str | None) -> Target:
    """Of two classes, the positive one comes second: the rarer unless `positive` names it."""
    labels = column.as_labels()
    known = ~labels.blank
    codes, counts = np.unique(labels.values[known], return_counts=True)
    if len(codes) < 2:
        raise InputError(f"The target {column.name!r} never varies, so there is nothing to predict.")
    if len(codes) > MOST_CLASSES or len(codes) > max(20, known.sum() / 2):
        raise InputError(
            f"The target {column.name!r} has {len(codes):,} classes in {known.sum():,} rows. The limit is"
            f" {MOST_CLASSES:,}, with two rows each on average. Merge rare classes or, if it is a quantity,"
            " make every cell a number and set task=regression."
        )
    if column.kind == "string":
        alphabetical = np.argsort([labels.levels[code] for code in codes])
        codes, counts = codes[alphabetical], counts[alphabetical]
    names = [labels.levels[code] for code in codes]
    notes = []
    if len(codes) == 2:
        second = int(counts[1] <= counts[0]) if positive is None else _positive_index(column, names, positive)
        if second == 0:
            codes, names = codes[::-1], names[::-1]
        notes.append(f"The positive class is {names[1]!r}, {counts[second] / counts.sum():.1%} of rows.")
    elif positive is not None:
        raise InputError(f"data.positive needs two classes, and {column.name!r} has {len(codes)}. Remove it.")
    elif column.kind == "number":
        notes.append(
            f"The {len(codes)} values of {column.name!r} are treated as classes. If they are a quantity,"
            " set task=regression."
        )
    index = np.zeros(len(labels.levels) + 1, np.int64)
    index[codes] = np.arange(len(codes))
    return Target(index[labels.values], known, column.format, tuple(names), tuple(notes))
