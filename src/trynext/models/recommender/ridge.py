"""One small ridge regression for every user, or for every item."""

from itertools import pairwise

import numpy as np

from trynext.arrays import Array
from trynext.models.compiled import compiled
from trynext.models.recommender.ratings import Lists
from trynext.numerics.threads import cores, thread_map

# Ratings are gathered in blocks that stay in the processor's cache, padded to whole vector registers.
BLOCK, LANES = 256, 16
# Below this many multiplications a second thread costs more than it saves.
LEAST_THREADED_WORK = 2e7
# The least penalty, as a share of a feature's sum of squares: what single precision can resolve.
JITTER = 1e-5


@compiled(fastmath=True)
def _add_products(block: Array, size: int, count: int, gram: Array) -> None:
    """gram += block block' on and below the diagonal, four entries at a time to reuse each load."""
    for a in range(size):
        for b in range(0, a + 1, 4):
            first = second = third = fourth = np.float32(0)
            for t in range(count):
                first += block[a, t] * block[b, t]
                second += block[a, t] * block[b + 1, t]
                third += block[a, t] * block[b + 2, t]
                fourth += block[a, t] * block[b + 3, t]
            gram[a, b] += first
            gram[a, b + 1] += second
            gram[a, b + 2] += third
            gram[a, b + 3] += fourth


@compiled(fastmath=True, error_model="numpy")
def _solve(gram: Array, penalties: Array, theta: Array) -> None:
    """(X'X + diag(penalties)) theta = X'y by Cholesky. Row n of `gram` holds X'y."""
    n = len(theta)
    for a in range(n):
        least = penalties[a] + JITTER * gram[a, a] + 1e-12
        pivot = gram[a, a] + least
        for t in range(a):
            pivot -= gram[a, t] ** 2
        gram[a, a] = 1 / np.sqrt(max(pivot, least))
        for b in range(a + 1, n + 1):
            entry = gram[b, a]
            for t in range(a):
                entry -= gram[b, t] * gram[a, t]
            gram[b, a] = entry * gram[a, a]
    for a in range(n - 1, -1, -1):
        entry = gram[n, a] * gram[a, a]
        theta[a] = entry
        for t in range(a):
            gram[n, t] -= entry * gram[a, t]


@compiled(fastmath=True)
def _regress(ends: Array, members: Array, values: Array, others: Array, penalties: Array, out: Array) -> None:
    n = others.shape[1]
    block = np.zeros((n + 4, BLOCK), np.float32)
    gram = np.empty((n + 1, n + 4))
    for owner in range(len(out)):
        gram[:] = 0
        for start in range(ends[owner], ends[owner + 1], BLOCK):
            count = min(BLOCK, ends[owner + 1] - start)
            padded = -(-count // LANES) * LANES
            for t in range(count):
                other = members[start + t]
                block[0, t] = 1
                for a in range(1, n):
                    block[a, t] = others[other, a]
                block[n, t] = values[start + t] - others[other, 0]
            for a in range(n + 1):
                for t in range(count, padded):
                    block[a, t] = 0
            _add_products(block, n + 1, padded, gram)
        _solve(gram, penalties, out[owner])


def regress_each(lists: Lists, values: Array, others: Array, bias_penalty: float, penalty: float) -> Array:
    """Each owner's [bias, theta], given each other's [bias, x]. All arrays are float32.

    It minimises sum (bias + other's bias + theta.x - value)^2 + bias_penalty bias^2 + penalty |theta|^2.
    """
    ends, n = lists.ends, others.shape[1]
    penalties = np.array([bias_penalty] + [penalty] * (n - 1), np.float64)
    out = np.empty((len(ends) - 1, n), np.float32)

    def solve(span: tuple[int, int]) -> None:
        first, last = span
        _regress(ends[first : last + 1], lists.members, values, others, penalties, out[first:last])

    pieces = 1 if len(values) * n**2 < LEAST_THREADED_WORK else 4 * cores()
    cuts = np.searchsorted(ends, np.linspace(0, len(values), pieces, endpoint=False))
    thread_map(solve, list(pairwise([*cuts.tolist(), len(out)])))
    return out
