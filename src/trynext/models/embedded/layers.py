"""A network for tables: a plain one, behind a layer that scales and embeds its inputs for several heads.

    feature j     s_j x_j                  a learned scale can mute a column (RealMLP; Holzmüller, 2024)
    embedding     s_j E_j b(x_j)           b is the piecewise-linear encoding over bins (Gorishniy, 2022)
    head k        body(r_k * inputs)_k     heads share the body, and are averaged (TabM; Gorishniy, 2025)

Examples are columns. They are dealt to the heads in equal blocks, so more heads cost no more to train.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from trynext.arrays import Array
from trynext.models.network import layers as plain
from trynext.persistence.stored import Stored

DIMENSIONS = 2  # of each number's embedding
BLOCK_COLUMNS = 512  # stay in the cache


class Parts(NamedTuple):
    """Views of one vector of parameters, or of its gradient."""

    scales: Array  # [features, 1]
    embeddings: Array  # [embedded, DIMENSIONS, bins]
    adapters: Array  # [inputs of the body, heads, 1]
    body: list[Array]


class Pass(NamedTuple):
    """What back propagation needs of a forward pass."""

    features: Array
    encoded: Array  # [embedded, bins, m]
    embedded: Array  # [embedded, DIMENSIONS, m], before scaling
    inputs: Array  # [inputs of the body, heads, m / heads], before the adapters
    given: list[Array]
    z: Array  # [heads, outputs, m / heads]


@dataclass(frozen=True)
class Architecture(Stored):
    body: plain.Architecture  # with the outputs of every head
    embedded: Array  # the features that have an embedding
    bins: int
    heads: int

    @property
    def features(self) -> int:
        return self.body.sizes[0] - DIMENSIONS * len(self.embedded)

    @property
    def _shapes(self) -> list[tuple[int, ...]]:
        return [
            (self.features, 1),
            (len(self.embedded), DIMENSIONS, self.bins),
            (self.body.sizes[0], self.heads, 1),
        ]

    @property
    def parameters(self) -> int:
        return sum(map(math.prod, self._shapes)) + self.body.parameters

    def parts(self, theta: Array) -> Parts:
        *first, body = np.split(theta, np.cumsum([math.prod(shape) for shape in self._shapes]))
        scales, embeddings, adapters = map(np.reshape, first, self._shapes)
        return Parts(scales, embeddings, adapters, self.body.thetas(body))

    def random_start(self, random: np.random.Generator, biases: Array) -> Array:
        """Near the constant whose outputs before their activation are `biases`."""
        theta = random.normal(size=self.parameters).astype(np.float32)
        parts = self.parts(theta)
        parts.scales[:] = 1
        parts.embeddings[:] *= 0.1
        parts.adapters[:] = 1 + 0.5 * parts.adapters if self.heads > 1 else 1
        for matrix in parts.body:
            matrix /= max(matrix.shape[1] - 1, 1) ** 0.5
            matrix[:, 0] = random.uniform(-0.5, 0.5, len(matrix))
        parts.body[-1] *= 0.3
        parts.body[-1][:, 0] = np.tile(biases, self.heads)
        return theta

    def forward(self, parts: Parts, x: Array) -> Pass:
        """`x` is [features + embedded, m], as `Inputs` gives them."""
        features, m = x[: self.features], x.shape[1]
        encoded = (x[self.features :, None] - np.arange(0.5, self.bins, dtype=x.dtype)[:, None]).clip(
            -0.5, 0.5
        )
        embedded = parts.embeddings @ encoded
        scaled = (parts.scales[self.embedded, None] * embedded).reshape(-1, m)
        inputs = np.vstack([parts.scales * features, scaled]).reshape(-1, self.heads, m // self.heads)
        adapted = np.ones((1 + len(inputs), m), x.dtype)
        np.multiply(parts.adapters, inputs, out=adapted[1:].reshape(inputs.shape))
        given, z = self.body.forward(parts.body, adapted)
        return Pass(features, encoded, embedded, inputs, given, self._own(z))

    def _own(self, z: Array) -> Array:
        """Of [heads x outputs, m], a view of each head's outputs on its own examples."""
        return np.einsum("kokm->kom", z.reshape(self.heads, -1, self.heads, z.shape[1] // self.heads))

    def backward(self, parts: Parts, seen: Pass, errors: Array, slopes: Parts) -> None:
        """Fills `slopes`. `errors` is the gradient by `seen.z`."""
        m = seen.features.shape[1]
        delta: Array = np.zeros((self.body.sizes[-1], m), errors.dtype)
        self._own(delta)[:] = errors
        delta = self.body.backward(parts.body, seen.given, delta, slopes.body)
        delta = (parts.body[0][:, 1:].T @ delta).reshape(seen.inputs.shape)
        slopes.adapters[..., 0] = np.vecdot(delta, seen.inputs)
        delta = (delta * parts.adapters).reshape(-1, m)
        by_embedding = delta[self.features :].reshape(seen.embedded.shape)
        slopes.embeddings[:] = by_embedding @ seen.encoded.mT * parts.scales[self.embedded, None]
        slopes.scales[:, 0] = np.vecdot(delta[: self.features], seen.features)
        slopes.scales[self.embedded, 0] += np.vecdot(by_embedding, seen.embedded).sum(axis=1)

    def outputs(self, parts: Parts, x: Array) -> Array:
        """[m, outputs]: the mean hypothesis of the heads, each of which sees every example."""
        size = max(BLOCK_COLUMNS // self.heads, 1)
        blocks = (np.tile(x[:, start : start + size], self.heads) for start in range(0, x.shape[1], size))
        means = [self.body.hypothesis(self.forward(parts, block).z).mean(axis=0).T for block in blocks]
        return np.vstack([np.empty((0, self.body.sizes[-1] // self.heads)), *means])
