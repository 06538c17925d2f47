"""Seeded assignment of rows to parts, and the order that makes every prefix a fair subset."""

from collections.abc import Sequence

import numpy as np

from trynext.contracts.arrays import Array

# A class with fewer units than this cannot give one to each part, and stays in training.
FEWEST_UNITS = 3


def hashed(keys: Array, seed: int) -> Array:
    """SplitMix64 of each integer key: the same for any chunking, platform or NumPy version."""
    z = keys.astype(np.uint64) + np.uint64((seed + 1) * 0x9E3779B97F4A7C15 % 2**64)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


def _units(unit: Array, strata: Array, seed: int) -> tuple[Array, Array, list[Array]]:
    """Each row's unit from 0, each unit's size, and the units of each stratum in hashed order.

    A unit that spans strata counts in the rarest of them.
    """
    keys, index, sizes = np.unique(unit, return_inverse=True, return_counts=True)
    rarity = np.argsort(np.argsort(np.bincount(strata), kind="stable"))
    stratum = np.full(len(keys), len(rarity))
    np.minimum.at(stratum, index, rarity[strata])
    order = np.argsort(hashed(keys, seed))
    order = order[np.argsort(stratum[order], kind="stable")]
    return index, sizes, np.split(order, np.flatnonzero(np.diff(stratum[order])) + 1)


def _middles(sizes: Array) -> Array:
    """The quantile of rows at the middle of each unit."""
    return (np.cumsum(sizes) - sizes / 2) / sizes.sum()


def cut(sizes: Array, fractions: Sequence[float]) -> Array:
    """The part (0, 1 or 2) of each unit in a sequence. Given three units, no part is empty."""
    count = len(sizes)
    if count < FEWEST_UNITS:
        return np.zeros(count, np.int8)
    first, second = np.searchsorted(_middles(sizes), np.cumsum(fractions[:2]))
    first = min(max(first, 1), count - 2)
    second = min(max(second, first + 1), count - 1)
    return np.repeat(np.arange(3, dtype=np.int8), [first, second - first, count - second])


def assign_parts(unit: Array, strata: Array, fractions: Sequence[float], seed: int) -> Array:
    """Each row's part: units in hashed order, cut at quantiles of rows within each stratum."""
    index, sizes, by_stratum = _units(unit, strata, seed)
    parts = np.empty(len(sizes), np.int8)
    for members in by_stratum:
        parts[members] = cut(sizes[members], fractions)
    return parts[index]


def fair_order(unit: Array, strata: Array, seed: int) -> Array:
    """A shuffle of the rows that keeps each unit together and every prefix stratified."""
    index, sizes, by_stratum = _units(unit, strata, seed)
    position = np.empty(len(sizes))
    for members in by_stratum:
        position[members] = _middles(sizes[members])
    return np.lexsort((index, position[index]))
