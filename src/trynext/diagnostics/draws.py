"""Subsets of the training rows for a learning curve, arranged so that they are also folds.

Each draw starts at another place in the training order and wraps around. Small subsets therefore do not
overlap, and the rows that the large ones leave out cover the training rows once.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.rows import Rows


@dataclass(frozen=True)
class Draw:
    order: Array  # training rows
    sizes: tuple[int, ...]  # ascending prefixes of `order` that cut no unit
    held_out: Array  # training rows that the last of those prefixes predicts


def second_share(repeats: int) -> float:
    """The share of the rows at the curve's last point but one, which must leave out a whole fold."""
    return 2 / 3 if repeats > 2 else 1 / 2


def _folds(train: Rows, count: int) -> list[Array]:
    cuts = sorted({0, *(train.boundary(round(len(train) * k / count)) for k in range(1, count + 1))})
    return [np.arange(start, stop) for start, stop in pairwise(cuts)]


def _cuts(train: Rows, order: Array, sizes: Sequence[int]) -> tuple[int, ...]:
    ends = np.append(np.flatnonzero(np.diff(train.unit[order])) + 1, len(order))
    return tuple(ends[np.searchsorted(ends, np.minimum(sizes, len(order)))].tolist())


def draws_of(train: Rows, sizes: Sequence[int], repeats: int, by_time: bool) -> tuple[list[Draw], list[Draw]]:
    """Draws for the curve's points at `sizes`, and the further draws that out-of-fold predictions need."""
    everything, none = np.arange(len(train)), np.arange(0)
    folds = _folds(train, 3 if by_time else max(repeats, 2))
    if len(folds) < 2 or not sizes:
        return [], []
    if by_time:
        # Rows are newest first. The curve keeps the newest, and a fold is predicted from older rows alone.
        newest = everything[: folds[-1][0]]
        older = [(everything[fold[-1] + 1 :], fold) for fold in folds[:-1]]
        forward = [Draw(order, (len(order),), fold) for order, fold in older]
        return [Draw(newest, _cuts(train, newest, sizes), none)], forward
    draws = []
    for fold in (folds[-1], *folds[:-1]):
        order = np.roll(everything, -fold[-1] - 1)[: -len(fold)]
        draws.append(Draw(order, _cuts(train, order, sizes), fold))
    return draws[:repeats], [Draw(draw.order, draw.sizes[-1:], draw.held_out) for draw in draws[repeats:]]
