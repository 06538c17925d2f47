"""What more training rows would gain, from the shape of a learning curve.

At s times the present rows, the MMF form gives the loss as

    loss(s) = loss(1) + room * ((h^b + 1) / (h^b + s^b) - 1),

where `room` is what unlimited rows would gain; h = 0 is the bounded power law. A few noisy points cannot
tell these curves apart, so every (b, h, room) on a grid is weighted by how well it fits, and forecasts are
averages over them.
"""

from dataclasses import dataclass, replace

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.outcomes import Estimate, Forecast
from trynext.diagnostics.curve import Curve, overfit

FACTORS = (2, 4)
FEWEST_POINTS = 4
FEWEST_UNITS = 15
FARTHEST = 64  # times the present rows; no claim is made beyond

_EXPONENTS = np.geomspace(0.15, 2, 14)
_BENDS = np.array([0, 1 / 64, 1 / 16, 1 / 4, 1])
_ROOMS = np.geomspace(1e-4, 1, 64)  # as shares of the present loss
TYPICAL_EXPONENT, EXPONENT_SPREAD = 0.7, 0.8  # of a log-normal prior
# More rows cure overfitting and little else. A room beyond this many times its size is taken as unlikely,
# with this spread in its logarithm.
OVERFITS, OVERFIT_SPREAD = 1.3, 0.5
# No real curve follows a formula: each point may miss by this share of its height above the last.
MISFIT = 0.2
# The spread of log(true gain / forecast gain) at 4x that the fit itself cannot see.
SURPRISE = 0.3
# A measured gain at 4x is this many times as noisy as that of the last doubling. Rare hard rows, which the
# CV rows may lack, add this share of the CV score's own standard error.
NOISE, RARE_ROWS = 1.5, 0.2
# A forecast says nothing if noise alone moves it by more than this share of the loss.
WIDEST_MARGIN = 0.7
# The last point may miss the forecast from the earlier ones by this many times their joint margin.
WORST_MISS = 2.0


def _shape(exponent: Array, bend: Array, share: Array | float) -> Array:
    return (bend**exponent + 1) / (bend**exponent + share**exponent) - 1


def _reach(factor: float) -> float:
    return float(np.log(factor) / np.log(4))


@dataclass(frozen=True)
class Outlook:
    """Weighted curves through the last point of a learning curve."""

    exponent: Array
    bend: Array
    room: Array
    weight: Array
    noise: float  # the standard deviation of a gain at 4x, measured on as many CV rows
    loss: float  # at the last point

    def expected_gain(self, factor: float) -> Estimate:
        """The fall in loss at `factor` times the rows, as unlimited CV rows would measure it."""
        gains = -self.room * _shape(self.exponent, self.bend, factor)
        mean = float(self.weight @ gains)
        ends = np.quantile(gains, [0.025, 0.975], weights=self.weight, method="inverted_cdf")
        # Further rows do not take back a gain, so only the upper end goes on widening beyond 4x.
        reach = np.array([min(_reach(factor), 1), _reach(factor)])
        below, above = np.exp(np.hypot(np.log(ends / mean), 1.96 * SURPRISE * reach**0.5))
        return Estimate(mean, mean / float(below), min(mean * float(above), self.loss))

    def gain(self, factor: float) -> Estimate:
        """The same, as another sample of rows would measure it, which may be less than nothing."""
        gain, margin = self.expected_gain(factor), 1.96 * self.noise * min(_reach(factor), 1) ** 0.5
        below, above = np.hypot([gain.value - gain.low, gain.high - gain.value], margin).tolist()
        return Estimate(gain.value, gain.value - below, min(gain.value + above, self.loss))

    def forecasts(self) -> tuple[Forecast, ...]:
        gains = {factor: self.gain(factor) for factor in FACTORS}
        return tuple(Forecast(factor, gain.value, gain.low, gain.high) for factor, gain in gains.items())

    def at_loss(self, loss: float) -> "Outlook":
        """For a like model with this loss, which is taken to gain as much, but no more than it has."""
        return replace(self, room=np.minimum(self.room, loss), loss=loss)

    def factors_needed(self, gain: float) -> Estimate:
        """How many times the rows would gain this much; infinite beyond `FARTHEST`."""
        factors = np.geomspace(1.05, FARTHEST, 30)
        gains = [self.expected_gain(factor) for factor in factors]
        paths = np.array([[estimate.value, estimate.high, estimate.low] for estimate in gains]).T
        return Estimate(*(float(factors[path >= gain].min(initial=np.inf)) for path in paths))


