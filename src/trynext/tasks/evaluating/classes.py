"""Whether predictions are of a quantity or of classes, and of which."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from trynext.data import target
from trynext.data.engines.scan import held
from trynext.data.table import Column, Table
from trynext.errors import InputError
from trynext.evaluation.scores import roc_auc
from trynext.formatting import listed
from trynext.settings import Settings
from trynext.tasks.evaluating.outputs import (
    LABEL_OPTION,
    Output,
    class_places,
    holds_labels,
    label_key,
    named_class,
)


def _is_whole(column: Column) -> bool:
    values = column.values[np.isfinite(column.values)]
    return bool((values == values.round()).all())


def _are_classes(counts: target.ValueCounts, outputs: Sequence[Output], task: str) -> bool:
    singles = [output.single for output in outputs]
    if task != "auto" or any(column is None for column in singles):
        return task != "regression"
    # Stars from 1 to 5 that are predicted as 3.4 are a quantity.
    may_be_quantity = counts.format.kind != "string" and len(counts.counts) > 2
    return target.looks_like_classes(counts) and (
        not may_be_quantity or all(map(_is_whole, filter(None, singles)))
    )


def _chance_of(output: Output, column: Column, classes: Sequence[str], positive: str | None) -> str:
    """By the heading; else data.positive; else 1, true or yes; else the class that it rises with."""
    assert output.single is not None
    heading = next(iter(output.columns))
    named, spelled = named_class(heading, classes), heading.casefold()
    if named and named.casefold() in spelled:  # the y of `pred_y` is not "yes"
        is_word = label_key(named) not in ("0", "1") or len(named) > 1
        if is_word or spelled.startswith(("prob", "p_", "p(")):  # and the 0 of `model_0` is no class
            return named
    for label in positive, "1":
        if label and (place := class_places([label], classes)[0]) >= 0 and (positive or _is_flag(classes)):
            return classes[place]
    labels = column.as_labels()
    actual = np.array([*class_places(labels.levels, classes), -1])[labels.values]
    known = (actual >= 0) & np.isfinite(output.single.values)
    if len(np.unique(actual[known])) < 2:
        return classes[1]
    return classes[int(roc_auc(actual[known] == 1, output.single.values[known]).value >= 0.5)]


def _is_flag(classes: Sequence[str]) -> bool:
    return {label_key(name) for name in classes} in ({"0", "1"}, {"-1", "1"})


def _with_labels(counts: target.ValueCounts, labels: Sequence[str]) -> target.ValueCounts:
    """With a count of 0 for each of `labels` that the column lacks."""
    known = dict(zip(counts.labels, counts.counts.values(), strict=True))
    for label in labels[: target.MOST_CLASSES + 1]:
        if label not in known and class_places([label], list(known))[0] < 0:
            known[label] = 0
    as_text = replace(counts.format, kind="string")
    return target.ValueCounts(as_text, known, max(counts.rows, 2 * len(labels)))


def _headed_classes(outputs: Sequence[Output], known: Sequence[str]) -> list[str]:
    """Those that probabilities are given for. `p_a` shows that `p_b` is of "b", even if no row is."""
    found = []
    for headings in (list(output.columns) for output in outputs if output.single is None):
        named = {heading: name for heading in headings if (name := named_class(heading, known))}
        stems = {heading[: -len(name)] for heading, name in named.items() if heading.endswith(name)}
        stem = stems.pop() if len(stems) == 1 else "" if set(named.values()) and not stems else None
        if stem is not None and all(name in named.values() for name in known):
            found += [h.removeprefix(stem) for h in headings if h not in named and h.startswith(stem)]
    return found


def find_classes(
    column: Column,
    outputs: Sequence[Output],
    settings: Settings,
    labels: Sequence[str] = (),
    others: Sequence[Column] = (),
) -> tuple[tuple[str, ...], list[Output]]:
    """The classes of the target `column`, none for a quantity, and the outputs with their `chance_of`.

    `labels`, and the values of the same target in `others` tables, are classes too.
    Of two, the positive is last: data.positive, else the one whose probability is given, else the rarer.
    """
    counts = target.tally(held(Table({column.name: column})), column.name)
    if not (labels or _are_classes(counts, outputs, settings.task)):
        target.quantities(counts)
        return (), list(outputs)
    elsewhere = [label for other in others for label in other.as_labels().levels]
    counts = _with_labels(counts, [*labels, *elsewhere, *_headed_classes(outputs, counts.labels)])
    if len(counts.counts) == 1:
        other = {"0": "1", "1": "0"}.get(label_key(counts.labels[0]))
        if other is None:
            raise InputError(
                f"The target {column.name!r} is {counts.labels[0]!r} in every row. Name the other classes"
                f" with {LABEL_OPTION}."
            )
        counts = _with_labels(counts, [other])
    positive = settings.data.positive
    classes, found = target.classes(counts, positive).classes, []
    for output in outputs:
        single = output.single
        if len(classes) == 2 and single is not None and not holds_labels(single, classes):
            output = replace(output, chance_of=_chance_of(output, column, classes, positive))
        found.append(output)
    if positive is None and found and found[0].chance_of == classes[0]:
        classes = classes[::-1]
    return classes, found


def encoded_target(column: Column, classes: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """y, and whether each row has one."""
    if not classes:
        if column.kind in ("string", "date") and not column.blank.all():
            raise InputError(
                f"The target {column.name!r} holds text, and the model predicts numbers. Correct it."
            )
        return np.nan_to_num(column.values), ~column.blank & np.isfinite(column.values)
    labels = column.as_labels()
    y = np.array([*class_places(labels.levels, classes), -1], np.int64)[labels.values]
    if (unknown := (y < 0) & ~labels.blank).any():
        names = [labels.levels[code] for code in np.unique(labels.values[unknown]).tolist()]
        raise InputError(
            f"The target {column.name!r} holds the unknown label {listed(names, 5)}. The model's classes are"
            f" {listed(classes)}. Spell the labels as it does, or remove those rows."
        )
    return np.maximum(y, 0), y >= 0
