"""L-BFGS: what recent steps say of the curvature that a stale or partial Hessian misses."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import numpy as np

from trynext.arrays import Array


class Step(NamedTuple):
    """A change s of theta, which changed the gradient by y."""

    s: Array
    y: Array
    sy: float

    @classmethod
    def of(cls, s: Array, y: Array) -> Self:
        return cls(s, y, float(np.vdot(s, y)))


def corrected(gradient: Array, steps: Sequence[Step], solve: Callable[[Array], Array]) -> Array:
    """-H^-1 gradient by the two loops."""
    usable = [step for step in steps if step.sy > 0]
    q, alphas = -gradient, []
    for s, y, sy in reversed(usable):
        alphas.append(np.vdot(s, q) / sy)
        q -= alphas[-1] * y
    direction = solve(q)
    if usable:  # scale the Hessian to the curvature that the last step met
        _, y, sy = usable[-1]
        direction *= sy / np.vdot(y, solve(y))
    for (s, y, sy), alpha in zip(usable, reversed(alphas), strict=True):
        direction += (alpha - np.vdot(y, direction) / sy) * s
    return direction
