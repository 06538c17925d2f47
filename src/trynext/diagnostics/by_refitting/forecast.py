"""What more training rows would gain, from the shape of a learning curve.

At s times the present rows, the MMF form gives the loss as

    loss(s) = loss(1) + room * ((h^b + 1) / (h^b + s^b) - 1),

where `room` is what unlimited rows would gain; h = 0 is the bounded power law. A few noisy points cannot
tell these curves apart, so every (b, h, room) on a grid is weighted by how well it fits, and forecasts are
averages over them.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from trynext.arrays import Array
from trynext.diagnostics.by_refitting.curve import Curve, overfit
from trynext.evaluation.scores import Estimate
from trynext.persistence.stored import Stored
from trynext.settings.thresholds import ROUNDING
from trynext.settings.thresholds.verdict import ForecastLimits

NoForecast = Literal["few_points", "unscored", "exact", "rising", "failed_back_test", "noisy"]
FACTORS = (2, 4)

_EXPONENTS = np.geomspace(0.15, 2, 14)
_BENDS = np.array([0, 1 / 64, 1 / 16, 1 / 4, 1])
_ROOMS = np.geomspace(1e-4, 1, 64)  # as shares of the present loss


def _shape(exponent: Array, bend: Array, share: Array | float) -> Array:
    return (bend**exponent + 1) / (bend**exponent + share**exponent) - 1


def _reach(factor: float) -> float:
    return float(np.log(factor) / np.log(4))


@dataclass(frozen=True)
class Forecast(Stored):
    factor: int
    gain: float
    low: float
    high: float


@dataclass(frozen=True)
class Extrapolation:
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
        if mean == 0:  # at the present rows
            return Estimate(0.0, 0.0, 0.0)
        ends = np.quantile(gains, [0.025, 0.975], weights=self.weight, method="inverted_cdf")
        # Further rows do not take back a gain, so only the upper end goes on widening beyond 4x.
        reach = np.array([min(_reach(factor), 1), _reach(factor)])
        below, above = np.exp(np.hypot(np.log(ends / mean), 1.96 * ForecastLimits.SURPRISE * reach**0.5))
        return Estimate(mean, mean / float(below), min(mean * float(above), self.loss))

    def gain(self, factor: float) -> Estimate:
        """The same, as another sample of rows would measure it, which may be less than nothing."""
        gain, margin = self.expected_gain(factor), 1.96 * self.noise * min(_reach(factor), 1) ** 0.5
        below, above = np.hypot([gain.value - gain.low, gain.high - gain.value], margin).tolist()
        return Estimate(gain.value, gain.value - below, min(gain.value + above, self.loss))

    def forecasts(self) -> tuple[Forecast, ...]:
        gains = {factor: self.gain(factor) for factor in FACTORS}
        return tuple(Forecast(factor, gain.value, gain.low, gain.high) for factor, gain in gains.items())

    def at_loss(self, loss: float) -> "Extrapolation":
        """For a like model with this loss, which is taken to gain as much, but no more than it has."""
        return replace(self, room=np.minimum(self.room, loss), loss=loss)

    def gaining(self, gain: float) -> "Extrapolation":
        """The same shapes, scaled so that four times the rows gain about this much."""
        scale = max(gain, ROUNDING * self.loss) / self.expected_gain(4).value
        return replace(self, room=np.minimum(self.room * scale, self.loss))

    def factors_needed(self, gain: float) -> Estimate:
        """How many times the rows would gain this much; infinite beyond `ForecastLimits.FARTHEST`."""
        factors = np.geomspace(1.05, ForecastLimits.FARTHEST, 30)
        gains = [self.expected_gain(factor) for factor in factors]
        paths = np.array([[estimate.value, estimate.high, estimate.low] for estimate in gains]).T
        return Estimate(*(float(factors[path >= gain].min(initial=np.inf)) for path in paths))


def _fit(curve: Curve, first: int, last: int) -> Extrapolation:
    """The curves that fit the logarithms of these points' losses, by generalised least squares."""
    points, count = slice(first, last + 1), last - first
    losses, loss = curve.cv[points], float(curve.cv[last])
    shares, heights = curve.sizes[first:last] / curve.sizes[last], np.log(losses[:-1] / loss)
    slopes = (np.eye(count, count + 1) - np.eye(count + 1)[count]) / losses
    sampling = slopes @ curve.sampling[points, points] @ slopes.T
    drawing = np.nan_to_num(curve.drawing[first:last]) / losses[:-1] ** 2
    # The last point is one draw, and its luck moves every height together.
    luck = drawing[-1] * shares[-1] + sampling[-1, -1] / 4
    own = drawing + (ForecastLimits.MISFIT * np.maximum.accumulate(np.abs(heights[::-1]))[::-1]) ** 2 + 1e-8
    precision = np.linalg.inv(sampling + luck + np.diag(own))

    exponent, bend, room = (axis.ravel() for axis in np.meshgrid(_EXPONENTS, _BENDS, _ROOMS))
    prior = -((np.log(exponent / ForecastLimits.TYPICAL_EXPONENT) / ForecastLimits.EXPONENT_SPREAD) ** 2) / 2
    if curve.gap and last == len(curve.sizes) - 1 and curve.gap.value > 0:
        beyond = np.log(room * loss / (ForecastLimits.OVERFITS * overfit(loss, curve.gap.value))).clip(0)
        prior -= 3 * np.log1p((beyond / ForecastLimits.OVERFIT_SPREAD) ** 2 / 5)
    misses = heights - np.log1p(room[:, None] * _shape(exponent[:, None], bend[:, None], shares))
    chi2 = ((misses @ precision) * misses).sum(axis=1)
    # Student's t in place of a Gaussian: where no curve fits well, many stay in play.
    log_weight = prior - (count + 6) / 2 * np.log1p(chi2 / 6)
    weight = np.exp(log_weight - log_weight.max())
    half = int(np.argmin(np.abs(np.log(2 * shares))))
    doubling = loss**2 * (sampling[half, half] + drawing[half])
    noise = (
        float(ForecastLimits.NOISE**2 * doubling + ForecastLimits.RARE_ROWS**2 * curve.sampling[last, last])
        ** 0.5
    )
    return Extrapolation(exponent, bend, loss * room, weight / weight.sum(), noise, loss)


