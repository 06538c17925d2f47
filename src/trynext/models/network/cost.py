"""A network's cost and gradient as sums over examples: J = (loss + lambda/2 * sum of weights^2) / m."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from trynext.arrays import Array
from trynext.data.engines.source import Source
from trynext.models.network.layers import Architecture


@dataclass(frozen=True)
class Examples:
    x: Array  # [1 + inputs, m]
    y: Array  # [outputs, m]
    weight: Array | None = None  # [m], near 1 on average

    def __len__(self) -> int:
        return self.x.shape[1]

    def __getitem__(self, index: Array | slice) -> "Examples":
        return Examples(
            self.x.T[index].T, self.y[:, index], None if self.weight is None else self.weight[index]
        )

    def errors(self, hypothesis: Array) -> Array:
        """The summed loss's gradient by the outputs: h - y, times each example's weight."""
        return hypothesis - self.y if self.weight is None else (hypothesis - self.y) * self.weight

    @property
    def nbytes(self) -> int:
        return self.x.nbytes + self.y.nbytes


def summed_loss(network: Architecture, theta: Array, examples: Examples) -> tuple[Array, Array]:
    """The loss and its gradient, computed in the examples' precision."""
    theta = theta.astype(examples.x.dtype)
    thetas, gradient = network.thetas(theta), np.empty_like(theta)
    given, z = network.forward(thetas, examples.x)
    network.backward(thetas, given, examples.errors(network.hypothesis(z)), network.thetas(gradient))
    return network.loss(z, examples.y, examples.weight), gradient.astype(np.float64)


def network_cost(
    theta: Array, network: Architecture, examples: Examples | Source[Examples], penalty: float
) -> tuple[float, Array]:
    """J and its gradient, with lambda = `penalty`."""
    summarise = partial(summed_loss, network, theta)
    loss, gradient = summarise(examples) if isinstance(examples, Examples) else examples.map_reduce(summarise)
    weights, m = network.penalised() * theta, len(examples)
    return float(loss + penalty / 2 * weights @ weights) / m, (gradient + penalty * weights) / m
