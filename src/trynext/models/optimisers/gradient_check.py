"""Gradient checking: an analytic gradient beside central differences of its own cost."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from trynext.arrays import Array
from trynext.errors import InputError


@dataclass(frozen=True)
class GradientCheck:
    """True if the two gradients agree."""

    analytic: Array
    numerical: Array
    difference: float  # |analytic - numerical| / (|analytic| + |numerical|)
    passed: bool

    def __bool__(self) -> bool:
        return self.passed


def check_gradient(
    objective: Callable[[Array], tuple[float, Array]],
    theta: ArrayLike,
    epsilon: float = 1e-4,
    tolerance: float = 1e-6,
) -> GradientCheck:
    """Compare the gradient of `objective(theta) -> (cost, gradient)` with (J(θ+ε) - J(θ-ε)) / 2ε.

    It takes two costs for each parameter, so use a small model, in float64. Choose a random
    `theta`: at zero a penalty has no gradient, and at a minimum nothing has.
    """
    point = np.array(theta, dtype=np.float64)
    analytic = np.array(objective(point.copy())[1], dtype=np.float64)
    if analytic.shape != point.shape:
        raise InputError(
            f"The gradient has shape {analytic.shape} and theta has {point.shape}. "
            "Return one derivative for each parameter."
        )
    numerical = np.empty_like(point)
    for index in np.ndindex(point.shape):
        nudge = np.zeros_like(point)
        nudge[index] = epsilon
        numerical[index] = (objective(point + nudge)[0] - objective(point - nudge)[0]) / (2 * epsilon)
    size = np.linalg.norm(analytic) + np.linalg.norm(numerical)
    difference = float(np.linalg.norm(analytic - numerical) / (size or 1))
    return GradientCheck(analytic, numerical, difference, difference <= tolerance)
