"""K-means from many starts. All run on a small sample; only the best go on to larger ones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from trynext.arrays import Array
from trynext.data.engines.memory import in_memory
from trynext.data.engines.source import Source
from trynext.data.features import Features
from trynext.features.dense import DenseFeatures
from trynext.models.kmeans.lloyd import assign, lloyd, sums_over
from trynext.models.kmeans.starts import STARTS, WeightedSample, distinct_rows, importance
from trynext.models.learner import Learner, Model, Params
from trynext.numerics.threads import one_blas_thread, thread_map
from trynext.persistence.stored import Stored
from trynext.settings import Settings

# Each round has this many times the rows of the one before, and this many times fewer starts.
GROWTH = 4
# Starts that run together. It bounds memory, whatever `clustering.starts` is.
BATCH = 100
FEWEST_SURVIVORS = 3


@dataclass(frozen=True)
class Clusters(Stored):
    centroids: Array  # [K, n]
    distortion: float
    start_distortions: Array  # where each start ended, on the first sample


def _best_distinct(centroids: Array, distortion: Array, count: int) -> Array:
    """The `count` best starts, taking only one of those that reached the same optimum."""
    order = np.argsort(distortion, kind="stable")
    differs = np.diff(distortion[order], prepend=-np.inf) > 1e-5 * distortion[order]
    return centroids[order[differs][:count]]


@dataclass(frozen=True)
class ClusterModel(Model):
    space: DenseFeatures
    clusters: Clusters

    def predict(self, rows: Features) -> Array:
        return next(self.predict_each([self], rows))

    @classmethod
    def predict_each(cls, models: Sequence[Self], rows: Features) -> Iterator[Array]:
        """Each row's squared distance from its centroid."""
        points = models[0].space.over(in_memory(rows), keep=True)
        return (np.concatenate([assign(x, model.clusters.centroids)[1] for x in points]) for model in models)


def _largest_first(clusters: Clusters, rows: WeightedSample) -> Clusters:
    sizes = np.bincount(assign(rows.x, clusters.centroids)[0], rows.weights, len(clusters.centroids))
    return replace(clusters, centroids=clusters.centroids[np.argsort(-sizes, kind="stable")])


class KMeans(Learner):
    scored_rows = None
    tasks = ("clustering",)

    def __init__(self, settings: Settings, steps: int = 300, first_sample: int = 1000) -> None:
        self.options, self.seed, self.ks = settings.clustering, settings.seed, settings.select.clusters
        self.steps, self.first_sample = steps, first_sample

    def search(self, rows: WeightedSample, ks: Sequence[int], starts: int, draw: int = 0) -> list[Clusters]:
        """The best of `starts` for each K. No K may exceed the number of `rows`."""
        shares = importance(rows, np.random.default_rng([self.seed, draw]))

        def best_start(k: int) -> Clusters:
            return self._successive_halving(
                rows, shares, k, starts, np.random.default_rng([self.seed, draw, k])
            )

        with one_blas_thread():
            return thread_map(best_start, ks)

    def _successive_halving(
        self, rows: WeightedSample, shares: Array, k: int, starts: int, rng: np.random.Generator
    ) -> Clusters:
        size = max(self.first_sample, 20 * k)
        sample = rows.draw(size, shares, rng)
        if len(sample) < k:
            sample = rows
        begin = STARTS[self.options.init]
        batches = [
            lloyd(sample.sums, begin(sample, k, min(BATCH, starts - done), rng), sample.x, self.steps, 3e-4)
            for done in range(0, starts, BATCH)
        ]
        centroids, distortion = (np.concatenate(part) for part in zip(*batches, strict=True))
        first_round = distortion
        while sample is not rows:
            size, starts = size * GROWTH, max(starts // GROWTH, FEWEST_SURVIVORS)
            sample = rows.draw(size, shares, rng)
            # Survivors are picked after a step on fresh rows, since each start has overfitted the old ones.
            centroids = _best_distinct(centroids, distortion, 2 * starts)
            centroids = _best_distinct(*lloyd(sample.sums, centroids, sample.x, 2, 0), starts)
            centroids, distortion = lloyd(sample.sums, centroids, sample.x, self.steps, 2e-5)
        return Clusters(centroids[distortion.argmin()], float(distortion.min()), first_round)

    def finish(self, source: Source[Array], clusters: Clusters, spare: Array) -> Clusters:
        """Lloyd's steps on every row of `source`, in double precision, from the best start."""
        with one_blas_thread():
            centroids, distortion = lloyd(
                sums_over(source), clusters.centroids[None], spare, self.steps, 2e-6
            )
        return Clusters(centroids[0], float(distortion[0]), clusters.start_distortions)

    def fit_points(self, source: Source[Array], sample: WeightedSample, ks: Sequence[int]) -> list[Clusters]:
        """Clusters of `source` for each K, from starts that were compared on `sample`."""
        return [self.finish(source, each, sample.x) for each in self.search(sample, ks, self.options.starts)]

    def sample(self, train: Features) -> tuple[DenseFeatures, WeightedSample]:
        """The space that it measures distance in, and the distinct points on which starts are compared."""
        space = DenseFeatures(train.schema, self.options.scale)
        return space, distinct_rows(space.points(train[: space.rows_that_fit]))

    def grid(self, train: Features) -> list[Params]:
        return [{"clusters": k} for k in sorted(set(self.ks))]

    def fit(self, train: Features, grid: Sequence[Params], sizes: Sequence[int]) -> list[list[Model]]:
        fitted: list[list[Model]] = []
        for rows in (train[:size] for size in sizes):
            space, sample = self.sample(rows)
            found = self.fit_points(
                space.over(in_memory(rows), keep=True), sample, [p["clusters"] for p in grid]
            )
            fitted.append([ClusterModel(space, _largest_first(clusters, sample)) for clusters in found])
        return fitted
