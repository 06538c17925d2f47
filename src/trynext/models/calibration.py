"""Probabilities from margins, by Platt's method for any number of classes."""

import numpy as np

from trynext.arrays import Array
from trynext.numerics.probabilities import softmax

MOST_STEPS = 30
ABSENT = -3.0  # the margin of a class that the training rows lack


def margins_of(scores: Array, seen: Array, classes: int) -> Array:
    """[m, classes], from a score for each class that was `seen`, or from one score that divides two."""
    margins = np.full((len(scores), classes), ABSENT)
    margins[:, seen] = np.hstack([-scores, scores]) if len(seen) == 2 else scores
    return margins


def log_shares(y: Array, classes: int, weight: Array | None = None) -> Array:
    counts = np.bincount(y, weight, minlength=classes) + 0.5
    return np.log(counts / counts.sum())


def calibrated(margins: Array, priors: Array, slope: float, pull: float) -> Array:
    """softmax(slope * margins + pull * priors), where `priors` are the classes' log shares."""
    return softmax(slope * margins + pull * priors)


def calibrate(margins: Array, priors: Array, y: Array, weight: Array | None = None) -> tuple[float, float]:
    """The slope and pull under which held-out `margins`, [m, classes], make `y` likeliest.

    Labels are softened by one row's worth, so that the slope is finite even if every margin is right.
    """
    m, classes = margins.shape
    counts = np.ones((m, 1)) if weight is None else weight[:, None] / weight.mean()
    targets = counts * (np.eye(classes)[y] * m + 1 / classes) / (m + 1)
    features = np.stack([margins, np.broadcast_to(priors - priors.mean(), margins.shape)])
    centre, stiffness = np.array([0.0, 1.0]), np.array([1e-6, 0.25])  # a weak prior that the pull is 1

    def cost(theta: Array) -> tuple[float, Array]:
        p = softmax(np.tensordot(theta, features, 1))
        return -np.vdot(targets, np.log(p + 1e-300)) + stiffness @ (theta - centre) ** 2 / 2, p

    theta, (least, p) = centre, cost(centre)
    for _ in range(MOST_STEPS):  # Newton's method, halving any step that overshoots
        deviations = (features - (features * p).sum(axis=2, keepdims=True)).reshape(2, -1)
        gradient = stiffness * (theta - centre) - deviations @ targets.ravel()
        step = np.linalg.solve(
            (deviations * (counts * p).ravel()) @ deviations.T + np.diag(stiffness), gradient
        )
        if step @ gradient < 1e-4:
            break
        while (tried := cost(theta - step))[0] > least:
            step /= 2
        theta, (least, p) = theta - step, tried
    # Margins that point the wrong way on these rows do so by chance.
    slope, pull = theta if theta[0] > 0 else (1e-6, 1.0)
    return float(slope), float(pull)
