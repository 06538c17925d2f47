"""The probability from which a row of two classes is called positive."""

from dataclasses import replace

import numpy as np

from trynext.data.dataset import Dataset
from trynext.errors import InputError
from trynext.evaluation.decision_metrics import decision_metric
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.metric import Metric
from trynext.evaluation.metrics import F1, metric_for
from trynext.evaluation.scores import best_threshold
from trynext.selection.decision import decision_threshold
from trynext.settings import Settings
from trynext.settings.decision import Decision
from trynext.settings.thresholds.selection import SelectionLimits

ThresholdRule = str | float | Decision


def is_skewed(data: Dataset) -> bool:
    if len(data.classes) != 2:
        return False
    share = float(np.average(data.y, weights=data.weight))
    return min(share, 1 - share) < SelectionLimits.SKEWED_SHARE


def metric_and_rule(settings: Settings, data: Dataset) -> tuple[Metric, ThresholdRule]:
    """The metric that the settings imply for rows like these, and the rule of `choose_threshold`."""
    classes, rule = len(data.classes), settings.select.threshold
    metric = metric_for(settings.metric, "classification" if classes else "regression")
    if (decision := settings.decision.chosen or metric.decision) is None:
        serves = metric.best_threshold or ("f1" if is_skewed(data) else "even")
        return metric, 0.5 if classes != 2 or (rule == "auto" and serves == "even") else rule
    if classes != 2:
        raise InputError(
            f"{decision} needs a target of two classes, and this one"
            f" {f'has {classes}' if classes else 'is a quantity'}."
            " Remove it, or predict a column of yes and no."
        )
    if rule != "auto":
        raise InputError(f"{decision} and select.threshold={rule} each set the threshold. Keep one of them.")
    return decision_metric(decision) if settings.metric == "auto" else metric, decision


def best_f1_threshold(evaluation: Evaluation) -> float:
    weight = evaluation.data.weight
    if not evaluation.y.any():
        return 0.5
    return best_threshold(evaluation.y == 1, evaluation.predictions[:, 1], 1.0 if weight is None else weight)


def choose_threshold(evaluation: Evaluation, rule: ThresholdRule) -> float:
    """`rule` is a probability, "f1" for the best F1, or "auto" for that if it beats flagging every row."""
    if isinstance(rule, Decision):
        return decision_threshold(evaluation, rule)
    if not isinstance(rule, str):
        return rule
    best = best_f1_threshold(evaluation)
    tuned, flag_all = (replace(evaluation, metric=F1, threshold=at) for at in (best, 0.0))
    return best if rule == "f1" or tuned.gain_over(flag_all).low > 0 else 0.5
