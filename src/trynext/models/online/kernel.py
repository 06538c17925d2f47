"""Predict a row, then learn from it: compiled, for it cannot be vectorised.

A linear model is a network without hidden layers. Copies of the model learn side by side at different
rates, and the one whose recent predictions were best makes the next. Copy 0 never learns, and never leads.
"""

import numpy as np
from numba import njit

from trynext.arrays import Array
from trynext.models.compiled import compiled
from trynext.models.linear.sgd_kernel import SQUARED, row_loss

# Averages over recent rows: of each copy's loss, and of the sizes that steps and errors are measured by.
LOSS_MEMORY, SIZE_MEMORY = 2000, 200
# Beyond this many usual errors, the larger an error the less it moves the model, so a typo does no harm.
# If such errors persist they soon become usual.
LONGEST_ERROR = 8.0
WORST_CROSS_ENTROPY = 34.5
ABSURD = 1e100  # the square of anything larger is too near overflow

# A layer is where its inputs start among the activations, their number with the 1 of the bias, its units,
# where its weights start, and the length of a unit's weights. A tuple, so that the depth is compiled in.
Layers = tuple[tuple[int, int, int, int, int], ...]

_REORDER = {"reassoc", "contract", "arcp"}  # and keep infinities and NaN
_inlined = njit(forceinline=True, fastmath=_REORDER, error_model="numpy")
_row_loss = _inlined(row_loss.py_func)


@_inlined
def _dot(a: Array, at_a: int, b: Array, at_b: int, count: int) -> float:
    total = 0.0
    for j in range(np.uint64(count)):  # unsigned indices need no check for wrapping, and so vectorise
        total += a[np.uint64(at_a) + j] * b[np.uint64(at_b) + j]
    return total


@_inlined
def _add_multiple(a: Array, at_a: int, factor: float, b: Array, at_b: int, count: int) -> None:
    for j in range(np.uint64(count)):
        a[np.uint64(at_a) + j] += factor * b[np.uint64(at_b) + j]


@_inlined
def _forward(
    theta: Array, at: int, layers: Layers, relu: bool, a: Array, words: Array, weights: Array
) -> None:
    for layer in range(len(layers)):
        given, inputs, units, first, stride = layers[layer]
        for unit in range(units):
            row = at + first + unit * stride
            z = _dot(theta, row, a, given, inputs)
            for j in range(len(words) if layer == 0 else 0):
                z += theta[row + inputs + words[j]] * weights[j]
            if layer < len(layers) - 1:
                z = max(z, 0.0) if relu else 0.5 + 0.5 * np.tanh(z / 2)
            a[given + inputs + 1 + unit] = z


@_inlined
def _backward(theta: Array, at: int, layers: Layers, relu: bool, a: Array, delta: Array) -> float:
    """Fills `delta` back from the outputs. The result is the squared gradient of all layers but the first."""
    length = 0.0
    for layer in range(len(layers) - 1, 0, -1):
        given, inputs, units, first, stride = layers[layer]
        out = given + inputs + 1
        length += _dot(delta, out, delta, out, units) * _dot(a, given, a, given, inputs)
        for j in range(given, given + inputs):
            delta[j] = 0.0
        for unit in range(units):
            if delta[out + unit] != 0:
                _add_multiple(delta, given, delta[out + unit], theta, at + first + unit * stride, inputs)
        for j in range(given, given + inputs):
            delta[j] *= (a[j] > 0) if relu else a[j] * (1 - a[j])
    return length


@_inlined
def _descend(
    theta: Array, at: int, layers: Layers, step: float, a: Array, delta: Array, words: Array, weights: Array
) -> None:
    for layer in range(len(layers)):
        given, inputs, units, first, stride = layers[layer]
        for unit in range(units):
            row, pull = at + first + unit * stride, step * delta[given + inputs + 1 + unit]
            if pull != 0:
                _add_multiple(theta, row, -pull, a, given, inputs)
                for j in range(len(words) if layer == 0 else 0):
                    theta[row + inputs + words[j]] -= pull * weights[j]


@compiled(fastmath=_REORDER, error_model="numpy")
def learn_at_each_rate(
    thetas: Array,
    shape: tuple[Layers, bool, int, float],
    state: tuple[Array, Array, Array, Array],
    x: Array,
    sparse: tuple[Array, Array, Array],
    y: Array,
) -> Array:
    """[3, m]: each row's loss by the leader and by copy 0, then the leader's rate. NaN for an absurd row.

    `shape` is the layers, whether hidden units are ReLU, the loss and its greatest curvature. `state` is
    each copy's rate, recent loss and usual squared length of the output's gradient, then the usual error
    and its floor. Rows of `x` begin with 1.
    """
    layers, relu, kind, steepest = shape
    rates, recent, usual_length, usual_error = state
    starts, columns, values = sparse
    theta, (given, inputs, outputs, _, _) = thetas.reshape(-1), layers[-1]
    a, width = np.ones(given + inputs + 1 + outputs), x.shape[1]
    delta = np.zeros(len(a))
    z, error = a[-outputs:], delta[-outputs:]
    losses = np.full((3, len(y)), np.nan)
    for i in range(len(y)):
        words, weights = columns[starts[i] : starts[i + 1]], values[starts[i] : starts[i + 1]]
        squared_x = 0.0
        for j in range(width):
            a[j] = x[i, j]
            squared_x += x[i, j] ** 2
        if not squared_x < ABSURD or not y[i] ** 2 < ABSURD:
            continue
        leader, longest = 1, LONGEST_ERROR * usual_error[0]
        for k in range(2, len(rates)):
            leader = k if recent[k] < recent[leader] else leader
        for k in range(len(rates)):
            at = k * thetas.shape[1]
            _forward(theta, at, layers, relu, a, words, weights)
            loss = judged = _row_loss(kind, z, y[i])  # and z is now h(x) - y
            if kind == SQUARED:
                size = min(abs(z[0]), longest)
                judged = size**2 / 2
                z[0] = z[0] if size < longest else longest**2 / z[0]
                if k == leader:
                    usual_error[0] += (max(size, usual_error[1]) - usual_error[0]) / SIZE_MEMORY
            else:
                loss = judged = min(loss, WORST_CROSS_ENTROPY)
            recent[k] += (judged - recent[k]) / LOSS_MEMORY
            if k == leader:
                losses[0, i], losses[2, i] = loss, rates[k]
            missed = _dot(z, 0, z, 0, outputs)
            if k == 0:
                losses[1, i] = loss
            elif missed > 1 / ABSURD:
                for j in range(outputs):
                    error[j] = z[j]
                length = squared_x + (len(words) > 0)
                if len(layers) > 1:
                    later = _backward(theta, at, layers, relu, a, delta)
                    length = (
                        later + length * _dot(delta, width + 1, delta, width + 1, layers[0][2])
                    ) / missed
                usual = usual_length[k] if usual_length[k] > 0 else min(length, 10.0 * len(a))
                usual_length[k] = usual + (min(length, LONGEST_ERROR * usual) - usual) / SIZE_MEMORY
                # A step of 1 / (steepest * length) would fit this row, and none goes further.
                step = min(rates[k] / usual, 1 / length) / steepest
                _descend(theta, at, layers, step, a, delta, words, weights)
    return losses
