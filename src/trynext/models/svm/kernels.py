"""Kernels, each computed from one table of pairs that a whole grid shares."""

from dataclasses import dataclass

import numpy as np

from trynext.arrays import Array
from trynext.models.learner import Params
from trynext.numerics.distances import squared_distances
from trynext.persistence.stored import Stored


@dataclass(frozen=True)
class GaussianKernel(Stored):
    """exp(-|a - b|^2 / (2 sigma^2))"""

    sigma: float

    def pairs(self, a: Array, b: Array) -> Array:
        return squared_distances(a, b)

    def of(self, pairs: Array) -> Array:
        exponent = pairs * (-0.5 / self.sigma**2)
        # The floor keeps the result clear of subnormal numbers, on which processors crawl.
        return np.exp(exponent.clip(-60, 0, out=exponent), out=exponent)

    def for_libsvm(self, features: int) -> Params:
        return {"kernel": "rbf", "gamma": 0.5 / self.sigma**2}


@dataclass(frozen=True)
class PolynomialKernel(Stored):
    """(a.b / n + 1)^degree"""

    degree: int

    def pairs(self, a: Array, b: Array) -> Array:
        return (a / max(a.shape[1], 1)) @ b.T

    def of(self, pairs: Array) -> Array:
        return np.power(pairs + 1, self.degree, dtype=np.float64)

    def for_libsvm(self, features: int) -> Params:
        return {"kernel": "poly", "gamma": 1 / features, "coef0": 1.0, "degree": self.degree}


Kernel = GaussianKernel | PolynomialKernel


def kernel_of(params: Params) -> Kernel | None:
    if params["kernel"] == "linear":
        return None
    return (
        GaussianKernel(params["sigma"])
        if params["kernel"] == "gaussian"
        else PolynomialKernel(params["degree"])
    )
