"""The Hessian of the summed loss, as exactly as its size allows, and solving with it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from trynext.arrays import Array
from trynext.data.engines.source import Source
from trynext.models.linear.cost import Design, penalised
from trynext.models.linear.losses import Loss, Softmax

# The most entries of the dense blocks together, and the longest side at which softmax's classes share one.
MOST_ENTRIES = 2_000_000
MOST_COUPLED = 300
# This share of the diagonal is added to it. That covers float32's rounding where columns are collinear.
DAMPING = 2e-6
# And this much, which keeps steps finite where the rows that a feature touches are all but certain.
FLOOR = 1e-3


@dataclass(frozen=True)
class HessianShape:
    """Which part of the Hessian is kept: dense blocks for the first features, a diagonal for the rest."""

    outputs: int
    side: int  # the features in a block
    coupled: bool  # one block spans all outputs, where otherwise each has its own

    @classmethod
    def of(cls, loss: Loss, dense: int) -> "HessianShape":
        side = dense if loss.outputs * dense**2 <= MOST_ENTRIES else 1
        return cls(loss.outputs, side, isinstance(loss, Softmax) and loss.outputs * side <= MOST_COUPLED)

    @property
    def blocks(self) -> tuple[int, int]:
        """How many blocks there are, and their side."""
        return (1, self.outputs * self.side) if self.coupled else (self.outputs, self.side)


def _sums(loss: Loss, shape: HessianShape, theta: Array, chunk: Design) -> tuple[Array, Array]:
    z, x = chunk.scores(theta), chunk.dense_for(theta)
    inner, weights = x[: shape.side], loss.curvature(z)
    if chunk.weight is not None:
        weights, inner_weighted = weights * chunk.weight, inner * np.sqrt(chunk.weight)
    else:
        inner_weighted = inner
    blocks = np.empty((shape.outputs, shape.side, shape.side))
    for k, root in enumerate(np.sqrt(weights)):
        weighted = inner * root
        blocks[k] = weighted @ weighted.T
    if shape.coupled:
        # Between classes j and k the second derivative is -h_j h_k x x'.
        spread = (loss.hypothesis(z)[:, None] * inner_weighted).reshape(-1, len(chunk))
        whole = -(spread @ spread.T).astype(np.float64).reshape(2 * (shape.outputs, shape.side))
        whole[np.arange(shape.outputs), :, np.arange(shape.outputs)] = blocks
        blocks = whole.reshape(1, len(spread), len(spread))
    diagonals = [weights @ np.square(x[shape.side :]).T]
    if chunk.sparse is not None:
        diagonals.append((chunk.sparse.power(2).T @ weights.T).T)
    return blocks, np.hstack(diagonals, dtype=np.float64)


def _inverse_of_lower(lower: Array) -> Array:
    """Inverses of stacked lower triangles, by halves.

    NumPy has no triangular solver, and SciPy's brings a second pool of threads that fights NumPy's.
    """
    half = lower.shape[-1] // 2
    if half <= 12:
        return np.linalg.inv(lower)
    inverse = np.zeros_like(lower)
    top = inverse[:, :half, :half] = _inverse_of_lower(lower[:, :half, :half])
    bottom = inverse[:, half:, half:] = _inverse_of_lower(lower[:, half:, half:])
    inverse[:, half:, :half] = -bottom @ lower[:, half:, :half] @ top
    return inverse


def _cholesky(blocks: Array, damping: float = DAMPING) -> Array:
    try:
        return np.linalg.cholesky(blocks)
    except np.linalg.LinAlgError:
        if damping > 1:
            raise
        return _cholesky(blocks * (1 + 10 * damping * np.eye(blocks.shape[-1])), 10 * damping)


@dataclass(frozen=True)
class Curvature:
    """A mean over rows, so that one from a sample serves for more."""

    shape: HessianShape
    blocks: Array
    diagonal: Array  # [outputs, features beyond the blocks]
    rows: int

    def _floor(self, m: int) -> float:
        """A sample cannot tell a feature's curvature from zero if it is below that of one row."""
        return FLOOR + 0.05 * (m / self.rows - 1)

    def damped(self, m: int, penalty: float) -> Array:
        """The blocks of H + lambda I for m rows."""
        added = self._floor(m) + penalised(np.full((self.shape.outputs, self.shape.side), float(penalty)))
        blocks, along = m * self.blocks, np.arange(self.blocks.shape[-1])
        blocks[:, along, along] += added.reshape(self.shape.blocks) + DAMPING * blocks[:, along, along]
        return blocks

    def solver(self, m: int, penalty: float) -> Callable[[Array], Array]:
        """v -> (H + lambda I)^-1 v for m rows, with v shaped as theta."""
        outputs, side = self.shape.outputs, self.shape.side
        inverse = _inverse_of_lower(_cholesky(self.damped(m, penalty)))
        diagonal = m * self.diagonal + penalty + self._floor(m)

        def solve(v: Array) -> Array:
            result = np.empty_like(v)
            halfway = np.matvec(inverse, v[:, :side].reshape(self.shape.blocks))
            result[:, :side] = np.vecmat(halfway, inverse).reshape(outputs, side)
            result[:, side:] = v[:, side:] / diagonal
            return result

        return solve


def curvature_at(train: Source[Design], loss: Loss, shape: HessianShape, theta: Array) -> Curvature:
    blocks, diagonal = train.map_reduce(partial(_sums, loss, shape, theta))
    return Curvature(shape, blocks / len(train), diagonal / len(train), len(train))
