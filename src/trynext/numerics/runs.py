"""Sorting and counting a key for each of very many rows, in a few bytes a row."""

from collections.abc import Callable, Iterator

import numpy as np

from trynext.arrays import Array

BATCH_ROWS = 2**19
MOST_ROWS = 2**31 - 1  # rows are numbered in 32 bits

Key = Callable[[Array | slice], Array]


def batches(count: int) -> Iterator[slice]:
    return (slice(start, start + BATCH_ROWS) for start in range(0, count, BATCH_ROWS))


def counts_of(values: Array, length: int) -> Array:
    """`np.bincount`, which would first copy small integers into large ones."""
    counts = (np.bincount(values[batch], minlength=length) for batch in batches(len(values)))
    return sum(counts, np.zeros(length, np.int64))


def _ranges_of_keys(count: int, key: Key) -> Iterator[Array]:
    """The rows of each of up to 256 ranges of keys, which a sample of the keys makes about equally full."""
    if count <= BATCH_ROWS:
        yield np.arange(count)
        return
    ranges = min(-(-count // BATCH_ROWS), 256)
    probes = np.sort(key(np.linspace(0, count - 1, 64 * ranges).astype(np.int64)))
    which = np.empty(count, np.uint8)
    for batch in batches(count):
        which[batch] = np.searchsorted(probes[64::64], key(batch))
    for number in range(ranges):
        yield np.flatnonzero(which == number)


def sorted_runs(count: int, key: Key) -> Iterator[tuple[Array, Array]]:
    """Batch by batch: rows in a stable order of `key(rows)`, and the length of each run of equal keys.

    No run spans two batches.
    """
    for rows in filter(len, _ranges_of_keys(count, key)):
        keys = key(rows)
        order = np.argsort(keys)
        keys, rows = keys[order], rows[order]
        begins = np.append(True, keys[1:] != keys[:-1])
        if not begins.all():  # two vectorised sorts are quicker than a stable one
            rows = np.sort(np.cumsum(begins) << 32 | rows) & 0xFFFFFFFF
        yield rows.astype(np.int32), np.diff(np.flatnonzero(begins), append=len(rows)).astype(np.int32)


def run_starts(sizes: Array) -> Array:
    return np.cumsum(sizes, dtype=sizes.dtype) - sizes


def least_within(label: Array, unit: Array) -> Array:
    """For each row, the least label in its unit. Units are numbered by a row of theirs."""
    least = label.copy()
    np.minimum.at(least, unit, label)
    return least[unit]


def first_equal(keys: Array) -> Array:
    """For each row, the first row with the same key."""
    first = np.empty(len(keys), np.int32)
    for rows, sizes in sorted_runs(len(keys), keys.__getitem__):
        first[rows] = np.repeat(rows[run_starts(sizes)], sizes)
    return first
