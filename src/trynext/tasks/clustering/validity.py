"""Whether a set of clusters is real: are they compact, do they recur, and is there a gap between them?"""

import math
from collections.abc import Sequence

import numpy as np

from trynext.arrays import Array
from trynext.evaluation import scores
from trynext.evaluation.intervals import interval
from trynext.evaluation.scores import Estimate
from trynext.models.kmeans.lloyd import assign
from trynext.numerics.distances import squared_distances
from trynext.settings.thresholds.unsupervised import ClusterLimits


def silhouettes(x: Array, group: Array, labelings: Sequence[Array]) -> list[Estimate]:
    """The mean of (b - a) / max(a, b), for a row's mean distance a within its cluster and b to the next."""
    distances = np.sqrt(np.maximum(squared_distances(x, x), 0))
    np.fill_diagonal(distances, 0)
    found, each = [], np.arange(len(x))
    for labels in labelings:
        _, cluster, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        totals = distances @ np.eye(len(sizes))[cluster]
        within = totals[each, cluster] / np.maximum(sizes[cluster] - 1, 1)
        totals[each, cluster] = np.inf
        between = (totals / sizes).min(axis=1) if len(sizes) > 1 else within
        widest = np.maximum(within, between)
        defined = (sizes[cluster] > 1) & (widest > 0)
        widths = np.divide(between - within, widest, out=np.zeros(len(x)), where=defined)
        estimate = interval(scores.mean(widths), group) if len(np.unique(group)) > 1 else Estimate(0, -1, 1)
        found.append(Estimate(estimate.value, max(estimate.low, -1.0), min(estimate.high, 1.0)))
    return found


def adjusted_rand(first: Array, second: Array) -> float:
    """How far two labelings agree on which pairs of rows belong together: 0 by chance, 1 in full."""

    def pairs(labels: Array) -> float:
        counts = np.bincount(labels)
        return float(counts @ (counts - 1)) / 2

    both, one, other = pairs(first * (second.max() + 1) + second), pairs(first), pairs(second)
    chance = one * other / max(math.comb(len(first), 2), 1)
    most = (one + other) / 2
    return 1.0 if most == chance else (both - chance) / (most - chance)


def _has_gap(position: Array) -> bool:
    """Whether rows thin out somewhere between two centroids, which lie at 0 and 1."""
    middles = np.linspace(0, 1, 11)
    counts = np.diff(
        np.searchsorted(
            np.sort(position), [middles - ClusterLimits.WINDOW / 2, middles + ClusterLimits.WINDOW / 2]
        ),
        axis=0,
    )[0]
    sides, between = min(counts[:3].max(), counts[-3:].max()), counts[4:7].min()
    return bool(
        between <= ClusterLimits.GAP_SHARE * sides
        and sides - between > ClusterLimits.GAP_ERRORS * math.sqrt(sides + between)
    )


def tiny(sizes: Array) -> Array:
    """Which clusters are only a handful of outliers."""
    return sizes < max(ClusterLimits.TINY * sizes.mean(), min(3, sizes.mean() / 5))


def separated(x: Array, centroids: Array) -> bool:
    """Whether every two clusters, outliers aside, have a gap between them.

    K-means cuts even a single cloud into pieces that recur and have a middling silhouette. But a cloud
    with one peak is nowhere thinner than on both sides, whatever its shape.
    """
    labels = assign(x, centroids)[0]
    real = np.flatnonzero(~tiny(np.bincount(labels, minlength=len(centroids))))
    members, centroids = [x[labels == k] for k in real], centroids[real]
    for a, b in zip(*np.triu_indices(len(centroids), 1), strict=True):
        line = centroids[b] - centroids[a]
        along = np.concatenate([members[a] @ line, members[b] @ line])
        if not _has_gap((along - centroids[a] @ line) / (line @ line or 1)):
            return False
    return len(centroids) > 1


def elbows(ks: Sequence[int], distortions: Sequence[float]) -> dict[int, float]:
    """For each inner K: the fall in log distortion per cluster before it, over the fall after it."""
    floor = 1e-9 * max(distortions) or 1.0
    falls = np.maximum(-np.diff(np.log(np.maximum(distortions, floor))) / np.diff(ks), 1e-3)
    return dict(zip(ks[1:-1], (falls[:-1] / falls[1:]).tolist(), strict=True))
