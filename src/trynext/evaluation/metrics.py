"""The metrics that `metric` can name."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from pkgutil import resolve_name

import numpy as np

from trynext.arrays import Array
from trynext.errors import InputError
from trynext.evaluation import scores
from trynext.evaluation.decision_metrics import named_decision_metric
from trynext.evaluation.metric import ABSOLUTE, SQUARED, Metric, Objective
from trynext.evaluation.scores import Score
from trynext.settings import Settings
from trynext.settings.thresholds.unsupervised import AnomalyLimits

BinaryScore = Callable[[Array, Array, Array | float], Score]  # of (actual, a class's column, weights)


def over_classes(score: BinaryScore, y: Array, columns: Array, weight: Array | None = None) -> Score:
    """The score of the positive class, or its mean over the classes that `y` holds (the macro average)."""
    classes = [1] if columns.shape[1] == 2 else np.unique(y).tolist()
    return scores.average([score(y == k, columns[:, k], 1.0 if weight is None else weight) for k in classes])


def _if_both_classes(score: BinaryScore, actual: Array, column: Array, weights: Array | float) -> Score:
    if actual.all() or not actual.any():
        return Score(np.nan, np.zeros(len(actual)))
    return score(actual, column, weights)


def _ranking_metric(name: str, label: str, score: BinaryScore) -> Metric:
    return Metric(
        name=name,
        label=label,
        task="classification",
        row_loss=scores.cross_entropy,
        row_loss_label="log loss",
        aggregate=partial(over_classes, partial(_if_both_classes, score)),
        higher_is_better=True,
        is_share=True,
        ranks=True,
    )


def _misclassified(y: Array, flagged: Array) -> Array:
    return ~flagged[np.arange(len(y)), y]


def _as_given(y: Array, losses: Array) -> Array:
    """Unsupervised models have no target, and predict each row's own loss."""
    return losses


def _trimmed_mean(y: Array, losses: Array, weight: Array | None) -> Score:
    kept = len(losses) - math.ceil(AnomalyLimits.TRIMMED * (len(losses) - 1))
    ordered = np.sort(losses)
    return Score(float(ordered[:kept].mean()), scores.mean(np.minimum(losses, ordered[kept - 1])).influence)


RMSE = Metric(
    name="rmse",
    label="RMSE",
    task="regression",
    row_loss=lambda y, predicted: SQUARED(predicted - y),
    row_loss_label="squared error",
    row_signal=np.sqrt,
    aggregate=scores.rmse,
)
MAE = Metric(
    name="mae",
    label="MAE",
    task="regression",
    row_loss=lambda y, predicted: ABSOLUTE(predicted - y),
    objective=ABSOLUTE,
)
LOG_LOSS = Metric(
    name="log_loss", task="classification", row_loss=scores.cross_entropy, rewards_certainty=True
)
ERROR = Metric(
    name="error",
    label="error rate",
    task="classification",
    row_loss=_misclassified,
    is_share=True,
    uses_threshold=True,
    best_threshold="even",
    complement_label="accuracy",
)
F1 = Metric(
    name="f1",
    label="F1",
    task="classification",
    row_loss=_misclassified,
    row_loss_label="error rate",
    aggregate=partial(over_classes, scores.f1),
    higher_is_better=True,
    is_share=True,
    uses_threshold=True,
    best_threshold="f1",
)
ROC_AUC = _ranking_metric("roc_auc", "ROC AUC", scores.roc_auc)
AVERAGE_PRECISION = _ranking_metric("average_precision", "average precision", scores.average_precision)
DISTORTION = Metric(name="distortion", task="distance", row_loss=_as_given)
NEGATIVE_LOG_DENSITY = Metric(
    name="negative_log_density", task="density", row_loss=_as_given, aggregate=_trimmed_mean
)

# Every metric above, in order: the first of a task is its default.
METRICS = {each.name: each for each in list(globals().values()) if isinstance(each, Metric)}
_given: dict[str, Metric] = {}  # by the Python interface


def register_metric(metric: Metric) -> str:
    """The name by which settings can refer to `metric`, in this process."""
    if METRICS.get(metric.name, metric) is not metric:
        raise InputError(f"There is a metric called {metric.name!r} already. Give yours another name.")
    _given[metric.name] = metric
    return metric.name


@cache
def _imported(name: str) -> Metric:
    try:
        metric = resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"metric={name} cannot be imported ({error}). Give module:name.") from error
    if not isinstance(metric, Metric):
        raise InputError(f"metric={name} is a {type(metric).__name__}. Make it a trynext.Metric.")
    return replace(metric, name=name)


_SAME_ORDER = {"accuracy": "error", "r2": "rmse", "mse": "rmse", "auc": "roc_auc"}


def find_metric(name: str) -> Metric:
    """A built-in metric, or the user's own as `module:name`."""
    if known := METRICS.get(name) or _given.get(name) or named_decision_metric(name):
        return known
    if ":" in name:
        return _imported(name)
    if same := _SAME_ORDER.get(name.lower()):
        raise InputError(f"metric={name} is unknown. Use metric={same}, which ranks models the same way.")
    raise InputError(
        f"metric={name} is unknown. Use auto, {', '.join(METRICS)}, or module:name for your own."
    )


def metric_for(name: str, task: str, suited: Sequence[Metric] = ()) -> Metric:
    """The metric called `name`, if it is of a kind that `task` takes; `auto` is the first that suits.

    `suited` lists them where the task is no metric's own.
    """
    options = suited or [metric for metric in METRICS.values() if metric.task == task]
    metric = options[0] if name == "auto" else find_metric(name)
    if metric not in options and (metric.name in METRICS or metric.task != options[0].task):
        names = ", ".join(option.name for option in options)
        raise InputError(f"metric={name} does not apply to task={task}. Use one of: auto, {names}.")
    return metric


def objective_of(settings: Settings) -> Objective:
    return SQUARED if settings.metric == "auto" else find_metric(settings.metric).objective
