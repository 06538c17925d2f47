"""Which rows must stay together, and their assignment to the train, CV and test parts."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from trynext.arrays import Array
from trynext.data.hashing import cell_keys
from trynext.data.table import Column
from trynext.errors import InputError
from trynext.evaluation.partition import DROPPED, FEWEST_GROUPS, TEST, TRAIN, assign_parts, cut_rows, hashed
from trynext.numerics.runs import counts_of, first_equal, least_within, run_starts, sorted_runs
from trynext.settings.data import SplitSettings
from trynext.settings.thresholds.splitting import SplitLimits


def count_groups(group: Array) -> int:
    """Of groups that are numbered by their first row."""
    return int(np.count_nonzero(group == np.arange(len(group), dtype=group.dtype)))


def value_keys(column: Column, row: Array) -> Array:
    """64 bits for each group or identifier, from its value. A blank is a group of one."""
    return np.where(column.blank, hashed(row, 0), cell_keys(column))


def group_keys(column: Column, row: Array) -> Array:
    """From the spelling, as a file's groups are read as text and a DataFrame's may be numbers."""
    return value_keys(column.as_labels(), row)


def grouped(name: str, keys: Array, originals: Array, fewest: int = FEWEST_GROUPS) -> Array:
    """A number for each group, with groups that share a copied row joined."""
    groups = first_equal(keys)
    count = count_groups(groups)
    if count < fewest:
        raise InputError(
            f"split.group: {name!r} has {count} distinct value(s), and the three parts need one each."
            " Choose a column with more groups."
        )
    if count_groups(originals) == len(originals):
        return groups
    group = groups
    while not np.array_equal(group, merged := least_within(least_within(group, originals), groups)):
        group = merged
    # Chains of shared rows can join most groups into one, which no split could use.
    return group if count_groups(group) >= max(fewest, count / 2) else groups


def _groups_overlap(name: str) -> InputError:
    return InputError(
        f"The groups of split.group cover much the same span of {name!r}, so no split can both keep them"
        " whole and test on later rows. Keep only split.time if the model will predict the future of these"
        " groups, or only split.group if it will meet new ones."
    )


def cut_by_time(
    name: str, times: Array, groups: Array | None, fractions: Sequence[float]
) -> tuple[Array, Array, Array]:
    """Each row's part and span of time, and the rows, newest first. A group dates from its first row."""
    moments = times if groups is None else least_within(times, groups)
    order, sizes = map(np.concatenate, zip(*sorted_runs(len(moments), moments.__getitem__), strict=True))
    if len(sizes) < FEWEST_GROUPS:
        if groups is not None and len(np.unique(times)) >= FEWEST_GROUPS:
            raise _groups_overlap(name)
        raise InputError(
            f"split.time: {name!r} has {len(sizes)} distinct time(s), and the three parts need one each."
            " Choose a finer column."
        )
    parts, span = np.empty(len(order), np.int8), np.empty(len(order), np.int16)
    parts[order] = cut_rows(sizes, fractions)
    if (
        groups is not None
        and np.mean(times[parts == TRAIN] > np.median(times[parts == TEST])) > SplitLimits.MOST_OVERLAP
    ):
        raise _groups_overlap(name)
    starts = run_starts(sizes)
    wanted = (-(-np.arange(SplitLimits.SPANS) * len(order) // SplitLimits.SPANS)).astype(starts.dtype)
    edges = np.append(starts, np.int32(len(order)))[np.searchsorted(starts, wanted)]
    span[order] = np.repeat(np.arange(SplitLimits.SPANS, dtype=np.int16), np.diff(edges, append=len(order)))
    # A coarse time, such as a year, is dealt at random into several spans, or it would count as one row.
    for k in np.flatnonzero(sizes >= 2 * len(order) / SplitLimits.PIECES):
        rows = order[starts[k] : starts[k] + sizes[k]]
        pieces = np.uint64(int(sizes[k]) * SplitLimits.PIECES // len(order))
        span[rows] += (hashed(rows if groups is None else groups[rows], 0) % pieces).astype(np.int16)
        rows[:] = rows[np.argsort(span[rows], kind="stable")]
    return parts, 3 * span + parts, order[::-1]


# (keys, strata, fractions, seed, stable) -> each row's part
Assign = Callable[[Array, Array, Sequence[float], int, bool], Array]


class Parts(NamedTuple):
    part: Array
    group: Array  # rows that share one are not independent
    newest_first: Array | None  # the rows' order, if the split is by time


def split_rows(
    split: SplitSettings,
    copies: Array,
    names: Array | None,
    times: Array | None,
    strata: Array | None = None,
    assign: Assign = assign_parts,
) -> Parts:
    """The 60/20/20 split of every task.

    `copies` gives each row the first that it must stay with. `names` are hashes of `split.group`'s values or,
    without one, of whatever identifies a row. A group is hashed by its least name, or else by its place.
    """
    group = copies if split.group is None or names is None else grouped(split.group, names, copies)
    if split.time is not None and times is not None:
        return Parts(*cut_by_time(split.time, times, None if split.group is None else group, split.fractions))
    keys, stable = (group, False) if names is None else (least_within(names, group), True)
    unstratified = np.zeros(len(group), np.int8)
    part = assign(keys, unstratified if strata is None else strata, split.fractions, split.seed, stable)
    if split.group is not None and not counts_of(part, DROPPED + 1)[:DROPPED].all():  # too few to stratify
        part = assign(keys, unstratified, split.fractions, split.seed, stable)
    return Parts(part, group, None)
