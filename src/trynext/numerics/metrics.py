"""The metrics that selection and diagnosis can use, on supervised predictions.

Predictions are [m] values or [m, classes] probabilities. Of two classes, index 1 is positive.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.errors import InputError
from trynext.contracts.outcomes import Estimate
from trynext.numerics import scores
from trynext.numerics.intervals import interval
from trynext.numerics.scores import Score


def decide(probabilities: Array, threshold: float = 0.5) -> Array:
    """Each row's predicted class. The threshold applies to two classes only."""
    if probabilities.shape[1] == 2:
        return (probabilities[:, 1] >= threshold).astype(np.int64)
    return probabilities.argmax(axis=1)


def over_classes(score: Callable[[Array, Array], Score], y: Array, columns: Array) -> Score:
    """`score(actual, column)` for the positive class, or its mean over the classes that `y` holds."""
    classes = [1] if columns.shape[1] == 2 else np.unique(y).tolist()
    return scores.average([score(y == k, columns[:, k]) for k in classes])


def flags(probabilities: Array, threshold: float) -> Array:
    """[m, classes]: True at each row's predicted class."""
    return decide(probabilities, threshold)[:, None] == np.arange(probabilities.shape[1])


def _ranked(score: Callable[[Array, Array], Score]) -> Callable[[Array, Array, float], Score]:
    def both_classes(actual: Array, column: Array) -> Score:
        if actual.all() or not actual.any():
            return Score(np.nan, np.zeros(len(actual)))
        return score(actual, column)

    return lambda y, p, threshold: over_classes(both_classes, y, p)


@dataclass(frozen=True)
class Metric:
    name: str
    label: str
    task: str
    higher_is_better: bool
    measure: Callable[[Array, Array, float], Score]

    def __call__(self, y: Array, predicted: Array, threshold: float = 0.5) -> Score:
        return self.measure(y, predicted, threshold)

    def loss(self, value: float) -> float:
        """The value on a scale where lower is better and 0 is perfect. It is its own inverse."""
        return 1 - value if self.higher_is_better else value

    def gain(self, new: Score, old: Score, unit: Array, tries: int = 1) -> Estimate:
        """How much better `new` is than `old` on the same rows: a paired interval."""
        sign = 1 if self.higher_is_better else -1
        difference = Score(sign * (new.value - old.value), sign * (new.influence - old.influence))
        return interval(difference, unit, tries)


_METRICS = (
    Metric("rmse", "RMSE", "regression", False, lambda y, p, _: scores.rmse(y, p)),
    Metric("mae", "MAE", "regression", False, lambda y, p, _: scores.mean(np.abs(p - y))),
    Metric(
        "log_loss", "log loss", "classification", False,
        lambda y, p, _: scores.mean(scores.cross_entropy(y, p)),
    ),
    Metric("error", "error rate", "classification", False, lambda y, p, t: scores.mean(decide(p, t) != y)),
    Metric("f1", "F1", "classification", True, lambda y, p, t: over_classes(scores.f1, y, flags(p, t))),
    Metric("roc_auc", "ROC AUC", "classification", True, _ranked(scores.roc_auc)),
    Metric(
        "average_precision", "average precision", "classification", True, _ranked(scores.average_precision)
    ),
)  # fmt: skip
METRICS = {metric.name: metric for metric in _METRICS}


def metric_for(name: str, task: str) -> Metric:
    """The metric called `name`; `auto` is the first that suits the task."""
    suited = [metric.name for metric in _METRICS if metric.task == task]
    if name not in ("auto", *suited):
        raise InputError(f"metric={name} does not apply to {task}. Use one of: {', '.join(suited)}.")
    return METRICS[suited[0] if name == "auto" else name]
