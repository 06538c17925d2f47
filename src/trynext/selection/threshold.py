"""The probability from which a row of two classes is called positive."""

from dataclasses import replace

from trynext.data.dataset import Dataset
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.metrics import F1
from trynext.evaluation.scores import best_threshold
from trynext.settings.thresholds.selection import SelectionLimits


def is_skewed(data: Dataset) -> bool:
    return len(data.classes) == 2 and bool(
        min(data.y.mean(), 1 - data.y.mean()) < SelectionLimits.SKEWED_SHARE
    )


def best_f1_threshold(evaluation: Evaluation) -> float:
    weight = evaluation.data.weight
    if not evaluation.y.any():
        return 0.5
    return best_threshold(evaluation.y == 1, evaluation.predictions[:, 1], 1.0 if weight is None else weight)


def choose_threshold(evaluation: Evaluation, rule: str | float) -> float:
    """`rule` is a probability, "f1" for the best F1, or "auto" for that if it beats flagging every row."""
    if not isinstance(rule, str):
        return rule
    best = best_f1_threshold(evaluation)
    tuned, flag_all = (replace(evaluation, metric=F1, threshold=at) for at in (best, 0.0))
    return best if rule == "f1" or tuned.gain_over(flag_all).low > 0 else 0.5
