"""Signs that rows are not independent, in which case a random split flatters the model."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.outcomes import Finding
from trynext.contracts.table import Column
from trynext.numerics.partition import hashed

# Correlations between neighbours that are worth a warning, if they are also this many errors from zero.
ALIKE_TARGETS, ALIKE_ERRORS, CLEAR_Z = 0.3, 0.15, 4.0
FEWEST_GROUPS = 30
FEWEST_ROWS = 50


def _standardised(values: Array) -> Array:
    """Ranks of one output, so that a few wild values decide nothing; several outputs as they are."""
    if values.shape[1] == 1:
        _, index, counts = np.unique(values[:, 0], return_inverse=True, return_counts=True)
        values = (np.cumsum(counts) - counts / 2)[index, None]
    values = values - values.mean(axis=0)
    return values / (np.sqrt((values**2).sum(axis=1).mean()) or 1)


@dataclass(frozen=True)
class Neighbours:
    """Rows in file order, with [m, outputs] targets and out-of-fold errors."""

    unit: Array
    targets: Array
    errors: Array

    @classmethod
    def of(cls, unit: Array, targets: Array, errors: Array) -> "Neighbours":
        return cls(unit, _standardised(targets), _standardised(errors))

    def likeness(self, values: Array, first: Array, second: Array) -> float:
        """The correlation over pairs of rows that the split may part; 0 unless it is clear of chance."""
        apart = self.unit[first] != self.unit[second]
        if apart.sum() < FEWEST_ROWS / 2:
            return 0.0
        left, right = values[first[apart]], values[second[apart]]
        products = (left * right).sum(axis=1)
        clear = products.mean() > CLEAR_Z * products.std() / np.sqrt(len(products))
        return float(2 * products.sum() / ((left**2).sum() + (right**2).sum())) if clear else 0.0

    def alike(self, order: Array) -> tuple[bool, bool]:
        """Whether rows that follow each other in `order` have like targets, and like errors."""
        targets, errors = (self.likeness(each, order[:-1], order[1:]) for each in (self.targets, self.errors))
        return targets >= ALIKE_TARGETS, errors >= ALIKE_ERRORS


def _is_sorted(values: Array) -> bool:
    steps = np.sign(np.diff(values[~np.isnan(values)]))
    moves = int(np.count_nonzero(steps))
    return moves >= 5 and abs(float(steps.sum())) >= 0.9 * moves


def _comes_in_blocks(values: Array) -> bool:
    blocks = 1 + int((values[1:] != values[:-1]).sum())
    return 2 < blocks <= min(len(np.unique(values)), len(values) / 5)


def _sorted_by_target(targets: Array) -> bool:
    changes = int(np.diff(targets, axis=0).any(axis=1).sum())
    return changes <= max(3 * targets.shape[1], len(targets) / 200) or _is_sorted(targets[:, 0])


def _in_time(rows: Neighbours, column: Column) -> Finding | None:
    dated = np.flatnonzero(~column.blank)
    if _is_sorted(column.values):
        runs = np.ptp(np.sign(np.diff(column.values[dated]))) > 1  # it both rises and falls
        sign = f"{'Long runs of rows' if runs else 'The rows'} are in order of {column.name!r}"
    elif any(rows.alike(dated[np.argsort(column.values[dated], kind="stable")])):
        sign = f"Rows that are close in {column.name!r} have like targets"
    else:
        return None
    message = (
        f"{sign}, but the split ignores time, so the model is scored on a past whose future it has seen."
        f" If it will predict later rows, set split.time to {column.name!r}."
    )
    return Finding("time_order", (column.name,), message)


def _in_groups(rows: Neighbours, column: Column) -> tuple[float, Finding] | None:
    present = np.flatnonzero(~column.blank)
    values = column.values[present]
    groups = len(np.unique(values))
    if not FEWEST_GROUPS <= groups <= 0.55 * len(present) or (values != values.round()).any():
        return None
    order = present[np.lexsort((hashed(present, 0), values))]  # neighbours in the file are alike anyway
    first, second = order[:-1], order[1:]
    same = column.values[first] == column.values[second]
    within = rows.likeness(rows.targets, first[same], second[same])
    if column.kind != "string":  # a quantity's neighbouring values are alike too, unlike a label's
        sizes = np.unique(values, return_counts=True)[1]
        beyond = np.arange(len(order)) + np.repeat(sizes, sizes)
        here, there = (
            rows.targets[order[beyond < len(order)]],
            rows.targets[order[beyond[beyond < len(order)]]],
        )
        between = max(float((here * there).sum(axis=1).mean()), 0.0)
        within = 0.0 if sizes.max() > 0.1 * len(values) or between > within / 2 else within - between
    if within < ALIKE_TARGETS:
        return None
    message = (
        f"Rows that share a {column.name!r} ({groups:,} groups) have like targets, and the split put them on"
        f" both sides. If the model will meet new values of {column.name!r}, its scores are too good:"
        " set split.group to it."
    )
    return within, Finding("groups", (column.name,), message)


def dependence(rows: Neighbours, columns: list[Column], by_time: bool, by_group: bool) -> Iterator[Finding]:
    """`columns` are the table's, other than the target, for the same rows."""
    if len(rows.unit) < FEWEST_ROWS or by_time:
        return
    dated = (_in_time(rows, column) for column in columns if column.kind == "date")
    grouped = [] if by_group else [_in_groups(rows, column) for column in columns if column.kind != "date"]
    likest = max(filter(None, grouped), key=lambda pair: pair[0], default=(0.0, None))[1]
    found = [finding for finding in (next(filter(None, dated), None), likest) if finding]
    if len(found) == 2:
        either = " Set only one of split.time and split.group: the one that fits how the model will be used."
        found[1] = replace(found[1], message=found[1].message + either)
    yield from found
    if found or _sorted_by_target(rows.targets):
        return
    targets, errors = rows.alike(np.arange(len(rows.unit)))
    # A file that is sorted by a feature has like targets side by side, and no harm follows.
    by_feature = any(
        _is_sorted(c.values) and np.ptp(np.diff(c.values)) != 0 for c in columns if c.kind == "number"
    )
    if errors or (targets and not by_feature):
        blocks = next((column.name for column in columns if _comes_in_blocks(column.values)), None)
        remedy = "name the column behind the order in split.time or split.group"
        if blocks:
            remedy = (
                f"they come in blocks of {blocks!r}, so set split.group to it if new values of it will come"
            )
        message = (
            f"Rows that are neighbours in the file have like {'errors' if errors else 'targets'}, as rows"
            f" ordered in time or by group do. A random split may then flatter the model: {remedy}."
        )
        yield Finding("time_order", (), message)
