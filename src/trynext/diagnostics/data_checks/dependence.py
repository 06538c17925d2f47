"""Signs that rows are not independent, in which case a random split flatters the model."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from trynext.arrays import Array
from trynext.data.table import Column
from trynext.diagnostics.data_checks.association import targets
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.partition import hashed
from trynext.settings.thresholds.data_checks import DependenceLimits


def _standardised(values: Array) -> Array:
    """Ranks of one output, so that a few wild values decide nothing; several outputs as they are."""
    if values.shape[1] == 1:
        _, index, counts = np.unique(values[:, 0], return_inverse=True, return_counts=True)
        values = (np.cumsum(counts) - counts / 2)[index, None]
    values = values - values.mean(axis=0)
    return values / (np.sqrt((values**2).sum(axis=1).mean()) or 1)


@dataclass(frozen=True)
class Dependence:
    """One sign, and the column that shows it, if any does."""

    sign: Literal["sorted", "sorted_runs", "close_in_time", "groups", "like_errors", "like_targets"]
    column: str | None
    groups: int = 0


@dataclass(frozen=True)
class Neighbours:
    """Rows in file order, with [m, outputs] targets and out-of-fold errors."""

    group: Array
    targets: Array
    errors: Array

    @classmethod
    def of(cls, group: Array, targets: Array, errors: Array) -> "Neighbours":
        return cls(group, _standardised(targets), _standardised(errors))

    def likeness(self, values: Array, first: Array, second: Array) -> float:
        """The correlation over pairs of rows that the split may part; 0 unless it is clear of chance."""
        apart = self.group[first] != self.group[second]
        if apart.sum() < DependenceLimits.FEWEST_ROWS / 2:
            return 0.0
        left, right = values[first[apart]], values[second[apart]]
        products = (left * right).sum(axis=1)
        clear = products.mean() > DependenceLimits.CLEAR_Z * products.std() / np.sqrt(len(products))
        return float(2 * products.sum() / ((left**2).sum() + (right**2).sum())) if clear else 0.0

    def alike(self, order: Array) -> tuple[bool, bool]:
        """Whether rows that follow each other in `order` have like targets, and like errors."""
        targets, errors = (self.likeness(each, order[:-1], order[1:]) for each in (self.targets, self.errors))
        return targets >= DependenceLimits.ALIKE_TARGETS, errors >= DependenceLimits.ALIKE_ERRORS


def _is_sorted(values: Array) -> bool:
    steps = np.sign(np.diff(values[~np.isnan(values)]))
    moves = int(np.count_nonzero(steps))
    return moves >= 5 and abs(float(steps.sum())) >= DependenceLimits.SORTED * moves


def _comes_in_blocks(values: Array) -> bool:
    blocks = 1 + int((values[1:] != values[:-1]).sum())
    return 2 < blocks <= min(len(np.unique(values)), len(values) / 5)


def _sorted_by_target(targets: Array) -> bool:
    changes = int(np.diff(targets, axis=0).any(axis=1).sum())
    return changes <= max(3 * targets.shape[1], len(targets) / 200) or _is_sorted(targets[:, 0])


def _in_time(rows: Neighbours, column: Column) -> Dependence | None:
    dated = np.flatnonzero(~column.blank)
    if _is_sorted(column.values):
        runs = np.ptp(np.sign(np.diff(column.values[dated]))) > 1  # it both rises and falls
        return Dependence("sorted_runs" if runs else "sorted", column.name)
    alike = rows.alike(dated[np.argsort(column.values[dated], kind="stable")])
    return Dependence("close_in_time", column.name) if any(alike) else None


def _in_groups(rows: Neighbours, column: Column) -> tuple[float, Dependence] | None:
    present = np.flatnonzero(~column.blank)
    values = column.values[present]
    groups = len(np.unique(values))
    if (
        not DependenceLimits.FEWEST_GROUPS <= groups <= DependenceLimits.MOST_GROUPS * len(present)
        or (values != values.round()).any()
    ):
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
        within = (
            0.0
            if sizes.max() > DependenceLimits.LARGEST_GROUP * len(values) or between > within / 2
            else within - between
        )
    if within < DependenceLimits.ALIKE_TARGETS:
        return None
    return within, Dependence("groups", column.name, groups)


def dependence(evaluation: Evaluation, target: str, by_group: bool) -> Iterator[Dependence]:
    """`by_group` says that the split already keeps the user's groups whole."""
    evaluation = evaluation[np.argsort(evaluation.data.row)[: DependenceLimits.MOST_ROWS]]
    wanted, by_time = targets(evaluation.data), evaluation.data.time is not None
    rows = Neighbours.of(evaluation.group, wanted, wanted - evaluation.predictions.reshape(wanted.shape))
    columns = [column for name, column in evaluation.data.cells().columns.items() if name != target]
    if len(rows.group) < DependenceLimits.FEWEST_ROWS or by_time:
        return
    dated = (_in_time(rows, column) for column in columns if column.kind == "date")
    grouped = [] if by_group else [_in_groups(rows, column) for column in columns if column.kind != "date"]
    likest = max(filter(None, grouped), key=lambda pair: pair[0], default=(0.0, None))[1]
    found = [finding for finding in (next(filter(None, dated), None), likest) if finding]

    yield from found
    if found or _sorted_by_target(rows.targets):
        return
    like_targets, like_errors = rows.alike(np.arange(len(rows.group)))
    # A file that is sorted by a feature has like targets side by side, and no harm follows.
    by_feature = any(
        _is_sorted(c.values) and np.ptp(np.diff(c.values)) != 0 for c in columns if c.kind == "number"
    )
    if like_errors or (like_targets and not by_feature):
        blocks = next((column.name for column in columns if _comes_in_blocks(column.values)), None)
        yield Dependence("like_errors" if like_errors else "like_targets", blocks)
