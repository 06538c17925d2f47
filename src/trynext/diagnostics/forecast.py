"""What more training rows would gain, from the shape of a learning curve.

At s times the present rows, the MMF form gives the loss as

    loss(s) = loss(1) + room * ((h^b + 1) / (h^b + s^b) - 1),

where `room` is what unlimited rows would gain; h = 0 is the bounded power law. A few noisy points cannot
tell these curves apart, so every (b, h, room) on a grid is weighted by how well it fits, and forecasts are
averages over them.
"""

from dataclasses import dataclass

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.outcomes import Estimate, Forecast
from trynext.diagnostics.curve import Curve

FACTORS = (2, 4)
FEWEST_POINTS = 4
FEWEST_UNITS = 15
FARTHEST = 64  # times the present rows; no claim is made beyond

_EXPONENTS = np.geomspace(0.15, 1.8, 14)
_BENDS = np.array([0, 1 / 64, 1 / 16, 1 / 4, 1])
_BEND_PRIOR = np.array([0.4, 0.2, 0.2, 0.15, 0.05])
_ROOMS = np.geomspace(1e-4, 1, 64)  # as shares of the present loss
TYPICAL_EXPONENT, EXPONENT_SPREAD = 0.5, 0.6  # of a log-normal prior
# No real curve follows a formula: each point may miss by this share of its height above the last.
MISFIT = 0.1
# The spread of log(true gain / forecast gain) at 4x that the fit itself cannot see.
SURPRISE = 0.35
# The last point may miss the forecast from the earlier ones by this many times its margin.
WORST_MISS = 2.0


def _shape(exponent: Array, bend: Array, share: Array | float) -> Array:
    return (bend**exponent + 1) / (bend**exponent + share**exponent) - 1


@dataclass(frozen=True)
class Outlook:
    """Weighted curves through the last point of a learning curve."""

    exponent: Array
    bend: Array
    room: Array
    weight: Array
    noise: float  # the standard deviation of a gain at 4x, measured on as many CV rows
    loss: float  # at the last point

    def gain(self, factor: float) -> Estimate:
        """The fall in loss at `factor` times the rows."""
        gains = -self.room * _shape(self.exponent, self.bend, factor)
        mean = float(self.weight @ gains)
        reach = np.log(factor) / np.log(4)
        variance = float(self.weight @ (gains - mean) ** 2) + self.noise**2 * min(reach, 1)
        # A gain may be a multiple of the forecast but seldom less than nothing, hence a factor.
        surprise = np.exp(1.96 * SURPRISE * reach**0.5)
        below = np.hypot(1.96 * variance**0.5, mean * (1 - 1 / surprise))
        above = np.hypot(1.96 * variance**0.5, mean * (surprise - 1))
        return Estimate(mean, mean - float(below), min(mean + float(above), self.loss))

    def forecasts(self) -> tuple[Forecast, ...]:
        gains = {factor: self.gain(factor) for factor in FACTORS}
        return tuple(Forecast(factor, gain.value, gain.low, gain.high) for factor, gain in gains.items())

    def factors_needed(self, gain: float) -> Estimate:
        """How many times the rows would gain this much; infinite beyond `FARTHEST`."""
        factors = np.geomspace(1.05, FARTHEST, 40)
        gains = [self.gain(factor) for factor in factors]
        paths = np.array([[estimate.value, estimate.high, estimate.low] for estimate in gains]).T
        return Estimate(*(float(factors[path >= gain].min(initial=np.inf)) for path in paths))


def _fit(curve: Curve, last: int) -> Outlook:
    """The curves that fit the points up to `last`, by generalised least squares."""
    loss, shares = float(curve.cv[last]), curve.sizes[:last] / curve.sizes[last]
    heights = curve.cv[:last] - loss
    paired = np.eye(last, last + 1) - np.eye(last + 1)[last]
    sampling = paired @ curve.sampling[: last + 1, : last + 1] @ paired.T
    # The last point is one draw, and its luck moves every height together.
    drawing = np.nan_to_num(curve.drawing[:last])
    luck = drawing[-1] * shares[-1] + sampling[-1, -1] / 4
    own = drawing + (MISFIT * np.maximum.accumulate(np.abs(heights[::-1]))[::-1]) ** 2 + (1e-4 * loss) ** 2
    precision = np.linalg.inv(sampling + luck + np.diag(own))

    exponent, bend = (axis.ravel() for axis in np.meshgrid(_EXPONENTS, _BENDS))
    prior = np.log(np.repeat(_BEND_PRIOR, len(_EXPONENTS)))
    prior -= (np.log(exponent / TYPICAL_EXPONENT) / EXPONENT_SPREAD) ** 2 / 2
    misses = heights - _shape(exponent[:, None], bend[:, None], shares)[:, None] * loss * _ROOMS[:, None]
    chi2 = ((misses @ precision) * misses).sum(axis=-1)
    # Student's t in place of a Gaussian: where no curve fits well, many stay in play.
    log_weight = prior[:, None] + np.log(_ROOMS) / 4 - (last + 6) / 2 * np.log1p(chi2 / 6)
    weight = np.exp(log_weight - log_weight.max()).ravel()
    half = int(np.argmin(np.abs(np.log(2 * shares))))
    return Outlook(
        np.repeat(exponent, len(_ROOMS)),
        np.repeat(bend, len(_ROOMS)),
        np.tile(loss * _ROOMS, len(exponent)),
        weight / weight.sum(),
        float(sampling[half, half] + drawing[half]) ** 0.5,
        loss,
    )


def objection(curve: Curve) -> str | None:
    """Why this curve allows no forecast; None if it does."""
    last = len(curve.sizes) - 1
    if last + 1 < FEWEST_POINTS or curve.units < FEWEST_UNITS or curve.sizes[-1] < 3 * curve.sizes[0]:
        return "the curve has too few rows or points"
    if not np.isfinite(curve.cv).all() or not np.isfinite(curve.sampling).all():
        return "some points of the curve cannot be scored"
    if curve.cv.min() <= 1e-9 * curve.cv.max():
        return "the error has already reached zero"
    if min(curve.fall_from(point).high for point in range(last)) < -0.01 * curve.cv[-1]:
        return "the CV error rose as rows were added"
    held_back = min(curve.nearest(0.5), last - 1)
    if held_back >= 2:
        expected = _fit(curve, held_back).gain(curve.sizes[-1] / curve.sizes[held_back])
        seen = curve.fall_from(held_back)
        margin = np.hypot(expected.high - expected.low, seen.high - seen.low) / 2
        if abs(seen.value - expected.value) > WORST_MISS * margin + 0.01 * curve.cv[-1]:
            return "the curve's earlier points do not predict its last one"
    return None


def outlook_of(curve: Curve) -> Outlook | None:
    """The forecast from a curve, or None where `objection` gives a reason."""
    return None if objection(curve) else _fit(curve, len(curve.sizes) - 1)
