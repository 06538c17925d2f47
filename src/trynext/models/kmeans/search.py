"""K-means from many starts. All run on a small sample; only the best go on to larger ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.settings import Settings
from trynext.contracts.source import Source
from trynext.contracts.stored import Stored
from trynext.models.kmeans.lloyd import lloyd, sums_over
from trynext.models.kmeans.starts import STARTS, Sample, importance
from trynext.numerics.blas import one_blas_thread
from trynext.numerics.threads import side_by_side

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


class KMeans:
    tasks: ClassVar[tuple[str, ...]] = ("clustering",)

    def __init__(self, settings: Settings, steps: int = 300, first_sample: int = 1000) -> None:
        self.options, self.seed = settings.clustering, settings.seed
        self.steps, self.first_sample = steps, first_sample

    def search(self, rows: Sample, ks: Sequence[int], starts: int, draw: int = 0) -> list[Clusters]:
        """The best of `starts` for each K. No K may exceed the number of `rows`."""
        shares = importance(rows, np.random.default_rng([self.seed, draw]))

        def race(k: int) -> Clusters:
            return self._race(rows, shares, k, starts, np.random.default_rng([self.seed, draw, k]))

        with one_blas_thread():
            return side_by_side(race, ks)

    def _race(self, rows: Sample, shares: Array, k: int, starts: int, rng: np.random.Generator) -> Clusters:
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

    def fit(self, source: Source[Array], sample: Sample, ks: Sequence[int]) -> list[Clusters]:
        """Clusters of `source` for each K, from starts that were compared on `sample`."""
        return [self.finish(source, each, sample.x) for each in self.search(sample, ks, self.options.starts)]
