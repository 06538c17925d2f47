"""Which rows must stay together, and the cut by time."""

from collections.abc import Sequence

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.errors import InputError
from trynext.contracts.outcomes import TEST, TRAIN
from trynext.contracts.table import Column
from trynext.numerics.partition import FEWEST_UNITS, cut_rows, hashed
from trynext.numerics.runs import first_equal, least_within, run_starts, sorted_runs
from trynext.tasks.copies import cell_keys

# Neighbours in time are not independent, so intervals count this many spans of time in place of rows.
SPANS = 250
# With groups, at most this share of training rows may be later than the middle test row. Chance gives half.
MOST_OVERLAP = 0.25


def count_units(unit: Array) -> int:
    """Of units that are numbered by their first row."""
    return int(np.count_nonzero(unit == np.arange(len(unit), dtype=unit.dtype)))


def value_keys(column: Column, row: Array) -> Array:
    """64 bits for each group or identifier, from its value. A blank is a group of one."""
    return np.where(column.blank, hashed(row, 0), cell_keys(column))


def group_keys(group: Column, row: Array) -> Array:
    """From the spelling, as a file's groups are read as text and a DataFrame's may be numbers."""
    return value_keys(group.as_labels(), row)


def grouped(name: str, keys: Array, originals: Array) -> Array:
    """A unit for each group, with groups that share a copied row joined."""
    groups = first_equal(keys)
    count = count_units(groups)
    if count < FEWEST_UNITS:
        raise InputError(
            f"split.group: {name!r} has {count} distinct value(s), and the three parts need one each."
            " Choose a column with more groups."
        )
    if count_units(originals) == len(originals):
        return groups
    unit = groups
    while not np.array_equal(unit, joined := least_within(least_within(unit, originals), groups)):
        unit = joined
    # Chains of shared rows can join most groups into one, which no split could use.
    return unit if count_units(unit) >= max(FEWEST_UNITS, count / 2) else groups


def _groups_overlap(name: str) -> InputError:
    return InputError(
        f"The groups of split.group cover much the same span of {name!r}, so no split can both keep them"
        " whole and test on later rows. Keep only split.time if the model will predict the future of these"
        " groups, or only split.group if it will meet new ones."
    )


def cut_by_time(
    name: str, times: Array, groups: Array | None, fractions: Sequence[float]
) -> tuple[Array, Array, Array]:
    """Each row's part and unit, and the rows from newest to oldest. A group dates from its first row."""
    moments = times if groups is None else least_within(times, groups)
    order, sizes = map(np.concatenate, zip(*sorted_runs(len(moments), moments.__getitem__), strict=True))
    if len(sizes) < FEWEST_UNITS:
        if groups is not None and len(np.unique(times)) >= FEWEST_UNITS:
            raise _groups_overlap(name)
        raise InputError(
            f"split.time: {name!r} has {len(sizes)} distinct time(s), and the three parts need one each."
            " Choose a finer column."
        )
    parts, span = np.empty(len(order), np.int8), np.empty(len(order), np.int16)
    parts[order] = cut_rows(sizes, fractions)
    if groups is not None and np.mean(times[parts == TRAIN] > np.median(times[parts == TEST])) > MOST_OVERLAP:
        raise _groups_overlap(name)
    starts = run_starts(sizes)
    wanted = (-(-np.arange(SPANS) * len(order) // SPANS)).astype(starts.dtype)
    edges = np.append(starts, np.int32(len(order)))[np.searchsorted(starts, wanted)]
    span[order] = np.repeat(np.arange(SPANS, dtype=np.int16), np.diff(edges, append=len(order)))
    return parts, 3 * span + parts, order[::-1]
