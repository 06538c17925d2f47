"""Fitted support vector machines. They predict with NumPy alone."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from trynext.arrays import Array
from trynext.data.features import Features
from trynext.features.dense import DenseFeatures
from trynext.features.design import every_feature
from trynext.models.calibration import calibrated, margins_of
from trynext.models.learner import Model
from trynext.models.svm.kernels import Kernel
from trynext.models.target_scale import TargetScale
from trynext.numerics.probabilities import smoothed
from trynext.persistence.stored import Stored

BLOCK_CELLS = 2**18  # of a kernel matrix
# Standardised numbers are held within this, so that float32 distances stay finite and exact enough.
FARTHEST = 100.0


def points(rows: Features) -> Array:
    return DenseFeatures(rows.schema).points(rows).clip(-FARTHEST, FARTHEST).astype(np.float32)


@dataclass(frozen=True)
class LinearMachine(Stored):
    weights: Array  # [features, outputs], one class against the rest
    intercepts: Array

    def scores(self, rows: Features) -> Array:
        return every_feature(rows) @ self.weights + self.intercepts


@dataclass(frozen=True)
class KernelMachine(Stored):
    """One machine for regression or two classes; for more, one for each pair, in libsvm's layout."""

    kernel: Kernel
    vectors: Array  # [support vectors, n], class by class
    counts: tuple[int, ...]  # of support vectors in each class
    weights: Array  # [machines that each vector is in, support vectors]
    intercepts: Array

    def scores(self, rows: Features) -> Array:
        x, size = points(rows), max(BLOCK_CELLS // max(len(self.vectors), 1), 64)
        blocks = (
            self.kernel.pairs(self.vectors, x[start : start + size]) for start in range(0, len(x) or 1, size)
        )
        return np.vstack([self.scores_of(self.kernel.of(pairs)) for pairs in blocks])

    def scores_of(self, similarities: Array) -> Array:
        """From the kernel between support vectors and m rows: [m, 1], or each class's worst duel."""
        weights, classes = self.weights.astype(similarities.dtype), len(self.counts)
        if classes <= 2:
            return (weights @ similarities).T + self.intercepts
        ends = pairwise(np.cumsum([0, *self.counts]))
        sums = np.stack([weights[:, start:stop] @ similarities[start:stop] for start, stop in ends])
        i, j = np.triu_indices(classes, 1)
        duels = np.full((classes, classes, similarities.shape[1]), np.inf, sums.dtype)
        duels[i, j] = margins = sums[i, j - 1] + sums[j, i] + self.intercepts[:, None].astype(sums.dtype)
        duels[j, i] = -margins
        return duels.min(axis=1).T


Machine = LinearMachine | KernelMachine


@dataclass(frozen=True)
class SvmModel(Model):
    machine: Machine
    target: TargetScale
    seen: Array  # the classes that it was fitted on
    priors: Array
    slope: float = 1.0
    pull: float = 0.0

    def margins(self, scores: Array) -> Array:
        """[m, classes], greatest at the class that the machine itself would pick."""
        return margins_of(scores, self.seen, self.target.classes)

    def predictions(self, scores: Array) -> Array:
        if not self.target.classes:
            return self.target.predictions(scores.astype(np.float64))
        return smoothed(
            calibrated(self.margins(scores), self.priors, self.slope, self.pull), self.target.rows
        )

    def predict(self, rows: Features) -> Array:
        return self.predictions(self.machine.scores(rows))
