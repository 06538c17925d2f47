"""The fast default: Newton steps along a path of lambdas and training sizes.

Each fit starts at the last one's answer, whose loss and gradient are already known. A Hessian costs
many passes, so it is reused, corrected by L-BFGS's recent steps, and renewed only once slow progress
has wasted as much work as a new one takes.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from trynext.arrays import Array
from trynext.data.engines.source import Source
from trynext.models.linear.cost import Design, loss_and_gradient, penalised
from trynext.models.linear.curvature import Curvature, HessianShape, curvature_at
from trynext.models.linear.estimated_cost import StepCosts
from trynext.models.linear.lbfgs import Step, corrected
from trynext.models.linear.line_search import Probe, line_search
from trynext.models.linear.losses import Loss, Softmax
from trynext.settings.linear import OptimizerSettings

# The steps that are remembered, and the most weights that they may hold together.
MEMORY, REMEMBERED_WEIGHTS = 20, 12_000_000
# Tolerances are shares of the cost, or of this mean loss if the rows can be fitted perfectly.
LEAST_COST = 0.01
# Without a penalty, rows that can be separated have no best fit. Others need far fewer steps than this.
MOST_UNPENALISED_STEPS = 40
# A step that leaves more than this share of what there was to gain counts as slow.
SLOW = 0.2
# A last step this short is taken without a pass to check it.
SAFE_STEP = 0.05
# A Hessian comes from a sample of the rows with at least this many for each feature.
ROWS_PER_FEATURE = 40
# A diagonal is blind to correlated features: it foresees about this many times too little gain, and
# renewing it helps that much less.
BLINDNESS = 5


@dataclass(frozen=True)
class Iterate:
    """theta, the summed loss there and its gradient: without the penalty, so that they serve every lambda."""

    theta: Array
    weights: Array  # theta with its intercepts at zero
    loss: float
    gradient: Array


def point_at(train: Source[Design], loss: Loss, theta: Array) -> Iterate:
    return Iterate(theta, penalised(theta), *train.map_reduce(partial(loss_and_gradient, loss, theta)))


class NewtonPath:
    """Minimises sum of losses + lambda/2 * sum of squared weights, for one lambda or size after another."""

    def __init__(
        self,
        loss: Loss,
        shape: HessianShape,
        prices: Callable[[int], StepCosts],
        optimizer: OptimizerSettings,
    ):
        self.loss, self.shape, self.prices_for, self.optimizer = loss, shape, prices, optimizer
        self.curvature: Curvature | None = None
        self.penalty = 0.0

    def begin(self, train: Source[Design], theta: Array) -> None:
        """Turn to these rows, starting at `theta`."""
        self.train, self.prices = train, self.prices_for(len(train))
        self.point = point_at(train, self.loss, theta)
        self.steps = deque[Step](maxlen=min(MEMORY, REMEMBERED_WEIGHTS // theta.size))
        self.has_diagonal = self.shape.side < theta.shape[1]
        self.sample = max(ROWS_PER_FEATURE * self.shape.side, len(train) // 8, 2048)
        self.factored_for: float | None = None
        self.wasted, self.is_fresh = 0.0, False

    def minimum(self, penalty: float, looseness: float = 1.0) -> Array:
        for i, (s, y, _) in enumerate(list(self.steps)):
            self.steps[i] = self._step(s, y, penalty - self.penalty)
        self.penalty, before, steps = penalty, np.inf, self.optimizer.iterations
        for _ in range(steps if penalty else min(steps, MOST_UNPENALISED_STEPS)):
            if self.curvature is None or self.wasted > self._renewal_price():
                self._renew()
                before = np.inf
            if not self._is_factored():
                self._factor()
                self.factored_for = penalty
            here, cost = self.point, self._cost(self.point)
            scale = max(cost, LEAST_COST * len(self.train))
            negligible = looseness * self.optimizer.tolerance * scale / self._caution()
            direction, slope = self._proposal(negligible)
            left = -slope / 2  # what a full step should gain
            if left <= negligible:
                return self._stepped(direction) if np.abs(direction).max() < SAFE_STEP else here.theta
            start = Probe(0, cost, slope, here)
            there, tries = line_search(partial(self._probe, direction), start)
            self.wasted += self.prices.step * (tries - 1 + (left > SLOW * before))
            if there is None:
                if self.is_fresh and not self.steps:
                    break  # rounding hides any further gain
                self.steps.clear()
                self.wasted = np.inf
                continue
            self.steps.append(self._step(there.theta - here.theta, there.gradient - here.gradient, penalty))
            self.point, before, self.is_fresh = there, left, False
        return self.point.theta

    def _step(self, s: Array, y: Array, penalty: float) -> Step:
        """The step, with y as it would have been under this much more penalty."""
        return Step.of(s, y + penalty * penalised(s))

    def _caution(self) -> float:
        """How many times more may be left to gain than a step foresees."""
        return BLINDNESS if self.has_diagonal else 1

    def _cost(self, point: Iterate) -> float:
        return point.loss + self.penalty / 2 * float(np.vdot(point.weights, point.weights))

    def _gradient(self, point: Iterate) -> Array:
        return point.gradient + self.penalty * point.weights

    def _stepped(self, change: Array) -> Array:
        return self.point.theta + change

    def _probe(self, direction: Array, step: float) -> Probe[Iterate]:
        point = point_at(self.train, self.loss, self._stepped(step * direction))
        return Probe(step, self._cost(point), float(np.vdot(self._gradient(point), direction)), point)

    def _renewal_price(self) -> float:
        price = self.prices.hessian * min(1, self.sample / len(self.train)) + self.prices.factor
        return price * (BLINDNESS if self.has_diagonal else 1)

    def _renew(self) -> None:
        sample = self.train.between(0, self.sample) if 2 * self.sample < len(self.train) else self.train
        self.curvature = curvature_at(sample, self.loss, self.shape, self.point.theta)
        self.sample = min(3 * self.sample, len(self.train))  # if this one fails, the sample may be at fault
        self.factored_for, self.wasted, self.is_fresh = None, 0.0, sample is self.train
        if not self.has_diagonal:  # else the steps know much that it does not
            self.steps.clear()

    def _is_factored(self) -> bool:
        """Whether there is a solver for this lambda or, if factoring is dear, for one near it."""
        reach = 1 if self.prices.factor < 3 * self.prices.step else 5
        return (
            self.factored_for is not None
            and 0 <= self.factored_for - self.penalty <= (reach - 1) * self.penalty
        )

    def _factor(self) -> None:
        assert self.curvature is not None
        self.solve = self.curvature.solver(len(self.train), self.penalty)

    def _proposal(self, negligible: float) -> tuple[Array, float]:
        """A step, and the cost's slope along it."""
        gradient = self._gradient(self.point)
        direction = corrected(gradient, self.steps, self.solve)
        if isinstance(self.loss, Softmax):  # adding the same to every class changes nothing but the penalty
            direction -= direction.mean(axis=0)
        return direction, float(np.vdot(gradient, direction))
