"""Forward and back propagation, for one network or for a stack of them on the same examples.

As in the course, a layer is a matrix Theta of shape [units, 1 + units before], whose first column is
the bias. Examples are columns. A stack adds a leading axis, so that one product serves all its networks.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from trynext.arrays import Array
from trynext.numerics.probabilities import sigmoid, softmax
from trynext.persistence.stored import Stored


def sigmoid_gradient(activation: Array) -> Array:
    """g'(z), given g(z)."""
    return activation * (1 - activation)


def as_columns(x: Array) -> Array:
    """[m, n] examples as [1 + n, m], below a row of ones."""
    rows = np.ones((len(x), 1 + x.shape[1]), x.dtype)
    rows[:, 1:] = x
    return rows.T


@dataclass(frozen=True)
class Architecture(Stored):
    """The parameters of a network are one vector: each layer's Theta, row by row."""

    sizes: tuple[int, ...]  # inputs, each hidden layer, outputs
    hidden: Literal["relu", "sigmoid"]
    output: Literal["linear", "sigmoid", "softmax"]

    @property
    def parameters(self) -> int:
        return sum(units * (1 + before) for before, units in pairwise(self.sizes))

    def thetas(self, theta: Array) -> list[Array]:
        """Each layer's matrix, as a view of `theta`."""
        matrices, start = [], 0
        for before, units in pairwise(self.sizes):
            stop = start + units * (1 + before)
            matrices.append(theta[..., start:stop].reshape(*theta.shape[:-1], units, 1 + before))
            start = stop
        return matrices

    def penalised(self) -> Array:
        """1 for each weight and 0 for each bias."""
        mask = np.ones(self.parameters, np.float32)
        for matrix in self.thetas(mask):
            matrix[:, 0] = 0
        return mask

    def random_start(self, random: np.random.Generator) -> Array:
        """Uniform in (-epsilon, epsilon), which breaks the symmetry between units."""
        theta = random.uniform(-1, 1, self.parameters)
        for matrix in self.thetas(theta):
            matrix *= (6 / sum(matrix.shape)) ** 0.5
        return theta

    def forward(self, thetas: list[Array], x: Array) -> tuple[list[Array], Array]:
        """What each layer is given (ones, then activations), and the outputs before their activation."""
        given = [x]
        for matrix in thetas[:-1]:
            layer = np.empty((*matrix.shape[:-2], 1 + matrix.shape[-2], x.shape[1]), x.dtype)
            np.matmul(matrix, given[-1], out=layer[..., 1:, :])
            layer[..., 0, :] = 1
            if self.hidden == "relu":
                layer.clip(0, np.inf, out=layer)  # several times as quick as np.maximum
            else:
                sigmoid(layer, out=layer)[..., 0, :] = 1
            given.append(layer)
        return given, thetas[-1] @ given[-1]

    def hypothesis(self, z: Array) -> Array:
        if self.output != "softmax":
            return sigmoid(z) if self.output == "sigmoid" else z
        return softmax(z, axis=-2)

    def loss(self, z: Array, y: Array, weight: Array | None = None) -> Array:
        """Summed over examples: half the squared error, or the cross-entropy. `y` is [outputs, m]."""
        if self.output == "linear":
            losses = (z - y) ** 2 / 2
        elif self.output == "sigmoid":
            losses = np.maximum(z, 0) + np.log1p(np.exp(-np.abs(z))) - y * z
        else:
            losses = -np.log((y * self.hypothesis(z)).sum(axis=-2, keepdims=True))
        return (losses if weight is None else losses * weight).sum(axis=(-2, -1), dtype=np.float64)

    def backward(self, thetas: list[Array], given: list[Array], delta: Array, slopes: list[Array]) -> Array:
        """Fills `slopes` with the gradient by each Theta, and returns the first hidden layer's delta.

        `delta` is the gradient by the outputs, h - y.
        """
        for layer in reversed(range(len(thetas))):
            np.matmul(delta, given[layer].mT, out=slopes[layer])
            if layer:
                weights, a = thetas[layer][..., 1:].mT, given[layer][..., 1:, :]
                delta = weights * delta if delta.shape[-2] == 1 else weights @ delta
                delta *= a > 0 if self.hidden == "relu" else sigmoid_gradient(a)
        return delta
