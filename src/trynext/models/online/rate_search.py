"""Online learning: a fitted linear, logistic or network model goes on, one row at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from trynext.arrays import Array, Sparse
from trynext.data.features import Features
from trynext.features.design import sparse
from trynext.models.learner import Model
from trynext.models.linear.losses import Loss, Sigmoid, Softmax, Squared
from trynext.models.linear.model import LinearModel
from trynext.models.linear.scaling import bounds_around
from trynext.models.linear.sgd_kernel import KINDS, sparse_parts
from trynext.models.log_target import LogTargetModel
from trynext.models.network.layers import as_columns
from trynext.models.network.model import NetworkModel, inputs
from trynext.models.online import kernel
from trynext.models.unwrap import inner_rows, rewrap, unwrap

# A rate is the share of a usual row's error that one step removes. Noise then adds about half that
# share to the cost, and a change is caught up with in about (features / rate) rows.
RATES = (0.001, 0.01, 0.05, 0.3)
BLOCK_VALUES = 2**17  # a block of examples stays in the cache
Examples = tuple[Array, tuple[Array, Array, Array], Array]  # dense x, sparse x and y, for the kernel
_OUTPUTS: dict[str, type[Loss]] = {"linear": Squared, "sigmoid": Sigmoid, "softmax": Softmax}


@dataclass(frozen=True)
class _Layers:
    """A model as the kernel sees it."""

    sizes: tuple[int, ...]  # the dense inputs, each hidden layer, the outputs
    sparse_inputs: int
    relu: bool
    loss: type[Loss]
    design: Callable[[Features], tuple[Array, Sparse | None, Array]]  # [1 + features, m]; sparse x; y
    unit: float = 1.0  # of y, in the target's own units
    zero: float = 0.0

    def table(self) -> kernel.Layers:
        layers, given, first = list[tuple[int, int, int, int, int]](), 0, 0
        for before, units in pairwise(self.sizes):
            stride = 1 + before + (0 if layers else self.sparse_inputs)
            layers.append((given, 1 + before, units, first, stride))
            given, first = given + 1 + before, first + units * stride
        return tuple(layers)


def _of_linear(model: LinearModel) -> _Layers:
    (outputs, width), polynomial = model.theta.shape, model.polynomial

    def design(rows: Features) -> tuple[Array, Sparse | None, Array]:
        return polynomial.expand(rows), sparse(rows), rows.y

    return _Layers((polynomial.width - 1, outputs), width - polynomial.width, False, type(model.loss), design)


def _of_network(model: NetworkModel) -> _Layers:
    network, target = model.network, model.target

    def design(rows: Features) -> tuple[Array, Sparse | None, Array]:
        return as_columns(inputs(rows)), None, target.labels(rows.y)

    relu, loss = network.hidden == "relu", _OUTPUTS[network.output]
    return _Layers(network.sizes, 0, relu, loss, design, target.scale, target.mean)


def can_continue(model: Model) -> bool:
    return isinstance(unwrap(model), LinearModel | NetworkModel)


class RateSearch:
    """Copies of a model that learn at different rates. How the rows come in chunks changes nothing."""

    def __init__(self, model: Model, rates: Sequence[float] = RATES) -> None:
        core = unwrap(model)
        assert isinstance(core, LinearModel | NetworkModel)
        self.original, self.core = model, core
        self.layers = _of_linear(core) if isinstance(core, LinearModel) else _of_network(core)
        self.block_rows = max(256, BLOCK_VALUES // (1 + self.layers.sizes[0]))
        self.rates = np.array([0.0, *rates])
        self.thetas = np.tile(core.theta.astype(np.float64).ravel(), (len(self.rates), 1))
        self.recent, self.usual_length = np.zeros((2, len(self.rates)))
        # Features are standardised, so the weights tell the scale of a linear model's errors.
        spread = float(np.linalg.norm(core.theta[:, 1:])) if isinstance(core, LinearModel) else 1.0
        self.usual_error = (spread or 1.0) * np.array([1.0, 1e-9])
        self.low, self.high = np.inf, -np.inf  # of the targets that the core has learned from

    def examples(self, rows: Features) -> Examples:
        """They do not depend on what has been learned, so another thread may make them."""
        with np.errstate(over="ignore", invalid="ignore"):
            x, words, y = self.layers.design(inner_rows(self.original, rows))
        return np.ascontiguousarray(x.T, np.float64), sparse_parts(words, len(y)), np.array(y, np.float64)

    def learn(self, examples: Examples) -> Array:
        """[3, m]: each row's cost before it was learned from, the original's cost, and the rate that led.

        A row whose values are too large to compute with is passed over, and has NaN.
        """
        layers = self.layers
        shape = layers.table(), layers.relu, KINDS[layers.loss], layers.loss.steepest
        state = self.rates, self.recent, self.usual_length, self.usual_error
        found = kernel.learn_at_each_rate(self.thetas, shape, state, *examples)
        found[:2] *= layers.unit**2
        y = layers.zero + layers.unit * examples[2][~np.isnan(found[0])]
        self.low, self.high = float(y.min(initial=self.low)), float(y.max(initial=self.high))
        return found

    @property
    def model(self) -> Model:
        """The leader as it is now. Limits on its predictions widen to the targets that it has seen."""
        theta = self.thetas[1 + np.argmin(self.recent[1:])].reshape(self.core.theta.shape)
        core = replace(self.core, theta=theta.copy())
        if isinstance(core, LinearModel) and core.bounds and self.low <= self.high:
            low, high = bounds_around(self.low, self.high)
            core = replace(core, bounds=(min(core.bounds[0], low), max(core.bounds[1], high)))
        model = rewrap(self.original, core)
        if isinstance(model, LogTargetModel):
            return replace(model, scale=model.scale.covering(self.high))
        return model
