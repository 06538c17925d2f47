"""Fitted support vector machines. They predict with NumPy alone."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.exhibit import Exhibit
from trynext.contracts.learner import Model
from trynext.contracts.rows import Rows
from trynext.contracts.stored import Stored
from trynext.features.design import dense_names
from trynext.features.joined import every_feature
from trynext.features.space import Space
from trynext.models.calibration import calibrated, margins_of
from trynext.models.svm.kernels import Kernel
from trynext.models.target_scale import TargetScale
from trynext.numerics.probabilities import hedged

BLOCK_CELLS = 2**18  # of a kernel matrix
# Standardised numbers are held within this, so that float32 distances stay finite and exact enough.
FARTHEST = 100.0


def points(rows: Rows) -> Array:
    return Space(rows.layout).points(rows).clip(-FARTHEST, FARTHEST).astype(np.float32)


@dataclass(frozen=True)
class LinearMachine(Stored):
    weights: Array  # [features, outputs], one class against the rest
    intercepts: Array

    def scores(self, rows: Rows) -> Array:
        return every_feature(rows) @ self.weights + self.intercepts


@dataclass(frozen=True)
class KernelMachine(Stored):
    """One machine for regression or two classes; for more, one for each pair, in libsvm's layout."""

    kernel: Kernel
    vectors: Array  # [support vectors, n], class by class
    counts: tuple[int, ...]  # of support vectors in each class
    weights: Array  # [machines that each vector is in, support vectors]
    intercepts: Array

    def scores(self, rows: Rows) -> Array:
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
        return hedged(calibrated(self.margins(scores), self.priors, self.slope, self.pull), self.target.rows)

    def predict(self, rows: Rows) -> Array:
        return self.predictions(self.machine.scores(rows))

    def exhibits(self, rows: Rows) -> tuple[Exhibit, ...]:
        """A linear machine's most telling words, as in the course's spam filter."""
        lacks_a_class = len(self.seen) < self.target.classes
        if rows.words is None or not isinstance(self.machine, LinearMachine) or lacks_a_class:
            return ()
        from trynext.models.linear.exhibits import telling_words

        first = len(dense_names(rows.layout))
        return tuple(telling_words(self.machine.weights[first : first + rows.words.shape[1]].T, rows))
