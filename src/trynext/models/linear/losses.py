"""The course's costs as functions of the scores z = theta x, which are [outputs, m]."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from trynext.arrays import Array
from trynext.numerics.probabilities import CERTAIN, softmax
from trynext.persistence.stored import Stored


def _weighted(values: Array, weight: Array | None) -> Array:
    return values if weight is None else np.multiply(values, weight, out=values)


def _sum(losses: Array, weight: Array | None) -> float:
    return float(_weighted(losses, weight).sum())


@dataclass(frozen=True)
class Loss(Stored, ABC):
    outputs: int
    steepest: ClassVar[float]  # the greatest second derivative by z

    @abstractmethod
    def targets(self, y: Array, dtype: Any) -> Array:
        """[outputs, m]: y as `total` wants it."""

    @abstractmethod
    def total(self, z: Array, targets: Array, weight: Array | None = None) -> tuple[float, Array]:
        """The sum of weight * loss, and weight * (h(x) - y), which is its derivative by z. Overwrites z."""

    @abstractmethod
    def hypothesis(self, z: Array) -> Array:
        """[outputs, m]: h(x)."""

    def curvature(self, z: Array) -> Array:
        """[outputs, m]: the second derivative by each score."""
        h = self.hypothesis(z)
        return h * (1 - h)

    @abstractmethod
    def predictions(self, z: Array) -> Array:
        """[m] values or [m, classes] probabilities."""


@dataclass(frozen=True)
class Squared(Loss):
    """(h(x) - y)^2 / 2, with h(x) = z."""

    outputs: int = 1
    steepest = 1.0

    def targets(self, y: Array, dtype: Any) -> Array:
        return y.astype(dtype)[None]

    def total(self, z: Array, targets: Array, weight: Array | None = None) -> tuple[float, Array]:
        z -= targets
        return _sum(np.square(z), weight) / 2, _weighted(z, weight)

    def hypothesis(self, z: Array) -> Array:
        return z

    def curvature(self, z: Array) -> Array:
        return np.ones_like(z)

    def predictions(self, z: Array) -> Array:
        return z[0]


@dataclass(frozen=True)
class Sigmoid(Loss):
    """-y log h(x) - (1 - y) log(1 - h(x)), with h(x) = 1 / (1 + e^-z).

    One output tells two classes apart; several are one-vs-all.
    """

    steepest = 0.25

    def targets(self, y: Array, dtype: Any) -> Array:
        """1 - 2y, with which the loss is log(1 + e^(target z)) and nothing cancels."""
        positive = np.arange(self.outputs)[:, None] if self.outputs > 1 else np.ones((1, 1), np.int64)
        return 1 - 2 * (y == positive).astype(dtype)

    def total(self, z: Array, targets: Array, weight: Array | None = None) -> tuple[float, Array]:
        z *= targets
        beyond = _sum(np.maximum(z - CERTAIN, 0), weight) if z.max() > CERTAIN else 0.0
        odds = np.exp(z.clip(-CERTAIN, CERTAIN, out=z), out=z)
        total = _sum(np.log1p(odds), weight) + beyond
        odds /= 1 + odds
        odds *= targets
        return total, _weighted(odds, weight)

    def hypothesis(self, z: Array) -> Array:
        return 1 / (1 + np.exp(-z.clip(-CERTAIN, CERTAIN)))

    def curvature(self, z: Array) -> Array:
        return self.hypothesis(z) * self.hypothesis(-z)

    def predictions(self, z: Array) -> Array:
        h = self.hypothesis(z)
        return (np.concatenate([1 - h, h]) if self.outputs == 1 else h / h.sum(axis=0)).T


@dataclass(frozen=True)
class Softmax(Loss):
    """-log h_y(x), with h_k(x) = e^z_k / sum_j e^z_j."""

    steepest = 0.5

    def targets(self, y: Array, dtype: Any) -> Array:
        return (y == np.arange(self.outputs)[:, None]).astype(dtype)

    def total(self, z: Array, targets: Array, weight: Array | None = None) -> tuple[float, Array]:
        z -= z.max(axis=0)
        behind = -_sum(np.einsum("km,km->m", z, targets), weight)
        h = np.exp(np.maximum(z, -CERTAIN, out=z), out=z)
        sums = h.sum(axis=0)
        h *= 1 / sums
        h -= targets
        return behind + _sum(np.log(sums), weight), _weighted(h, weight)

    def hypothesis(self, z: Array) -> Array:
        return softmax(z, axis=0)

    def curvature(self, z: Array) -> Array:
        return super().curvature(z.astype(np.float64)).astype(z.dtype)  # in float32, 1 - h would vanish

    def predictions(self, z: Array) -> Array:
        return self.hypothesis(z).T
