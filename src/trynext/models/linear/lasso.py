"""The lasso: the summed loss + lambda * sum |weights|, which sets some weights to exactly zero."""

from collections.abc import Sequence

import numpy as np

from trynext.arrays import Array
from trynext.models.linear.cost import penalised
from trynext.models.linear.lbfgs import Step, corrected
from trynext.models.linear.newton import LEAST_COST, Iterate, NewtonPath
from trynext.models.linear.normal_equation import SINGULAR, CrossProducts, ridge

MOST_STEPS = 500
TRIAL_STEPS = 12  # lengths tried for each


def _slope(x: Array, smooth: Array, w: Array) -> Array:
    """The gradient with the penalty; for a weight at zero, the slope on its downhill side if it has one."""
    return np.where(x == 0, smooth - smooth.clip(-w, w), smooth + w * np.sign(x))


def _newton_step(hessian: Array, x: Array, slope: Array) -> tuple[Array, Array]:
    """The weights that may move, and their step if none changed sign. A zero may only move downhill."""
    free = np.flatnonzero((x != 0) | (slope != 0))
    while True:
        step = -np.linalg.solve(hessian[free][:, free], slope[free])
        uphill = (x[free] == 0) & (step * slope[free] > 0)
        if not uphill.any():
            return free, step
        free = free[~uphill]


def quadratic_lasso(
    hessian: Array, b: Array, w: Array, start: Array, negligible: float, rough: float = 0.0
) -> Array:
    """The minimum of x'Hx/2 - b'x + sum(w |x|), for a positive definite H.

    With the signs fixed the cost is quadratic, so a Newton step solves it. Weights that would cross zero
    stop there, and the best of several step lengths is taken. It ends when what is left to gain is
    `negligible`, or is the share `rough` of what was gained.
    """
    x, gained = start.copy(), 0.0
    for _ in range(MOST_STEPS):
        smooth = hessian @ x - b
        slope = _slope(x, smooth, w)
        free, step = _newton_step(hessian, x, slope)
        if -step @ slope[free] / 2 <= max(negligible, rough * gained):
            break
        now = x[free]
        crosses = (now * (now + step) < 0) & (w[free] > 0)
        reaches_zero = np.full(len(free), np.inf)
        reaches_zero[crosses] = -now[crosses] / step[crosses]
        stops = np.sort(reaches_zero[crosses])
        lengths = np.append(stops[:: 1 + len(stops) // TRIAL_STEPS], 1.0)[:, None]
        trials = np.tile(x, (len(lengths), 1))
        trials[:, free] = np.where(lengths >= reaches_zero, 0, now + lengths * step)
        moves = trials - x
        rises = np.vecdot(moves @ hessian / 2 + smooth, moves) + (np.abs(trials) - np.abs(x)) @ w
        x, gained = trials[rises.argmin()], gained - rises.min()
    return x


def lasso(moments: CrossProducts, lambdas: Sequence[float], spread: float, tolerance: float) -> Array:
    """[lambdas, features] for descending lambdas. The penalty is on weights in units of y's `spread`."""
    damping = 100 * SINGULAR * moments.xx.diagonal().max(initial=moments.m)
    hessian = moments.xx + damping * np.eye(len(moments.xx))
    b, negligible = moments.xy / spread, tolerance * LEAST_COST * moments.m
    weights = [np.zeros_like(b)]
    for penalty in lambdas:
        if penalty == 0:
            weights.append(ridge(moments.xx, b, moments.m, [0.0])[0])
        else:
            weights.append(quadratic_lasso(hessian, b, np.full_like(b, penalty), weights[-1], negligible))
    return spread * np.array(weights[1:])


class _LassoPath(NewtonPath):
    def _step(self, s: Array, y: Array, penalty: float) -> Step:
        return Step.of(s, y)  # this penalty has no curvature

    def _cost(self, point: Iterate) -> float:
        return point.loss + self.penalty * float(np.abs(point.weights).sum())

    def _gradient(self, point: Iterate) -> Array:
        return _slope(point.theta, point.gradient, penalised(np.full_like(point.theta, self.penalty)))


class ProximalNewtonPath(_LassoPath):
    """Each step solves the lasso on the loss's quadratic approximation. It needs the whole Hessian."""

    def _factor(self) -> None:
        assert self.curvature is not None
        self.hessians = self.curvature.damped(len(self.train), 0.0)

    def _is_factored(self) -> bool:
        return self.factored_for is not None

    def _proposal(self, negligible: float) -> tuple[Array, float]:
        here, blocks = self.point, self.shape.blocks
        theta, w = (
            here.theta.reshape(blocks),
            penalised(np.full_like(here.theta, self.penalty)).reshape(blocks),
        )
        b = np.matvec(self.hessians, theta) - here.gradient.reshape(blocks)
        best = np.array(
            [
                quadratic_lasso(*each, negligible / 3, 0.3)
                for each in zip(self.hessians, b, w, theta, strict=True)
            ]
        )
        slope = np.vdot(here.gradient, best - theta) + np.vdot(w, np.abs(best) - np.abs(theta))
        return (best - theta).reshape(here.theta.shape), float(slope)


class OrthantPath(_LassoPath):
    """For wide designs: L-BFGS on the weights that may move. One that would cross zero stops there."""

    def _caution(self) -> float:
        return 30

    def _factor(self) -> None:
        assert self.curvature is not None
        self.solve = self.curvature.solver(len(self.train), 0.1 * self.penalty)

    def _proposal(self, negligible: float) -> tuple[Array, float]:
        theta, gradient = self.point.theta, self._gradient(self.point)
        free = (theta != 0) | (gradient != 0)
        steps = [Step.of(s * free, y * free) for s, y, _ in self.steps]
        direction = corrected(gradient, steps, self.solve)
        direction[(theta == 0) & (direction * gradient >= 0)] = 0
        return direction, float(np.vdot(gradient, direction))

    def _stepped(self, change: Array) -> Array:
        theta = self.point.theta + change
        if self.penalty > 0:
            theta[self.point.weights * theta < 0] = 0
        return theta
