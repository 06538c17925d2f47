"""Stochastic and mini-batch gradient descent: the decaying rate, and the plot that shows convergence."""

from collections.abc import Callable, Iterator

import numpy as np

from trynext.arrays import Array
from trynext.models.optimisers.batch import Minimum, Trace, diverged
from trynext.settings.linear import OptimizerSettings

# (theta, rate for the examples seen so far, generator) -> each example's cost before it was learned from,
# in pieces. It goes once through the shuffled examples, and changes theta in place.
Epoch = Callable[[Array, Callable[[Array], Array], np.random.Generator], Iterator[Array]]

STOCHASTIC = ("sgd", "minibatch")
MOST_POINTS = 2000
FEWEST_POINTS = 20
# An epoch that gains less than this share of the cost has levelled off.
LEVEL = 0.005


def batch_size(optimizer: OptimizerSettings) -> int:
    return 1 if optimizer.method == "sgd" else optimizer.batch_size


def _attempt(
    epoch: Epoch,
    start: Array,
    count: int,
    rate: float,
    first_cost: float,
    optimizer: OptimizerSettings,
    seed: int,
) -> Minimum | None:
    """None if it diverges."""
    examples = count * optimizer.epochs
    window = max(min(optimizer.window, examples // FEWEST_POINTS), -(-examples // MOST_POINTS))
    theta, generator = start.copy(), np.random.default_rng(seed)
    sums, means, seen = np.zeros(examples // window + 1), [first_cost], 0

    def rates(within_epoch: Array) -> Array:
        return rate / (1 + optimizer.decay * (len(means) - 1 + within_epoch / count))

    for _ in range(optimizer.epochs):
        total = 0.0
        for costs in epoch(theta, rates, generator):
            total += float(costs.sum())
            if not total <= 1e6 * first_cost * count:
                return None
            sums += np.bincount(np.arange(seen, seen + len(costs)) // window, costs, len(sums))
            seen += len(costs)
        means.append(total / count)
    if means[-1] > 2 * first_cost or not np.isfinite(theta).all():
        return None
    level = means[-1] >= (1 - LEVEL) * means[-2]
    return Minimum(theta, Trace(optimizer.method, sums[:-1] / window, level, rate, window))


def descend_in_epochs(
    epoch: Epoch,
    start: Array,
    count: int,
    first_cost: float,
    optimizer: OptimizerSettings,
    seed: int,
    likely_rate: float,
    strict: bool = True,
) -> Minimum:
    """Learn from `count` examples whose mean cost at `start` is `first_cost`.

    A rate that the user set is refused if it diverges. Otherwise, or if not `strict`, a lower one is tried.
    """
    rate = optimizer.learning_rate or likely_rate
    while True:
        with np.errstate(over="ignore", invalid="ignore"):
            minimum = _attempt(epoch, start, count, rate, first_cost, optimizer, seed)
        if minimum is not None:
            return minimum
        if (strict and optimizer.learning_rate) or rate < 1e-12:
            raise diverged(rate)
        rate /= 4
