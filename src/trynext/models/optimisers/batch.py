"""The course's batch optimisers, for any cost with a gradient."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from trynext.arrays import Array
from trynext.errors import InputError
from trynext.persistence.stored import Stored
from trynext.settings.linear import OptimizerSettings

# theta, of any shape -> the cost, and its gradient in the same shape
Objective = Callable[[Array], tuple[float, Array]]

# At a rate that works the cost falls at every step. This many rises are no accident of rounding.
MOST_RISES = 5
# Costs that are summed in float32 wobble by about this share.
ROUNDING = 1e-6


@dataclass(frozen=True)
class Trace(Stored):
    """How a cost fell while it was minimised."""

    method: str
    costs: Array  # before the first step and after each; with a `window`, one mean for each window
    converged: bool
    rate: float | None = None
    window: int | None = None  # the examples that each cost is averaged over


@dataclass(frozen=True)
class Minimum:
    theta: Array
    trace: Trace


def diverged(rate: float) -> InputError:
    return InputError(
        f"The descent diverged: its cost grows at optimizer.learning_rate={rate:g}. "
        f"Try optimizer.learning_rate={rate / 10:g}, or null to have a safe rate found."
    )


def gradient_descent(
    objective: Objective,
    start: Array,
    optimizer: OptimizerSettings,
    shrinkage: Array | float = 0.0,
    strict: bool = True,
) -> Minimum:
    """theta := theta - alpha * gradient.

    A rate that the user set is kept, and refused if it diverges. Otherwise, or if not `strict`, it is
    halved whenever the cost would rise. `shrinkage` is the penalty's curvature, lambda/m, for each
    parameter: dividing by 1 + alpha * shrinkage takes the penalty's gradient at the end of the step,
    so that no lambda can make a good rate diverge.
    """
    rate = optimizer.learning_rate or 1.0
    fixed = strict and optimizer.learning_rate is not None
    theta, (cost, gradient) = start, objective(start)
    costs, rises, converged = [cost], 0, False
    while len(costs) <= optimizer.iterations and not converged:
        trial = theta - rate / (1 + rate * shrinkage) * gradient
        with np.errstate(over="ignore", invalid="ignore"):
            trial_cost, trial_gradient = objective(trial)
        if not trial_cost <= cost + ROUNDING * costs[0]:
            if not fixed:
                rate /= 2
                converged = rate == 0
                continue
            rises += 1
            if rises == MOST_RISES or not trial_cost < 1e3 * costs[0]:
                raise diverged(rate)
        # The steps that remain could not gain the tolerance even at this pace.
        converged = abs(cost - trial_cost) * optimizer.iterations < optimizer.tolerance * cost
        theta, cost, gradient = trial, trial_cost, trial_gradient
        costs.append(cost)
    if rises and cost > costs[0]:
        raise diverged(rate)
    return Minimum(theta, Trace("gradient_descent", np.array(costs), converged, rate))


def _scipy_minimum(objective: Objective, start: Array, optimizer: OptimizerSettings, method: str) -> Minimum:
    from scipy.optimize import OptimizeResult, minimize

    def flat(theta: Array) -> tuple[float, Array]:
        cost, gradient = objective(theta.reshape(start.shape))
        return float(cost), gradient.ravel().astype(np.float64)

    def record(intermediate_result: OptimizeResult) -> None:
        costs.append(intermediate_result.fun)

    costs = [objective(start)[0]]
    name = {"conjugate_gradient": "CG", "bfgs": "BFGS", "lbfgs": "L-BFGS-B"}[method]
    options = {"maxiter": optimizer.iterations, "gtol": optimizer.tolerance}
    if method == "lbfgs":
        options["ftol"] = optimizer.tolerance / optimizer.iterations
    result = minimize(flat, start.ravel(), jac=True, method=name, callback=record, options=options)
    trace = Trace(method, np.array(costs), bool(result.nit < optimizer.iterations))
    return Minimum(result.x.reshape(start.shape), trace)


# BFGS keeps a square matrix of this side, and multiplies two of them at each step.
MOST_BFGS_PARAMETERS = 2000


def minimise(objective: Objective, start: Array, optimizer: OptimizerSettings) -> Minimum:
    """Minimise by `optimizer.method`, which is L-BFGS unless it names another batch method."""
    method = optimizer.method
    if method == "gradient_descent":
        return gradient_descent(objective, start, optimizer)
    if method == "bfgs" and start.size > MOST_BFGS_PARAMETERS:
        raise InputError(
            f"optimizer.method=bfgs suits up to {MOST_BFGS_PARAMETERS:,} parameters, and this model has "
            f"{start.size:,}. Use optimizer.method=lbfgs."
        )
    return _scipy_minimum(
        objective, start, optimizer, method if method in ("conjugate_gradient", "bfgs") else "lbfgs"
    )
