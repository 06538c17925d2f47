"""Rows that are copies of one another, as opposed to rows that are alike by nature."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from hashlib import blake2b

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.table import Column, Table
from trynext.features.encoder import is_free_text
from trynext.numerics.runs import run_starts, sorted_runs

# A row that makes up more of the table than this is a common case, not a copy.
NATURAL_SHARE = 0.01
# So is one of which independent columns would give this many by chance.
NATURAL_EXPECTATION = 0.2


def cell_keys(column: Column) -> Array:
    """64 bits that stand for each cell, whichever chunk of the table it is in."""
    if column.kind != "string":
        cells = column.values + 0.0  # one zero and one NaN, bit for bit
        cells[np.isnan(cells)] = np.nan
        return cells.view(np.uint64)
    levels, keys = (*column.levels, ""), np.zeros(len(column.levels) + 1, np.uint64)
    keys[column.values] = 1
    used = np.flatnonzero(keys)
    texts = (levels[code].encode(errors="surrogatepass") for code in used.tolist())
    keys[used] = np.frombuffer(b"".join(blake2b(text, digest_size=8).digest() for text in texts), "<u8")
    return keys[column.values]


def row_keys(table: Table, names: Sequence[str]) -> Array:
    """64 bits that are equal for rows that are equal in these columns."""
    key = np.zeros(len(table), np.uint64)
    for name in names:
        key ^= cell_keys(table[name])
        for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
            key ^= key >> np.uint64(32)
            key *= np.uint64(factor)
    return key


@dataclass(frozen=True)
class Chance:
    """How many other rows would equal a row if the columns were independent."""

    rows: int
    shares: dict[str, tuple[Array, Array]]  # by column: the cells that repeat, and the share of each

    def __call__(self, table: Table) -> Array:
        expected = np.full(len(table), float(self.rows))
        for name, (common, shares) in self.shares.items():
            keys = cell_keys(table[name])
            at = np.searchsorted(common, keys) % len(common)
            expected *= np.where(common[at] == keys, shares[at], 0)
        return expected


def chance_of_repeats(sample: Table, names: Sequence[str], rows: int) -> Chance | None:
    """For a table of `rows`, from a sample of it. None if chance explains no repeat."""
    shares, most = {}, float(rows)
    for name in names:
        keys, counts = np.unique(cell_keys(sample[name]), return_counts=True)
        most *= 0 if is_free_text(sample[name]) else (counts.max() - 1) / len(sample)
        if most < NATURAL_EXPECTATION:
            return None
        shares[name] = keys[counts > 1], (counts[counts > 1] - 1) / len(sample)
    return Chance(rows, shares)


def original_rows(key: Array, answer: Array, expected: Callable[[Array], Array]) -> Array:
    """For each row, the first of its copies: itself, unless it is a copy.

    `answer` stands for the target. `expected(mask)` gives the `Chance` of the masked rows.
    """
    first = np.arange(len(key), dtype=np.int32)
    repeated = np.zeros(len(key), bool)  # the first of each set of repeats
    disagreeing = 0
    for rows, sizes in sorted_runs(len(key), key.__getitem__):
        repeats = (sizes > 1) & (sizes <= max(2, NATURAL_SHARE * len(key)))
        rows, sizes = rows[np.repeat(repeats, sizes)], sizes[repeats]
        heads = rows[run_starts(sizes)]
        first[rows], repeated[heads] = np.repeat(heads, sizes), True
        disagreeing += len(np.unique(first[rows][answer[rows] != answer[first[rows]]]))
    if not repeated.any():
        return first
    # Copies share their target. Where most repeats do not, they are separate observations.
    separate = disagreeing > np.count_nonzero(repeated) / 2
    repeated[repeated] = not separate and expected(repeated) < NATURAL_EXPECTATION
    return np.where(repeated[first], first, np.arange(len(key), dtype=np.int32))
