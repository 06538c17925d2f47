"""Steps of stochastic gradient descent on a linear model, compiled, for they cannot be vectorised.

Loops are written out because Numba takes several times as long to compile expressions on whole arrays.
"""

import numpy as np

from trynext.arrays import Array, Sparse
from trynext.models.compiled import compiled
from trynext.models.linear.losses import Loss, Sigmoid, Softmax, Squared

SQUARED, SIGMOID, SOFTMAX = range(3)
KINDS: dict[type[Loss], int] = {Squared: SQUARED, Sigmoid: SIGMOID, Softmax: SOFTMAX}
_REORDER_SUMS = {"reassoc", "contract"}  # lets dot products be vectorised, and keeps infinities and NaN


@compiled()
def row_loss(kind: int, z: Array, y: float) -> float:
    """One row's loss. It turns the scores z into h(x) - y."""
    if kind == SQUARED:
        z[0] -= y
        return z[0] ** 2 / 2
    total = 0.0
    if kind == SOFTMAX:
        top = z[0]
        for score in z:
            top = max(top, score)
        behind = top - z[int(y)]
        for k in range(len(z)):
            z[k] = np.exp(z[k] - top)
            total += z[k]
        for k in range(len(z)):
            z[k] = z[k] / total - (k == y)
        return behind + np.log(total)
    for k in range(len(z)):
        sign = -1.0 if y == (k if len(z) > 1 else 1) else 1.0
        wrong = sign * z[k]
        odds = np.exp(-abs(wrong))
        total += max(wrong, 0.0) + np.log1p(odds)
        z[k] = sign * (1 if wrong > 0 else odds) / (1 + odds)
    return total


@compiled(fastmath=_REORDER_SUMS)
def _learn(
    theta: Array,
    x: Array,
    sparse: tuple[Array, Array, Array],
    y: Array,
    weight: Array,
    kind: int,
    order: Array,
    rates: Array,
    batch: int,
    shrinkage: float,
    curvature: float,
) -> Array:
    starts, columns, values = sparse
    outputs, dense = len(theta), x.shape[1]
    losses, errors, lengths = np.empty(len(order)), np.empty((batch, outputs)), np.empty(batch)
    factor = 1.0  # the weights are factor * theta, so shrinking all of them is one multiplication
    for first in range(0, len(order), batch):
        size, rate = min(batch, len(order) - first), rates[first]
        for b in range(size):
            i = order[first + b]
            row, length = x[i, 1:], 1.0
            for j in range(len(row)):
                length += row[j] ** 2
            lengths[b] = length + (starts[i + 1] > starts[i])  # a text's weights have unit length
            for k in range(outputs):
                weights, z = theta[k, 1:], 0.0
                for j in range(len(row)):
                    z += weights[j] * row[j]
                for at in range(starts[i], starts[i + 1]):
                    z += theta[k, dense + columns[at]] * values[at]
                errors[b, k] = theta[k, 0] + factor * z
            losses[first + b] = weight[i] * row_loss(kind, errors[b], y[i])
        for b in range(size):
            i = order[first + b]
            row, step = x[i, 1:], rate * weight[i] / max(batch, rate * weight[i] * curvature * lengths[b])
            for k in range(outputs):
                theta[k, 0] -= step * errors[b, k]
                weights, pull = theta[k, 1:], step * errors[b, k] / factor
                for j in range(len(row)):
                    weights[j] -= pull * row[j]
                for at in range(starts[i], starts[i + 1]):
                    theta[k, dense + columns[at]] -= pull * values[at]
        factor /= 1 + rate * shrinkage * size / batch
        if factor < 1e-9 or first + size == len(order):
            for k in range(outputs):
                for j in range(1, theta.shape[1]):
                    theta[k, j] *= factor
            factor = 1.0
    return losses


def sparse_parts(sparse: Sparse | None, rows: int) -> tuple[Array, Array, Array]:
    """Where each row starts, its columns and its values, always of the same types, so as to compile once."""
    if sparse is None:
        return np.zeros(rows + 1, np.int32), np.zeros(0, np.int32), np.zeros(0, np.float32)
    return sparse.indptr.astype(np.int32), sparse.indices.astype(np.int32), sparse.data.astype(np.float32)


def learn(
    theta: Array,
    loss: Loss,
    dense: Array,
    sparse: Sparse | None,
    y: Array,
    order: Array,
    rates: Array,
    batch: int = 1,
    shrinkage: float = 0.0,
    cautious: bool = True,
    weight: Array | None = None,
) -> Array:
    """Change `theta` in place by the rows in `order`, and return each one's loss from before it was used.

    `dense` is [1 + features, m] and `rates` has an alpha for each row. `shrinkage` is lambda/m. With
    `cautious`, a row with extreme values moves theta no further than would fit that row.
    """
    x, kind, curvature = np.ascontiguousarray(dense.T), KINDS[type(loss)], cautious * loss.steepest
    batch, parts = min(batch, len(order)), sparse_parts(sparse, len(y))
    weight = np.ones(len(y)) if weight is None else np.ascontiguousarray(weight, np.float64)
    return _learn(
        theta, x, parts, y.astype(np.float64), weight, kind, order, rates, batch, shrinkage, curvature
    )
