"""From a model's raw scores to class probabilities."""

import numpy as np

from trynext.contracts.arrays import Array


def softmax(scores: Array) -> Array:
    """exp(z) / sum(exp(z)) along the last axis, without overflow."""
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
    weights /= weights.sum(axis=-1, keepdims=True)
    return weights


def hedged(probabilities: Array, rows: int) -> Array:
    """Moved toward even odds by half a row's worth: m training rows cannot justify odds far beyond m to 1."""
    doubt = 0.5 / (rows + 1)
    probabilities = probabilities / probabilities.sum(axis=1, keepdims=True, dtype=np.float64)
    return (1 - doubt) * probabilities + doubt / probabilities.shape[1]
