"""What a user's model gave, checked and turned into numbers or into a probability for each class."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trynext.arrays import Array
from trynext.data.table import Column, shortest_spelling
from trynext.errors import InputError
from trynext.formatting import counted, listed, number

_TRUTHS = dict.fromkeys(["true", "yes", "y", "t"], "1") | dict.fromkeys(["false", "no", "n", "f"], "0")
LABEL_OPTION = "--label (in Python, labels=[...])"
SLACK = 1e-6  # float32 can put a probability this far outside 0 to 1


@dataclass(frozen=True)
class Output:
    """One model's answers: a column of numbers, labels or probabilities, or a column for each class."""

    name: str
    columns: dict[str, Column]
    # For a single column of probabilities, the class that they are the chance of.
    chance_of: str | None = None

    @property
    def single(self) -> Column | None:
        return next(iter(self.columns.values())) if len(self.columns) == 1 else None


def label_key(label: str) -> str:
    """The same for "Spam" and "spam ", and for 1, 1.0, true and yes."""
    key = label.strip().casefold()
    try:
        return shortest_spelling(float(key))
    except ValueError:
        return _TRUTHS.get(key, key)


def class_places(labels: Sequence[str], classes: Sequence[str]) -> list[int]:
    """Each label's place among the classes, or -1."""
    exact, keys = {name: k for k, name in enumerate(classes)}, [label_key(name) for name in classes]
    loose = {key: k for k, key in enumerate(keys) if keys.count(key) == 1}
    return [exact.get(label, loose.get(label_key(label), -1)) for label in labels]


def named_class(heading: str, classes: Sequence[str]) -> str | None:
    """The class that a heading such as `p_spam` or `P(spam)` ends in. The longest wins."""
    text = heading.rstrip(")]")
    starts = [0, *(match.end() for match in re.finditer(r"[\W_]|(?<=[^\W\d])(?=\d)", text))]
    places = class_places([heading, *(text[start:] for start in starts)], classes)
    return next((classes[place] for place in places if place >= 0), None)


def check_filled(output: Output, rows: Array) -> None:
    for heading, column in output.columns.items():
        empty = column.blank[rows] if column.kind == "string" else ~np.isfinite(column.values[rows])
        if empty.any():
            raise InputError(
                f"The predictions {heading!r} are blank or infinite in {counted(int(empty.sum()), 'row')},"
                f" first in row {rows[empty.argmax()]:,} (counting from 0). Fill them in, or remove those"
                " rows."
            )


def _numbers(heading: str, column: Column, rows: Array) -> Array:
    if column.kind in ("string", "date"):
        example = column.format.nearly[1] if column.format.nearly else column.take(rows[:1]).texts()[0]
        raise InputError(
            f"The predictions {heading!r} hold cells that are not numbers, such as {example!r}. Correct them"
            " or, if they are labels, set task=classification."
        )
    return column.values[rows]


def _chances(heading: str, column: Column, rows: Array) -> Array:
    values = _numbers(heading, column, rows) / (100 if column.format.unit == "%" else 1)
    if (outside := (values < -SLACK) | (values > 1 + SLACK)).any():
        raise InputError(
            f"The probabilities {heading!r} lie outside 0 to 1 in {counted(int(outside.sum()), 'row')}, such"
            f" as {number(values[outside.argmax()])} in row {rows[outside.argmax()]:,} (counting from 0)."
            " Divide percentages by 100, and put log odds through the sigmoid. If they predict a quantity,"
            " set task=regression."
        )
    return np.clip(values, 0, 1)


def holds_labels(column: Column, classes: Sequence[str]) -> bool:
    """Whether one column is meant as labels, and not as the probability of one class of two."""
    if column.kind != "number":
        return not (len(classes) == 2 and column.format.nearly)
    values = column.values[np.isfinite(column.values)]
    if (values != values.round()).any() or column.format.unit == "%":
        return False
    distinct = [shortest_spelling(value) for value in np.unique(values)[:12].tolist()]
    if len(classes) != 2 or min(class_places(distinct, classes), default=0) >= 0:
        return True
    return len(distinct) <= 10 and not set(distinct) <= {"0", "1"}


def _of_labels(heading: str, column: Column, classes: Sequence[str], rows: Array) -> Array:
    labels = column.take(rows).as_labels()
    found = np.array(class_places(labels.levels, classes))[labels.values]
    if (unknown := found < 0).any():
        names = [labels.levels[code] for code in np.unique(labels.values[unknown]).tolist()]
        raise InputError(
            f"The predictions {heading!r} hold the unknown label {listed(names, 5)}, in"
            f" {counted(int(unknown.sum()), 'row')}. The classes are {listed(classes)}. Spell the labels as"
            f" the target does, or name a class that it lacks with {LABEL_OPTION}."
            + (" If they predict a quantity, set task=regression." if column.kind == "number" else "")
        )
    return np.eye(len(classes), dtype=np.float32)[found]


def _of_each_class(output: Output, classes: Sequence[str], rows: Array) -> Array:
    names = [named_class(heading, classes) for heading in output.columns]
    if missing := [name for name in classes if name not in names]:
        raise InputError(
            f"The predictions {output.name!r} have no probability for the label {listed(missing, 5)}. They"
            f" have {listed(list(output.columns))}. Give a column for each class, whose name ends in that"
            " class."
        )
    if len(names) > len(classes):
        extra = [
            h for h, name in zip(output.columns, names, strict=True) if name is None or names.count(name) > 1
        ]
        raise InputError(
            f"Among the probabilities, {listed(extra, 5)} should each end in a different one of"
            f" {listed(classes)}. Leave them out, or name a class that the target lacks with {LABEL_OPTION}."
        )
    found = np.empty((len(rows), len(classes)))
    for name, (heading, column) in zip(names, output.columns.items(), strict=True):
        found[:, classes.index(str(name))] = _chances(heading, column, rows)
    totals = found.sum(axis=1)
    if (off := np.abs(totals - 1) > min(0.01 + 0.005 * len(classes), 0.1)).any():  # as rounding to 0.01 can
        raise InputError(
            f"The probabilities {output.name!r} add up to {number(totals[off.argmax()])} in row"
            f" {rows[off.argmax()]:,} (counting from 0), and not to 1. Divide each row by its sum."
        )
    found /= totals[:, None]
    return found


def as_predictions(output: Output, classes: Sequence[str], rows: Array) -> Array:
    """For those rows: [m] numbers, or [m, classes] probabilities, which are 0 and 1 for bare labels."""
    check_filled(output, rows)
    heading, column = next(iter(output.columns)), output.single
    if column is None:
        if not classes:
            raise InputError(f"The predictions {output.name!r} have several columns. A quantity needs one.")
        return _of_each_class(output, classes, rows)
    if not classes:
        return _numbers(heading, column, rows)
    if output.chance_of is None and holds_labels(column, classes):
        return _of_labels(heading, column, classes, rows)
    if len(classes) != 2:
        raise InputError(
            f"The predictions {heading!r} are one column of numbers, and the target has {len(classes)}"
            " classes. Give labels, or a probability for each class as in --prediction 'p_*', or set"
            " task=regression."
        )
    chance = _chances(heading, column, rows)
    return np.column_stack([chance, 1 - chance] if output.chance_of == classes[0] else [1 - chance, chance])


def has_probabilities(predicted: Array) -> bool:
    return predicted.ndim > 1 and bool(((predicted > 0) & (predicted < 1)).any())
