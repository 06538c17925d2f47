"""Newton fits for descending lambdas over nested sizes, each started from its nearest neighbour's answer."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from trynext.data.engines.source import Source
from trynext.models.linear.cost import Design
from trynext.models.linear.curvature import HessianShape
from trynext.models.linear.estimated_cost import step_costs
from trynext.models.linear.lasso import OrthantPath, ProximalNewtonPath
from trynext.models.linear.losses import Softmax
from trynext.models.linear.model import LinearModel
from trynext.models.linear.newton import ROWS_PER_FEATURE, NewtonPath
from trynext.settings import Settings
from trynext.settings.linear import OptimizerSettings

# Far from the answer a sample points the way as well as all rows do. Each is this many times the last.
GROWTH = 6
# A sample's answer is only a start, so its tolerance is this many times wider.
ROUGH = 300.0
# The most weights of a lasso that is solved with its whole Hessian.
MOST_PROXIMAL = 700


def _path(start: LinearModel, is_lasso: bool, optimizer: OptimizerSettings) -> NewtonPath:
    loss, dense = start.loss, start.polynomial.width
    sparse = start.theta.shape[1] - dense
    kind: type[NewtonPath]
    if not is_lasso:
        kind, shape = NewtonPath, HessianShape.of(loss, dense)
    elif sparse == 0 and loss.outputs * dense <= MOST_PROXIMAL:
        kind, shape = ProximalNewtonPath, HessianShape(loss.outputs, dense, isinstance(loss, Softmax))
    else:
        kind, shape = OrthantPath, HessianShape(loss.outputs, 1, False)
    return kind(loss, shape, partial(step_costs, shape, dense, sparse), optimizer)


def newton_fits(
    train: Source[Design],
    start: LinearModel,
    is_near: bool,
    lambdas: Sequence[float],
    sizes: Sequence[int],
    settings: Settings,
) -> list[list[LinearModel]]:
    """A model for each size and lambda. `is_near` says that `start` was fitted to a sample of these rows."""
    is_lasso, theta = settings.linear.penalty == "l1" and lambdas[0] > 0, start.theta
    if is_lasso and lambdas[-1] == 0:  # no penalty is no lasso, and smooth costs are quicker
        penalised = newton_fits(train, start, is_near, lambdas[:-1], sizes, settings)
        free = newton_fits(train, penalised[0][-1], True, [0.0], sizes, settings)
        return [some + last for some, last in zip(penalised, free, strict=True)]
    path = _path(start, is_lasso, settings.optimizer)
    least = max(2048, ROWS_PER_FEATURE * theta.shape[1] // 2)
    samples = [] if is_near else [m for power in range(8, 0, -1) if (m := sizes[0] // GROWTH**power) >= least]
    for m in samples:
        path.begin(train.between(0, m), theta)
        theta = path.minimum(max(lambdas[0] * m / sizes[0], 1.0), ROUGH)
    fits = []
    for m in sizes:
        path.begin(train.between(0, m), theta)
        fits.append([replace(start, theta=path.minimum(penalty)) for penalty in lambdas])
        theta = fits[-1][0].theta
    return fits
