"""Seeded assignment of rows to parts, and the order that makes every prefix a representative subset."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from trynext.arrays import Array
from trynext.numerics.runs import batches, counts_of, run_starts, sorted_runs
from trynext.settings.thresholds.splitting import SplitLimits

# A class with fewer groups than this cannot give one to each part, and stays in training.
FEWEST_GROUPS = 3


PARTS = ("train", "cv", "test", "dropped")
TRAIN, CV, TEST, DROPPED = range(4)


def hashed(keys: Array, seed: int) -> Array:
    """SplitMix64 of each integer key: the same for any chunking, platform or NumPy version."""
    z = keys.astype(np.uint64) + np.uint64((seed + 1) * 0x9E3779B97F4A7C15 % 2**64)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


def uniform(keys: Array, seed: int) -> Array:
    """A number from 0 to 1 for each key, in the order of `hashed`."""
    return hashed(keys, seed) / 2.0**64


def _by_stratum(values: Array, stratum: Array) -> list[Array]:
    return np.split(values[np.argsort(stratum, kind="stable")], np.cumsum(np.bincount(stratum))[:-1])


def _sequences(group: Array, strata: Array, seed: int) -> Iterator[tuple[Array, Array]]:
    """For each stratum, rarest first: its rows with their groups in hashed order, and each group's size.

    A unit that spans strata counts in the rarest of them.
    """
    counts = counts_of(strata, int(strata.max()) + 1)
    rarity = np.argsort(np.argsort(counts, kind="stable")).astype(np.min_scalar_type(len(counts)))
    rows_of: dict[int, list[Array]] = defaultdict(list)
    sizes_of: dict[int, list[Array]] = defaultdict(list)
    for rows, sizes in sorted_runs(len(group), lambda rows: hashed(group[rows], seed)):
        stratum = np.minimum.reduceat(rarity[strata[rows]], run_starts(sizes))
        pairs = zip(_by_stratum(rows, np.repeat(stratum, sizes)), _by_stratum(sizes, stratum), strict=True)
        for rank, (members, lengths) in enumerate(pairs):
            if len(members):
                rows_of[rank].append(members)
                sizes_of[rank].append(lengths)
    for rank in sorted(rows_of):
        yield np.concatenate(rows_of.pop(rank)), np.concatenate(sizes_of.pop(rank))


def cut_rows(sizes: Array, fractions: Sequence[float]) -> Array:
    """The part (0, 1 or 2) of each row in a sequence of groups. Given three groups, no part is empty.

    A unit goes where the quantile of its middle row falls.
    """
    count, starts, total = len(sizes), run_starts(sizes), int(sizes.sum())
    if count < FEWEST_GROUPS:
        return np.zeros(total, np.int8)
    first, second = (
        bisect_left(range(count), quantile, key=lambda index: (starts[index] + sizes[index] / 2) / total)
        for quantile in np.cumsum(fractions[:2])
    )
    first = min(max(first, 1), count - 2)
    second = min(max(second, first + 1), count - 1)
    return np.repeat(np.arange(3, dtype=np.int8), np.diff([0, starts[first], starts[second], total]))


def cut(sizes: Array, fractions: Sequence[float]) -> Array:
    """The part of each group, as `cut_rows` has it."""
    return cut_rows(sizes, fractions)[run_starts(sizes)]


def hashed_share(group: Array, due: float, seed: int) -> float:
    """The share of rows whose group hashes into the top `due` of the range, kept near `due`."""
    above = sum(np.count_nonzero(uniform(group[batch], seed) >= 1 - due) for batch in batches(len(group)))
    slack = SplitLimits.TEST_SLACK * min(due, 1 - due)
    return float(np.clip(above / len(group), due - slack, due + slack))


def assign_parts(
    group: Array, strata: Array, fractions: Sequence[float], seed: int, stable: bool = False
) -> Array:
    """Each row's part: groups in hashed order, cut at quantiles of rows within each stratum.

    With `stable` the test part begins at a fixed hash, so no other row decides whether a unit is in it.
    """
    parts, counts = np.empty(len(group), np.int8), counts_of(strata, int(strata.max()) + 1)
    for rows, sizes in _sequences(group, strata, seed):
        train, cv, test = fractions
        if not stable:
            parts[rows] = cut_rows(sizes, fractions)
        elif (counts_of(strata[rows], len(counts)) <= SplitLimits.TEST_SLACK * test * counts).all():
            # A few groups that lack the rarer classes cannot unbalance a part.
            parts[rows] = np.digitize(uniform(group[rows], seed), [train, 1 - test])
        else:
            test = hashed_share(group[rows], test, seed)
            rest = (1 - test) / (train + cv)
            parts[rows] = cut_rows(sizes, (rest * train, rest * cv, test))
    return parts


def stratified_order(group: Array, strata: Array, seed: int) -> Array:
    """A shuffle of the rows that keeps each group together and every prefix stratified."""
    sequence, quantile = np.empty(len(group), np.int32), np.empty(len(group), np.float32)
    done = 0
    for rows, sizes in _sequences(group, strata, seed):
        if len(rows) == len(group):
            return rows
        middles = run_starts(sizes).astype(np.float32) + sizes.astype(np.float32) / 2
        sequence[done : done + len(rows)] = rows
        quantile[done : done + len(rows)] = np.repeat(middles / np.float32(len(rows)), sizes)
        done += len(rows)
    return np.concatenate([sequence[batch] for batch, _ in sorted_runs(done, quantile.__getitem__)])
