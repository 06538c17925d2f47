"""From a model's raw scores to class probabilities."""

import numpy as np

from trynext.arrays import Array

# Odds beyond e^this count as certain: their exponentials would overflow, or be slow subnormal numbers.
CERTAIN = 40.0


def sigmoid(z: Array, out: Array | None = None) -> Array:
    """1 / (1 + exp(-z)), as (1 + tanh(z/2)) / 2, which cannot overflow."""
    out = np.tanh(0.5 * z, out=out)
    out += 1
    out *= 0.5
    return out


def softmax(scores: Array, axis: int = -1) -> Array:
    """exp(z) / sum(exp(z)) along an axis."""
    weights = np.exp(np.maximum(scores - scores.max(axis=axis, keepdims=True), -CERTAIN))
    weights /= weights.sum(axis=axis, keepdims=True)
    return weights


def smoothed(probabilities: Array, rows: int) -> Array:
    """Moved toward even odds by half a row's worth: m training rows cannot justify odds far beyond m to 1."""
    doubt = 0.5 / (rows + 1)
    probabilities = probabilities / probabilities.sum(axis=1, keepdims=True, dtype=np.float64)
    return (1 - doubt) * probabilities + doubt / probabilities.shape[1]


def shifted_odds(probability: float, shift: float) -> float:
    """The probability whose log odds are greater by `shift`."""
    raised = min(probability, 1.0) * float(np.exp(shift))
    return raised / (raised + max(1 - probability, 0.0))
