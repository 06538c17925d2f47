"""Where k-means starts, and the weighted samples on which starts are compared."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trynext.arrays import Array
from trynext.models.kmeans.lloyd import Sums, assign, cluster_sums
from trynext.numerics.distances import squared_distances

# A rough clustering of this many centres tells which rows a sample must not miss.
ROUGH_CENTRES = 24
# Single precision serves while no |x|^2 is more than this many times the usual squared distance.
SINGLE_RANGE = 1e5


@dataclass(frozen=True)
class WeightedSample:
    """Distinct rows, each weighted by the number of rows that it stands for."""

    x: Array
    weights: Array

    def __len__(self) -> int:
        return len(self.x)

    @cached_property
    def variance(self) -> float:
        """The distortion of a single cluster."""
        weights = self.weights.astype(np.float64) / self.weights.sum(dtype=np.float64)
        return float(weights @ ((self.x - weights @ self.x) ** 2).sum(axis=1))

    def sums(self, centroids: Array) -> Sums:
        return cluster_sums(centroids, self.x, self.weights)

    def draw(self, size: int, importance: Array, rng: np.random.Generator) -> "WeightedSample":
        """About `size` rows whose weighted distortion is an unbiased estimate of the whole's."""
        if len(self) <= 1.5 * size:
            return self
        chance = np.minimum(size * importance, 1)
        kept = rng.random(len(self)) < chance
        return WeightedSample(self.x[kept], (self.weights / chance)[kept].astype(self.x.dtype))


def _precision(x: Array) -> type:
    """Single precision, which is twice as fast, unless |x|^2 would drown the distances between most rows."""
    some = x[:: 1 + len(x) // 1000]
    offsets = ((some - np.median(some, axis=0)) ** 2).sum(axis=1)
    usual = np.median(offsets[offsets > 0]) if offsets.any() else 0.0
    largest = np.einsum("ij,ij->i", x, x).max()
    return np.float32 if 1e-12 < largest < min(SINGLE_RANGE * usual, 1e24) else np.float64


def distinct_rows(x: Array) -> WeightedSample:
    """Copies pooled into one weighted row, so that no two centroids can start on the same point."""
    x = np.ascontiguousarray(x, _precision(x)) + 0  # -0.0 becomes 0.0
    keys = x.view(f"V{x.itemsize * x.shape[1]}").ravel()
    _, first, counts = np.unique(keys, return_index=True, return_counts=True)
    return WeightedSample(x[first], counts.astype(x.dtype))


def random_starts(sample: WeightedSample, k: int, starts: int, rng: np.random.Generator) -> Array:
    """K different training rows for each start."""
    arrival = rng.exponential(size=(starts, len(sample))) / sample.weights
    return sample.x[np.argpartition(arrival, k - 1, axis=1)[:, :k]]


def spread_starts(
    sample: WeightedSample, k: int, starts: int, rng: np.random.Generator, trials: int = 3
) -> Array:
    """k-means++: rows are drawn by squared distance from those already chosen, the best of `trials`."""
    x, weights, each = sample.x, sample.weights, np.arange(starts)
    chosen = np.empty((starts, k), np.int64)
    distance = np.full((starts, len(x)), np.inf, x.dtype)
    odds = np.tile(weights, (starts, 1))
    for j in range(k):
        cumulative = np.cumsum(odds, axis=1, dtype=np.float64)
        marks = rng.random((starts, trials if j else 1)) * cumulative[:, -1:]
        tried = np.array([np.searchsorted(row, mark) for row, mark in zip(cumulative, marks, strict=True)])
        after = squared_distances(x[tried.ravel()], x).reshape(*tried.shape, -1)
        np.minimum(after, distance[:, None], out=after)
        best = (after @ weights).argmin(axis=1)
        chosen[:, j], distance = tried[each, best], after[each, best]
        odds = np.maximum(distance, np.finfo(x.dtype).tiny) * weights
        odds[each[:, None], chosen[:, : j + 1]] = 0
    return x[chosen]


def importance(sample: WeightedSample, rng: np.random.Generator) -> Array:
    """Each row's share of a sample. Remote rows and small clusters get more, as they sway distortion."""
    centres = spread_starts(sample, min(ROUGH_CENTRES, len(sample)), 1, rng, trials=1)[0]
    nearest, distance = assign(sample.x, centres)
    weights = sample.weights.astype(np.float64)
    shares = 2 * weights / weights.sum()
    for claim in (weights * distance, weights / np.bincount(nearest, weights)[nearest]):
        shares += claim / (claim.sum() or 1)
    return shares / shares.sum()


STARTS = {"random": random_starts, "kmeans++": spread_starts}
