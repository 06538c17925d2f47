"""Rows that are copies of one another, as opposed to rows that are alike by nature."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from trynext.arrays import Array
from trynext.data.hashing import cell_keys, row_keys
from trynext.data.table import Column, Table
from trynext.features.columns import is_free_text
from trynext.numerics.runs import run_starts, sorted_runs
from trynext.settings.thresholds.splitting import SplitLimits


def distinct_rows(table: Table, names: Sequence[str]) -> Array:
    """The first of each set of rows that are equal in these columns, ascending."""
    return np.sort(np.unique(row_keys(table, names), return_index=True)[1])


def _is_empty(column: Column) -> Array:
    return column.blank if column.kind == "string" else column.blank | (column.values == 0)


@dataclass(frozen=True)
class Chance:
    """How many other rows would equal a row if the columns were independent.

    Zeros and blanks tend to come together, so in columns of over two values they count as one event.
    """

    rows: int
    shares: dict[str, tuple[Array, Array]]  # by column: its cells, and the share of each
    empty: dict[str, float]  # by such column: the share of its zeros and blanks

    def __call__(self, table: Table) -> Array:
        expected, all_empty = np.full(len(table), float(self.rows)), np.ones(len(table))
        for name, (cells, shares) in self.shares.items():
            keys = cell_keys(table[name])
            at = np.searchsorted(cells, keys) % len(cells)
            share = np.where(cells[at] == keys, shares[at], 0.0)
            if name in self.empty:
                empty = _is_empty(table[name])
                all_empty[empty], share[empty] = np.minimum(all_empty[empty], self.empty[name]), 1
            expected *= share
        return expected * all_empty


def chance_of_repeats(sample: Table, names: Sequence[str], rows: int) -> Chance | None:
    """For a table of `rows`, from a sample of it. None if chance explains no repeat.

    Shares are taken among distinct rows, or else copies would make themselves look likely.
    """
    shares, empty, most = {}, {}, float(rows)
    distinct = distinct_rows(sample, names)
    for name in names:
        column, keys = sample[name], cell_keys(sample[name])
        cells, counts = np.unique(keys[distinct], return_counts=True)
        # Where most values occur once, many more are possible, and a row is no evidence for its own.
        own = np.mean(np.unique(keys, return_counts=True)[1] == 1) > 0.5
        share = np.zeros(len(cells)) if is_free_text(column) else (counts - own) / len(distinct)
        shares[name] = cells, share
        if len(cells) > 2 and (blanks := _is_empty(column)).any():
            empty[name] = float(blanks.mean())
        elif (most := most * share.max()) < SplitLimits.NATURAL_EXPECTATION:
            return None
    return Chance(rows, shares, empty)


def original_rows(key: Array, answer: Array, expected: Callable[[Array], Array]) -> Array:
    """For each row, the first of its copies: itself, unless it is a copy.

    `answer` stands for the target. `expected(mask)` gives the `Chance` of the masked rows.
    """
    first = np.arange(len(key), dtype=np.int32)
    repeated = np.zeros(len(key), bool)  # the first of each set of repeats
    sets, members = np.zeros(2, int), np.zeros(2, int)  # of repeats that agree on the target, and that do not
    for rows, sizes in sorted_runs(len(key), key.__getitem__):
        rows, sizes = rows[np.repeat(sizes > 1, sizes)], sizes[sizes > 1]
        starts = run_starts(sizes)
        first[rows] = np.repeat(rows[starts], sizes)
        disagree = np.logical_or.reduceat(answer[rows] != answer[first[rows]], starts)
        repeated[rows[starts]] = ~disagree | (sizes <= max(2, SplitLimits.NATURAL_SHARE * len(key)))
        sets += np.bincount(disagree, minlength=2)
        members += sizes[~disagree].sum(), sizes[disagree].sum()
    # Copies share their target. Where most repeats do not, they are separate observations.
    if not repeated.any() or (sets.argmax() and members.argmax()):
        return np.arange(len(key), dtype=np.int32)
    repeated[repeated] = expected(repeated) < SplitLimits.NATURAL_EXPECTATION
    return np.where(repeated[first], first, np.arange(len(key), dtype=np.int32))
