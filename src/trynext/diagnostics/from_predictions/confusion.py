"""Which classes are taken for which, and what moving the threshold would trade."""

from dataclasses import dataclass

import numpy as np

from trynext.arrays import Array
from trynext.evaluation import scores
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.metric import decide


def confusion_matrix(evaluation: Evaluation) -> Array:
    """[actual, predicted] counts of rows."""
    k = len(evaluation.classes)
    return np.bincount(evaluation.y * k + evaluation.decisions, minlength=k * k).reshape(k, k)


@dataclass(frozen=True)
class OperatingPoint:
    """How well one class is found at one threshold."""

    threshold: float
    precision: float
    recall: float
    f1: float
    accuracy: float
    flagged: int


def operating_point(evaluation: Evaluation, threshold: float, positive: int = 1) -> OperatingPoint:
    decided, weight = decide(evaluation.predictions, threshold), evaluation.data.weight
    actual, flagged = evaluation.y == positive, decided == positive
    precision, recall, f1 = (
        score(actual, flagged, 1.0 if weight is None else weight).value
        for score in (scores.precision, scores.recall, scores.f1)
    )
    accuracy = scores.mean(decided == evaluation.y, weight).value
    return OperatingPoint(threshold, precision, recall, f1, accuracy, int(flagged.sum()))


def precision_recall_curve(evaluation: Evaluation) -> scores.Ranking:
    """Of the positive class, at every threshold."""
    weight = evaluation.data.weight
    return scores.rank(evaluation.y == 1, evaluation.predictions[:, 1], 1.0 if weight is None else weight)
