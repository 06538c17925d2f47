"""Gaussian densities, always in logs.

-log p(x) = 1/2 (x - mu)' Sigma^-1 (x - mu) + 1/2 log |Sigma| + n/2 log 2 pi. Independent features
are the case of a diagonal Sigma. A blank is left out of its row's density.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from trynext.arrays import Array
from trynext.persistence.stored import Stored

# No feature is said to lie more standard deviations out than this, so that squares stay finite.
FARTHEST = 1e100
# The standard deviation of a feature that never varied, as a share of its size.
LEAST_DEVIATION = 1e-6
# The least variance in any direction, in units of the features' own: it keeps a singular Sigma finite.
LEAST_EIGENVALUE = 1e-6

# Counts, sums and sums of squares [n]; for covariances also counts and products by pair [n, n].
GaussianSums = tuple[Array, ...]


def moments(x: Array, pairs: bool) -> GaussianSums:
    """The sufficient statistics of rows that are roughly centred."""
    present = ~np.isnan(x)
    complete = present.all()
    x = x if complete else np.where(present, x, 0)
    sums = present.sum(axis=0), x.sum(axis=0), np.einsum("ij,ij->j", x, x)
    if not pairs:
        return sums
    together = np.full((x.shape[1],) * 2, float(len(x))) if complete else (1.0 * present.T) @ present
    return (*sums, together, x.T @ x)


@dataclass(frozen=True)
class Gaussian(Stored):
    mean: Array
    deviation: Array
    whitening: Array | None = None  # R^(-1/2) for the correlation matrix R; None if features are independent
    log_determinant: float = 0.0  # of R

    def standardise(self, x: Array) -> Array:
        with np.errstate(over="ignore"):
            return np.clip((x - self.mean) / self.deviation, -FARTHEST, FARTHEST)

    def surprises(self, x: Array) -> Array:
        """[m, n]: each feature's part of half the squared Mahalanobis distance.

        The symmetric root is the whitening that stays closest to the original features, so the
        parts can be named after them.
        """
        z = self.standardise(x)
        blank = np.isnan(z)
        z[blank] = 0
        if self.whitening is not None:
            if blank.any():
                _fill_with_expected(z, blank, self.whitening @ self.whitening)
            z = z @ self.whitening
        return z**2 / 2

    @property
    def constant(self) -> float:
        """-log p at the mean."""
        n = len(self.mean)
        return float(np.log(self.deviation).sum() + (self.log_determinant + n * math.log(2 * math.pi)) / 2)


def _fill_with_expected(z: Array, blank: Array, precision: Array) -> None:
    """Give blanks their mean given the rest of the row, which leaves the rest's own distance."""
    pull, counts = z @ precision, blank.sum(axis=1)
    for count in np.unique(counts[counts > 0]).tolist():
        alike = np.flatnonzero(counts == count)
        for rows in np.array_split(alike, 1 + len(alike) * count**2 // 2**22):
            missing = np.nonzero(blank[rows])[1].reshape(len(rows), count)
            cells = rows[:, None], missing
            blocks = precision[missing[:, :, None], missing[:, None, :]]
            z[cells] = -np.linalg.solve(blocks, pull[cells][..., None])[..., 0]


def independent(sums: GaussianSums, origin: Array) -> Gaussian:
    """mu = 1/m sum x and sigma^2 = 1/m sum (x - mu)^2, from the moments of x - origin."""
    count = np.maximum(sums[0], 1)
    offset = sums[1] / count
    deviation = np.sqrt(np.maximum(sums[2] / count - offset**2, 0))
    floor = LEAST_DEVIATION * np.maximum(np.abs(origin), 1)
    return Gaussian(origin + offset, np.where(deviation > 0, deviation, floor))


def multivariate(sums: GaussianSums, origin: Array, shrinkages: list[float]) -> list[Gaussian]:
    """A Gaussian for each share by which correlations are shrunk toward 0, from one decomposition."""
    apart = independent(sums, origin)
    offset = apart.mean - origin
    covariance = sums[4] / np.maximum(sums[3], 1) - np.outer(offset, offset)
    correlation = covariance / np.outer(apart.deviation, apart.deviation)
    np.fill_diagonal(correlation, 1)
    values, vectors = np.linalg.eigh(correlation)
    found = []
    for shrinkage in shrinkages:
        # Pairs that are estimated from different rows, because of blanks, can make a value negative.
        spread = np.maximum((1 - shrinkage) * np.abs(values) + shrinkage, LEAST_EIGENVALUE)
        whitening = (vectors / np.sqrt(spread)) @ vectors.T
        found.append(replace(apart, whitening=whitening, log_determinant=float(np.log(spread).sum())))
    return found
