"""Transforms that make a feature's histogram more like a Gaussian's."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from trynext.arrays import Array
from trynext.persistence.stored import Stored

# Negative powers are left out: they are bounded, so no value could be strange under them.
ANY_POWER = (0.0, 0.25, 0.5, 0.75)
POWERS = {"none": (), "log": (0.0,), "root": (0.5,), "power": ANY_POWER, "tails": ANY_POWER}
# The c of log(x + c), as a share of the feature's spread.
SHIFTS = (0.003, 0.03, 0.3)
# Transforms are fitted to the bulk of the rows, so that they are not chosen for hiding anomalies.
BULK = np.linspace(0.01, 0.99, 99)
# `tails` is fitted mostly to the extremes, for features in which normal rows too have wild values.
EXTREMES = np.array([NormalDist().cdf(z) for z in np.linspace(-3.5, 3.5, 99).tolist()])
# The share of the misfit to a Gaussian that a transform must remove.
LEAST_GAIN = 0.3

# [4, n]: the fields of `Transforms`
_Option = Array


def _shifted(by: float) -> str:
    return f"x {'+' if by > 0 else '-'} {abs(by):.4g}" if by else "x"


@dataclass(frozen=True)
class Transforms(Stored):
    """For each feature, t = sign(u) ((1 + |u|)^p - 1) / p with u = (x - centre) / unit.

    p is `above` or `below` by the sign of u, and p = 0 is the logarithm. With `below` at 1 this is
    log(x + c) or (x + c)^p, continued as a straight line so that no new value is out of its domain.
    """

    centre: Array
    unit: Array
    above: Array
    below: Array

    @property
    def changed(self) -> Array:
        return (self.above != 1) | (self.below != 1)

    def _parts(self, x: Array) -> tuple[Array, Array, Array]:
        bent = self.changed
        u = (x[:, bent] - self.centre[bent]) / self.unit[bent]
        return np.sign(u), np.log1p(np.abs(u)), np.where(u >= 0, self.above[bent], self.below[bent])

    def __call__(self, x: Array) -> Array:
        sign, log, power = self._parts(x)
        t = x.copy()
        t[:, self.changed] = sign * np.divide(np.expm1(power * log), power, out=log, where=power != 0)
        return t

    def log_stretch(self, x: Array) -> Array:
        """Each row's log |dt/dx|, which makes densities under different transforms comparable."""
        _, log, power = self._parts(x)
        return np.nansum((power - 1) * log - np.log(self.unit[self.changed]), axis=1)

    def describe(self, j: int) -> str:
        """Feature j's transform, up to a factor and a constant."""
        centre, unit, above, below = self.centre[j], self.unit[j], self.above[j], self.below[j]
        if above == below:
            inner = f"{unit:.3g} + |{_shifted(-centre)}|"
        elif below == 1:
            inner = _shifted(unit - centre)
        else:
            inner = f"{centre + unit:.4g} - x"
        power = min(above, below)
        shape = {1.0: "x", 0.0: f"log({inner})", 0.5: f"sqrt({inner})"}.get(power, f"({inner})^{power:g}")
        return f"±{shape}" if above == below != 1 else shape


def _options(family: str, low: Array, high: Array, quantiles: Array) -> Iterator[_Option]:
    one = np.ones_like(low)
    spread = np.where(quantiles[-1] > quantiles[0], quantiles[-1] - quantiles[0], 1)
    for power in POWERS[family]:
        tiny = np.where(low > 0, low / 1000, spread)  # where x is positive: log(x) itself, with no shift
        yield np.array([np.where(low > 0, tiny, low), tiny, power * one, one])
        for shift in SHIFTS:
            yield np.array([low, shift * spread, power * one, one])
            yield np.array([high, shift * spread, one, power * one])
            if family in ("power", "tails"):  # both tails heavy
                yield np.array([quantiles[len(quantiles) // 2], shift * spread, power * one, power * one])


def _misfit(quantiles: Array, normal: Array) -> Array:
    """1 - r^2 of each feature's normal quantile plot."""
    centred = quantiles - quantiles.mean(axis=0)
    squares = (centred**2).sum(axis=0) * (normal @ normal)
    return 1 - (normal @ centred) ** 2 / np.where(squares > 0, squares, 1)


def quantiles_of(x: Array, levels: Array) -> Array:
    """[levels, n] values that occur in `x`, rounded toward the median and ignoring blanks."""
    last = np.maximum(np.count_nonzero(~np.isnan(x), axis=0) - 1, 0)
    exact = np.outer(levels, last)
    index = np.where(exact < last / 2, np.ceil(exact), np.floor(exact)).astype(np.int64)
    return np.nan_to_num(np.take_along_axis(np.sort(x, axis=0), index, axis=0))


def learn_transforms(x: Array, family: str) -> Transforms:
    """For each feature, the member of `family` that makes it most Gaussian, if any clearly helps."""
    n = x.shape[1]
    levels = np.clip(EXTREMES if family == "tails" else BULK, 0.5 / len(x), 1 - 0.5 / len(x))
    normal = np.array([NormalDist().inv_cdf(level) for level in levels.tolist()])
    found = quantiles_of(x, np.array([0, *levels, 1]))
    quantiles = found[1:-1]
    best = np.array([np.zeros(n), *np.ones((3, n))])
    chance = 2 / len(x)  # a true Gaussian's misfit; simpler options come first, and keep a tie
    least = (1 - LEAST_GAIN) * _misfit(quantiles, normal)
    for option in _options(family, found[0], found[-1], quantiles):
        misfit = _misfit(Transforms(*option)(quantiles), normal)
        better = misfit < least - chance
        best, least = np.where(better, option, best), np.where(better, misfit, least)
    return Transforms(*best)
