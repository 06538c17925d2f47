"""What fitting costs, from shapes alone. A unit is about a second of one core."""

from dataclasses import dataclass

from trynext.models.linear.curvature import HessianShape
from trynext.models.optimisers.stochastic import STOCHASTIC
from trynext.settings import Settings


@dataclass(frozen=True)
class StepCosts:
    step: float  # the loss and gradient on all rows, and a direction
    hessian: float  # on all rows
    factor: float  # making a Hessian ready to solve with


def step_costs(shape: HessianShape, dense: int, sparse: int, m: int) -> StepCosts:
    outputs = shape.outputs
    count, side = shape.blocks
    row = dense * (0.1 if outputs == 1 else 0.25 + 0.04 * outputs) + (3 + (20 if sparse else 0)) * outputs
    step = 60e3 + m * row + 15 * outputs * (dense + sparse) + 0.2 * count * side**2
    products = outputs * shape.side * (0.2 + 0.01 * shape.side) + shape.coupled * 0.01 * side**2
    factor = 30e3 + count * (300 * side + 4 * side**2 + 0.012 * side**3)
    return StepCosts(step / 1e9, m * (2 * row + products) / 1e9, factor / 1e9)


def normal_equation_cost(width: int, m: int, lambdas: int, settings: Settings) -> float:
    is_lasso = settings.linear.penalty == "l1"
    side = width if is_lasso else min(width, m)
    solve = 0.02 * side**3 if lambdas == 1 else 35 * side**2 + 0.12 * side**3
    if is_lasso:
        solve += lambdas * 10 * (1e5 + 0.03 * side**3)
    return (5e5 + m * (30 + width * (1.5 + 0.02 * side)) + solve) / 1e9


def iteration_cost(
    shape: HessianShape, dense: int, sparse: int, m: int, lambdas: int, settings: Settings
) -> float:
    optimizer, price = settings.optimizer, step_costs(shape, dense, sparse, m)
    if optimizer.method in STOCHASTIC:
        return lambdas * optimizer.epochs * (1e-4 + m * (50 + dense * (3 + shape.outputs / 2)) / 1e9)
    if optimizer.method != "auto":
        passes = 2 if optimizer.method == "conjugate_gradient" else 1
        update = 1e-10 * (shape.outputs * (dense + sparse)) ** 3 if optimizer.method == "bfgs" else 0
        return lambdas * optimizer.iterations * (passes * price.step + update)
    # With few rows for each weight the classes are nearly separable, and the path is a long one.
    steps = (3 + 5 * min(1, 15 * (dense + sparse) / m)) * (1 if shape.outputs == 1 else 1.5)
    steps *= (4 if shape.side < dense else 2 if sparse else 1) * (2 if settings.linear.penalty == "l1" else 1)
    renewals = (1.5 + lambdas / 4) * price.hessian + (1 + lambdas) * price.factor
    return 1e-3 + m * dense * 3e-9 + (1 + lambdas) * steps * price.step + renewals
