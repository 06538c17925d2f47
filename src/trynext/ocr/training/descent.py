"""Mini-batch gradient descent for the three networks, in JAX."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

import jax
import numpy as np
import optax

from trynext.arrays import Array
from trynext.errors import InputError
from trynext.ocr.network import Layer, Network, Weights, forward
from trynext.progress import Progress

Layers = tuple[Layer, ...]
Cost = Callable[..., Any]  # of (layers, weights, *batch)
WEIGHT_DECAY = 0.03


def _convolve(x: Any, matrix: Any, layer: Layer) -> Any:
    if layer.kernel == layer.stride == (1, 1):
        return x @ matrix
    kernel = matrix.reshape(*layer.kernel, -1, layer.outputs)
    return jax.lax.conv_general_dilated(
        x, kernel, layer.stride, layer.padding, dimension_numbers=("NHWC", "HWIO", "NHWC")
    )


def apply(layers: Sequence[Layer], weights: Weights, x: Any) -> Any:
    rectify: Any = jax.nn.relu
    return forward(layers, weights, x, _convolve, rectify)


def _optimiser(rate: Any) -> optax.GradientTransformation:
    """Muon orthogonalises each matrix's step, which reaches a given cost in far fewer steps than Adam."""
    return optax.contrib.muon(rate, beta=0.9, weight_decay=WEIGHT_DECAY, adam_learning_rate=rate / 5)


@partial(jax.jit, static_argnums=(0, 1))
def _step(cost: Cost, layers: Layers, weights: Weights, state: Any, rate: float, batch: list[Array]) -> Any:
    value, gradient = jax.value_and_grad(cost, 1)(layers, weights, *batch)
    updates, state = _optimiser(rate).update(gradient, state, weights)
    return optax.apply_updates(weights, updates), state, value


def descend(
    cost: Cost,
    layers: Layers,
    weights: Weights,
    examples: Iterator[tuple[Array, ...]],
    steps: int,
    batch_size: int,
    rate: float,
    progress: Progress,
) -> Network:
    """The rate warms up, then falls in a straight line to zero."""
    state = jax.jit(_optimiser(rate).init)(weights)
    value = np.float32(0)
    for step in range(steps):
        # JAX returns at once, so this batch is made while the last is still being learned.
        batch = [np.stack(column) for column in zip(*islice(examples, batch_size), strict=True)]
        if not np.isfinite(value):
            raise InputError(f"Training diverged at a learning_rate of {rate}. Lower it in the ocr settings.")
        if step % 10 == 1:
            progress(f"step {step:,} of {steps:,}, cost {float(value):.3f}", step / steps)
        now = rate * min((step + 1) / 20, 1, 1.3 * (1 - step / steps))
        weights, state, value = _step(cost, layers, weights, state, now, batch)
    return Network(layers, tuple((np.asarray(matrix), np.asarray(bias)) for matrix, bias in weights))