def _fit(curve: Curve, first: int, last: int) -> Outlook:
    """The curves that fit the logarithms of these points' losses, by generalised least squares."""
    points, count = slice(first, last + 1), last - first
    losses, loss = curve.cv[points], float(curve.cv[last])
    shares, heights = curve.sizes[first:last] / curve.sizes[last], np.log(losses[:-1] / loss)
    slopes = (np.eye(count, count + 1) - np.eye(count + 1)[count]) / losses
    sampling = slopes @ curve.sampling[points, points] @ slopes.T
    drawing = np.nan_to_num(curve.drawing[first:last]) / losses[:-1] ** 2
    # The last point is one draw, and its luck moves every height together.
    luck = drawing[-1] * shares[-1] + sampling[-1, -1] / 4
    own = drawing + (MISFIT * np.maximum.accumulate(np.abs(heights[::-1]))[::-1]) ** 2 + 1e-8
    precision = np.linalg.inv(sampling + luck + np.diag(own))

    exponent, bend, room = (axis.ravel() for axis in np.meshgrid(_EXPONENTS, _BENDS, _ROOMS))
    prior = -((np.log(exponent / TYPICAL_EXPONENT) / EXPONENT_SPREAD) ** 2) / 2
    if curve.gap and last == len(curve.sizes) - 1 and curve.gap.value > 0:
        beyond = np.log(room * loss / (OVERFITS * overfit(loss, curve.gap.value))).clip(0)
        prior -= 3 * np.log1p((beyond / OVERFIT_SPREAD) ** 2 / 5)
    misses = heights - np.log1p(room[:, None] * _shape(exponent[:, None], bend[:, None], shares))
    chi2 = ((misses @ precision) * misses).sum(axis=1)
    # Student's t in place of a Gaussian: where no curve fits well, many stay in play.
    log_weight = prior - (count + 6) / 2 * np.log1p(chi2 / 6)
    weight = np.exp(log_weight - log_weight.max())
    half = int(np.argmin(np.abs(np.log(2 * shares))))
    doubling = loss**2 * (sampling[half, half] + drawing[half])
    noise = float(NOISE**2 * doubling + RARE_ROWS**2 * curve.sampling[last, last]) ** 0.5
    return Outlook(exponent, bend, loss * room, weight / weight.sum(), noise, loss)


def _first(curve: Curve) -> int:
    """Where the curve starts to fall. A model with about as many weights as rows peaks on the way."""
    peak = int(curve.cv.argmax())
    return peak if curve.cv[peak] > 1.15 * curve.cv[0] else 0


def objection(curve: Curve) -> str | None:
    """Why this curve allows no forecast; None if it does."""
    last = len(curve.sizes) - 1
    if last + 1 < FEWEST_POINTS or curve.units < FEWEST_UNITS or curve.sizes[-1] < 3 * curve.sizes[0]:
        return "the curve has too few rows or points"
    if not np.isfinite(curve.cv).all() or not np.isfinite(curve.sampling).all():
        return "some points of the curve cannot be scored"
    if curve.cv.min() <= 1e-9 * curve.cv.max():
        return "the error has already reached zero"
    first = _first(curve)
    if last - first < 2 or min(curve.fall_from(i).high for i in range(first, last)) < -0.01 * curve.cv[-1]:
        return "the CV error rose as rows were added"
    held_back = min(curve.nearest(0.5), last - 1)
    if held_back - first >= 2:
        expected = _fit(curve, first, held_back).gain(curve.sizes[-1] / curve.sizes[held_back])
        seen = curve.fall_from(held_back)
        margin = np.hypot(expected.high - expected.low, seen.high - seen.low) / 2
        if abs(seen.value - expected.value) > WORST_MISS * margin + 0.01 * curve.cv[-1]:
            return "the curve's earlier points do not predict its last one"
    if 1.96 * _fit(curve, first, last).noise > WIDEST_MARGIN * curve.cv[-1]:
        return "the curve is too noisy"
    return None


def outlook_of(curve: Curve) -> Outlook | None:
    """The forecast from a curve, or None where `objection` gives a reason."""
    return None if objection(curve) else _fit(curve, _first(curve), len(curve.sizes) - 1)
