"""The cost and gradient of a linear model, as sums over chunks of rows.

theta is [outputs, 1 + dense features + sparse features]. Its first column is the intercept.
"""

from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from trynext.arrays import Array, Sparse
from trynext.data.engines.source import Source
from trynext.data.features import Features
from trynext.features.design import sparse
from trynext.features.polynomial import Polynomial
from trynext.models.linear.losses import Loss


@dataclass(frozen=True)
class Design:
    """A chunk of rows, ready to be multiplied."""

    dense: Array  # [1 + dense features, m]
    sparse: Sparse | None  # [m, sparse features]
    targets: Array  # [outputs, m]
    weight: Array | None = None  # [m]
    # Every pass over a prefix asks for the same slice, and slicing a sparse matrix copies it.
    _last_slice: dict[tuple[int, int, int], "Design"] = field(default_factory=dict)

    def __len__(self) -> int:
        return self.dense.shape[1]

    def __getitem__(self, index: slice) -> "Design":
        span = index.indices(len(self))
        if span == (0, len(self), 1):
            return self
        if (part := self._last_slice.get(span)) is None:
            words = None if self.sparse is None else self.sparse[index]
            weight = None if self.weight is None else self.weight[index]
            self._last_slice.clear()
            part = self._last_slice[span] = Design(
                self.dense[:, index], words, self.targets[:, index], weight
            )
        return part

    @cached_property
    def _sparse_by_feature(self) -> Sparse:
        assert self.sparse is not None
        return self.sparse.T

    @property
    def nbytes(self) -> int:
        return self.dense.nbytes + self.targets.nbytes + (0 if self.sparse is None else 8 * self.sparse.nnz)

    def dense_for(self, theta: Array) -> Array:
        """The dense features that `theta` has weights for: those of its degree."""
        return self.dense[: theta.shape[1] - (0 if self.sparse is None else self.sparse.shape[1])]

    def scores(self, theta: Array) -> Array:
        x, theta = self.dense_for(theta), theta.astype(self.dense.dtype)
        z = theta[:, : len(x)] @ x
        if self.sparse is not None:
            z += (self.sparse @ theta[:, len(x) :].T).T
        return z

    def gradient(self, theta: Array, error: Array) -> Array:
        """The sum over rows of error * x, shaped as theta."""
        x, gradient = self.dense_for(theta), np.empty(theta.shape)
        gradient[:, : len(x)] = error @ x.T
        if self.sparse is not None:
            gradient[:, len(x) :] = (self._sparse_by_feature @ error.T).T
        return gradient


def design_of(polynomial: Polynomial, loss: Loss, dtype: Any, rows: Features) -> Design:
    weight = None if rows.data.weight is None else rows.data.weight.astype(dtype)
    return Design(polynomial.expand(rows, dtype), sparse(rows), loss.targets(rows.y, dtype), weight)


def loss_and_gradient(loss: Loss, theta: Array, chunk: Design) -> tuple[float, Array]:
    """The sums over a chunk of the loss and of (h(x) - y) x."""
    total, error = loss.total(chunk.scores(theta), chunk.targets, chunk.weight)
    return total, chunk.gradient(theta, error)


def penalised(theta: Array) -> Array:
    """theta with its intercepts at zero."""
    weights = theta.copy()
    weights[:, 0] = 0
    return weights


def regularised_cost(train: Source[Design], loss: Loss, penalty: float, theta: Array) -> tuple[float, Array]:
    """J = (sum of losses + lambda/2 * sum of squared weights) / m, and its gradient."""
    total, gradient = train.map_reduce(partial(loss_and_gradient, loss, theta))
    weights, m = penalised(theta), len(train)
    return (total + penalty / 2 * float(np.vdot(weights, weights))) / m, (gradient + penalty * weights) / m
