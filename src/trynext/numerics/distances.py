"""Distances between every pair of rows."""

import numpy as np

from trynext.arrays import Array


def squared_distances(a: Array, b: Array) -> Array:
    """|a - b|^2 = |a|^2 + |b|^2 - 2 a.b for every pair of rows, as one product. Rounding can go below 0."""
    left = np.column_stack([a, (a * a).sum(axis=1), np.ones(len(a), a.dtype)])
    right = np.column_stack([-2 * b, np.ones(len(b), b.dtype), (b * b).sum(axis=1)])
    return left @ right.T
