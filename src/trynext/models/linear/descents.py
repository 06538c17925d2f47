"""Fits by the course's optimisers. Each starts from zero, so that its plot shows the whole descent."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from trynext.arrays import Array
from trynext.data.engines.source import Source
from trynext.data.engines.streamed import batches
from trynext.data.features import Features
from trynext.features.design import sparse
from trynext.models.linear.cost import Design, penalised, regularised_cost
from trynext.models.linear.model import LinearModel
from trynext.models.optimisers.batch import gradient_descent, minimise
from trynext.models.optimisers.stochastic import batch_size, descend_in_epochs
from trynext.settings.linear import OptimizerSettings

# Training rows come shuffled, so shuffling within this many is enough, and they need not all be held.
SHUFFLED_ROWS = 8192


def batch_fit(
    train: Source[Design], zero: LinearModel, penalty: float, optimizer: OptimizerSettings, strict: bool
) -> LinearModel:
    objective = partial(regularised_cost, train, zero.loss, penalty)
    if optimizer.method == "gradient_descent":
        shrinkage = penalised(np.full_like(zero.theta, penalty / len(train)))
        minimum = gradient_descent(objective, zero.theta, optimizer, shrinkage, strict)
    else:
        minimum = minimise(objective, zero.theta, optimizer)
    return replace(zero, theta=minimum.theta, trace=minimum.trace)


def stochastic_fit(
    train: Source[Features],
    zero: LinearModel,
    penalty: float,
    optimizer: OptimizerSettings,
    seed: int,
    strict: bool,
) -> LinearModel:
    from trynext.models.linear.sgd_kernel import learn

    polynomial, loss, m, size = zero.polynomial, zero.loss, len(train), batch_size(optimizer)

    def epoch(
        theta: Array, rates: Callable[[Array], Array], generator: np.random.Generator
    ) -> Iterator[Array]:
        seen = 0
        for rows in batches(train, size * -(-SHUFFLED_ROWS // size)):
            order, alphas = generator.permutation(len(rows)), rates(seen + np.arange(len(rows)))
            design = polynomial.expand(rows), sparse(rows)
            cautious, weight = not optimizer.learning_rate, rows.data.weight
            yield learn(theta, loss, *design, rows.y, order, alphas, size, penalty / m, cautious, weight)
            seen += len(rows)

    # At theta = 0 every row of a classifier costs the same, and a standardised target costs 1/2 on average.
    first_cost = loss.total(np.zeros((loss.outputs, 1)), loss.targets(np.ones(1), np.float64))[0]
    schema = polynomial.schema
    length = 1 + len(schema.numbers) + polynomial.terms + len(schema.categories) + len(schema.vocabularies)
    # Of many classes each is unlikely, and there the loss curves far less than it can.
    usual_curvature = loss.steepest / min(max(loss.outputs / 2, 1), 10)
    likely_rate = 0.3 * min(size, m) ** 0.75 / (usual_curvature * length)
    minimum = descend_in_epochs(epoch, zero.theta, m, first_cost, optimizer, seed, likely_rate, strict)
    return replace(zero, theta=minimum.theta, trace=minimum.trace)
