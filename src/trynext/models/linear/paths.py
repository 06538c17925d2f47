"""Newton fits for descending lambdas over nested sizes, each started from its nearest neighbour's answer."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from trynext.contracts.settings import Settings
from trynext.contracts.source import Source
from trynext.models.linear.cost import Design
from trynext.models.linear.curvature import Shape
from trynext.models.linear.lasso import OrthantPath, ProximalNewtonPath
from trynext.models.linear.losses import Loss, Softmax
from trynext.models.linear.model import LinearModel
from trynext.models.linear.newton import ROWS_PER_FEATURE, NewtonPath
from trynext.models.linear.work import prices

# Far from the answer a sample points the way as well as all rows do. Each is this many times the last.
GROWTH = 6
# A sample's answer is only a start, so its tolerance is this many times wider.
ROUGH = 300.0
# The most weights of a lasso that is solved with its whole Hessian.
MOST_PROXIMAL = 700


def path_for(loss: Loss, dense: int, sparse: int, settings: Settings) -> NewtonPath:
    kind: type[NewtonPath]
    if settings.linear.penalty == "l2":
        kind, shape = NewtonPath, Shape.of(loss, dense)
    elif sparse == 0 and loss.outputs * dense <= MOST_PROXIMAL:
        kind, shape = ProximalNewtonPath, Shape(loss.outputs, dense, isinstance(loss, Softmax))
    else:
        kind, shape = OrthantPath, Shape(loss.outputs, 1, False)
    return kind(loss, shape, partial(prices, shape, dense, sparse), settings.optimizer)


def newton_fits(
    train: Source[Design],
    start: LinearModel,
    is_near: bool,
    lambdas: Sequence[float],
    sizes: Sequence[int],
    settings: Settings,
) -> list[list[LinearModel]]:
    """A model for each size and lambda. `is_near` says that `start` was fitted to a sample of these rows."""
    dense, theta = start.polynomial.width, start.theta
    path = path_for(start.loss, dense, theta.shape[1] - dense, settings)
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
