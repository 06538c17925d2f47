"""Lloyd's algorithm for many starts at once: two matrix products serve them all.

Distortion is J = 1/m sum_i |x_i - centroid(x_i)|^2. Centroids are [starts, K, n].
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from trynext.arrays import Array
from trynext.data.engines.source import Source

# Rows are taken in blocks of about this many distances, which stay in the processor's cache.
BLOCK_CELLS = 2**17

# For each start: the clusters' sums [K, n], their sizes [K], and the sum of squared distances.
Sums = tuple[Array, Array, Array]


def assign(x: Array, centroids: Array) -> tuple[Array, Array]:
    """Each row's nearest of [K, n] centroids, and its squared distance from it."""
    nearest, distance = np.empty(len(x), np.int64), np.empty(len(x))
    lengths, step = (centroids**2).sum(axis=1), max(BLOCK_CELLS // len(centroids), 256)
    for start in range(0, len(x), step):
        block = slice(start, start + step)
        nearest[block] = (lengths - x[block] @ (2 * centroids.T)).argmin(axis=1)
        offsets = x[block] - centroids[nearest[block]]
        distance[block] = np.einsum("ij,ij->i", offsets, offsets)
    return nearest, distance


def cluster_sums(centroids: Array, x: Array, weights: Array | None = None) -> Sums:
    """The cluster assignment step, summed over the rows `x` in their own precision."""
    starts, k, n = centroids.shape
    flat = centroids.transpose(1, 0, 2).reshape(k * starts, n)
    # |x - c|^2 = |x|^2 + [-2c, |c|^2] . [x, 1], and the first term is the same for every centroid.
    planes = np.column_stack([-2 * flat, (flat**2).sum(axis=1)]).astype(x.dtype)
    totals, cost = np.zeros((k * starts, n + 1)), np.zeros(starts)
    step = max(BLOCK_CELLS // (k * starts), 256)
    for first in range(0, len(x), step):
        block = x[first : first + step]
        extended = np.ones((len(block), n + 1), x.dtype)
        extended[:, :n] = block
        scores = (planes @ extended.T).reshape(k, starts, -1)
        least = scores.min(axis=0)
        member = scores == least
        if np.count_nonzero(member) > least.size:  # a row equally near two centroids joins the first
            member[1:] &= ~np.logical_or.accumulate(member[:-1])
        if weights is not None:
            extended *= weights[first : first + step, None]
        np.copyto(scores, member)
        totals += scores.reshape(k * starts, -1) @ extended
        cost += (least + np.einsum("ij,ij->i", block, block)) @ extended[:, n]
    totals = totals.reshape(k, starts, n + 1).transpose(1, 0, 2)
    return totals[..., :n], totals[..., n], np.maximum(cost, 0)


def sums_over(source: Source[Array]) -> Callable[[Array], Sums]:
    return lambda centroids: source.map_reduce(partial(cluster_sums, centroids))


def _total_distance(centroids: Array, x: Array) -> float:
    return float(assign(x, centroids)[1].sum())


def distortion_of(source: Source[Array], centroids: Array) -> float:
    """J for one set of [K, n] centroids."""
    return source.map_reduce(partial(_total_distance, centroids)) / len(source)


def _reseed(centroids: Array, empty: Array, spare: Array) -> None:
    """Move each empty cluster's centroid to the spare row that is worst served."""
    distance = assign(spare, centroids[~empty])[1]
    for cluster in np.flatnonzero(empty):
        centroids[cluster] = spare[distance.argmax()]
        distance = np.minimum(distance, ((spare - centroids[cluster]) ** 2).sum(axis=1))


def lloyd(
    sums_at: Callable[[Array], Sums], centroids: Array, spare: Array, steps: int, tolerance: float
) -> tuple[Array, Array]:
    """Each start's centroids and distortion, once a step gains less than the share `tolerance`."""
    centroids, distortion = centroids.astype(np.float64), np.zeros(len(centroids))
    active = np.arange(len(centroids))
    for _ in range(steps):
        sums, sizes, cost = sums_at(centroids[active])
        empty = sizes == 0
        means = sums / np.where(empty, 1, sizes)[..., None]
        # Moving a centroid to its cluster's mean saves the cluster's size times the squared move.
        saved = (sizes * ((means - centroids[active]) ** 2).sum(axis=2)).sum(axis=1)
        distortion[active] = np.maximum(cost - saved, 0) / sizes.sum(axis=1)
        for start in np.flatnonzero(empty.any(axis=1)):
            _reseed(means[start], empty[start], spare)
        centroids[active] = means
        active = active[(saved > tolerance * cost + 1e-20) | empty.any(axis=1)]
        if not len(active):
            break
    return centroids, distortion
