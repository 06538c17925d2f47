"""Which rows must stay together, and the cut by time."""

from collections.abc import Sequence

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.errors import InputError
from trynext.contracts.table import Column
from trynext.numerics.partition import FEWEST_UNITS, cut
from trynext.tasks.copies import first_alike

# Neighbours in time are not independent, so intervals count this many spans of time in place of rows.
SPANS = 250


def _least_within(label: Array, unit: Array) -> Array:
    """For each row, the least label in its unit. Units are numbered by a row of theirs."""
    least = label.copy()
    np.minimum.at(least, unit, label)
    return least[unit]


def grouped(group: Column, originals: Array) -> Array:
    """A unit for each group, with groups that share a copied row joined. A blank is a group of one."""
    rows = len(originals)
    groups = np.where(group.blank, np.arange(rows), first_alike([group], rows))
    count = len(np.unique(groups))
    if count < FEWEST_UNITS:
        raise InputError(
            f"split.group: {group.name!r} has {count} distinct value(s), and the three parts need one each."
            " Choose a column with more groups."
        )
    unit = groups
    while not np.array_equal(unit, joined := _least_within(_least_within(unit, originals), groups)):
        unit = joined
    # Chains of shared rows can join most groups into one, which no split could use.
    return unit if len(np.unique(unit)) >= max(FEWEST_UNITS, count / 2) else groups


def cut_by_time(time: Column, groups: Array | None, fractions: Sequence[float]) -> tuple[Array, Array, Array]:
    """Each row's part and unit, and the rows from newest to oldest. A group dates from its first row."""
    if time.kind == "string":
        raise InputError(f"split.time: {time.name!r} holds text. Choose a column of dates or numbers.")
    moments = time.values if groups is None else _least_within(time.values, groups)
    _, moment, sizes = np.unique(moments, return_inverse=True, return_counts=True)
    if len(sizes) < FEWEST_UNITS:
        raise InputError(
            f"split.time: {time.name!r} has {len(sizes)} distinct time(s), and the three parts need one each."
            " Choose a finer column."
        )
    parts = cut(sizes, fractions)
    span = 3 * ((np.cumsum(sizes) - sizes) * SPANS // len(moments)) + parts
    return parts[moment], span[moment], np.argsort(moment, kind="stable")[::-1]