def _first(curve: Curve) -> int:
    """Where the curve starts to fall. A model with about as many weights as rows peaks on the way."""
    peak = int(curve.cv.argmax())
    return peak if curve.cv[peak] > ForecastLimits.PEAK * curve.cv[0] else 0


def no_forecast_reason(curve: Curve) -> NoForecast | None:
    """Why this curve allows no forecast; None if it does."""
    last = len(curve.sizes) - 1
    if (
        last + 1 < ForecastLimits.FEWEST_POINTS
        or curve.groups < ForecastLimits.FEWEST_GROUPS
        or curve.sizes[-1] < 3 * curve.sizes[0]
    ):
        return "few_points"
    if not np.isfinite(curve.cv).all() or not np.isfinite(curve.sampling).all():
        return "unscored"
    if curve.cv.min() <= ROUNDING * curve.cv.max():
        return "exact"
    first = _first(curve)
    if (
        last - first < 2
        or min(curve.fall_from(i).high for i in range(first, last))
        < -ForecastLimits.NEGLIGIBLE * curve.cv[-1]
    ):
        return "rising"
    held_back = min(curve.nearest(0.5), last - 1)
    if held_back - first >= 2:
        expected = _fit(curve, first, held_back).gain(curve.sizes[-1] / curve.sizes[held_back])
        seen = curve.fall_from(held_back)
        margin = np.hypot(expected.high - expected.low, seen.high - seen.low) / 2
        if (
            abs(seen.value - expected.value)
            > ForecastLimits.WORST_MISS * margin + ForecastLimits.NEGLIGIBLE * curve.cv[-1]
        ):
            return "failed_back_test"
    if 1.96 * _fit(curve, first, last).noise > ForecastLimits.WIDEST_MARGIN * curve.cv[-1]:
        return "noisy"
    return None


def gain_with_new_choice(by_curve: float, loss: float, train: float, flexible_lead: float) -> float:
    """What four times the rows gain where the model is then chosen again, from among all families.

    A curve follows one model, and misses that more rows favour a more flexible one. So this rests on the
    median of three estimates whose errors differ: the curve's, a share of what overfitting costs, and the
    lead that flexible models already have over the simplest family.
    """
    estimates = by_curve, ForecastLimits.CURED_AT_4X * overfit(loss, loss - train), flexible_lead
    return ForecastLimits.REALISED * float(np.median(estimates))


def extrapolate(curve: Curve) -> Extrapolation | None:
    """The forecast from a curve, or None where `no_forecast_reason` gives a reason."""
    return None if no_forecast_reason(curve) else _fit(curve, _first(curve), len(curve.sizes) - 1)
