"""64-bit keys of cells and rows, which are the same in every chunk of a table."""

from collections.abc import Sequence
from hashlib import blake2b

import numpy as np

from trynext.arrays import Array
from trynext.data.table import Column, Table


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


def mixed(key: Array) -> Array:
    """Each uint64 with its bits scrambled, one to one."""
    for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        key = key ^ (key >> np.uint64(32))
        key *= np.uint64(factor)
    return key


def row_keys(table: Table, names: Sequence[str]) -> Array:
    """64 bits that are equal for rows that are equal in these columns."""
    key = np.zeros(len(table), np.uint64)
    for name in names:
        key = mixed(key ^ cell_keys(table[name]))
    return key
