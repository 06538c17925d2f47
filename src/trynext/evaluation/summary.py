"""Every usual score of an evaluation, with its interval."""

import math
from dataclasses import replace

import numpy as np

from trynext.evaluation import scores
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.intervals import interval, positive_interval, share_interval
from trynext.evaluation.metric import flags
from trynext.evaluation.metrics import AVERAGE_PRECISION, F1, LOG_LOSS, MAE, RMSE, ROC_AUC, over_classes
from trynext.evaluation.scores import Estimate


def _regression(evaluation: Evaluation) -> dict[str, Estimate]:
    r2 = interval(scores.r2(evaluation.y, evaluation.predictions, evaluation.data.weight), evaluation.group)
    cost = scores.mean(RMSE.losses(evaluation.y, evaluation.predictions) / 2, evaluation.data.weight)
    return {
        "cost": positive_interval(cost, evaluation.group),
        "rmse": evaluation.estimate(RMSE),
        "mae": evaluation.estimate(MAE),
        "r2": replace(r2, high=min(r2.high, 1.0)),
    }


def _classification(evaluation: Evaluation) -> dict[str, Estimate]:
    y, weight, decided = evaluation.y, evaluation.data.weight, evaluation.decisions
    flagged, log_loss = flags(evaluation.predictions, evaluation.threshold), evaluation.estimate(LOG_LOSS)
    actual, raised = (int(y.sum()), int(decided.sum())) if len(evaluation.classes) == 2 else (len(y), len(y))
    shares = {
        "accuracy": (scores.mean(decided == y, weight), len(y)),
        "precision": (over_classes(scores.precision, y, flagged, weight), raised),
        "recall": (over_classes(scores.recall, y, flagged, weight), actual),
        **{metric.name: (evaluation.score(metric), actual) for metric in (F1, ROC_AUC, AVERAGE_PRECISION)},
    }
    return {"cost": log_loss, "log_loss": log_loss} | {
        name: share_interval(score, evaluation.group, trials)
        for name, (score, trials) in shares.items()
        if not math.isnan(score.value)
    }


def all_scores(evaluation: Evaluation) -> dict[str, Estimate]:
    """The usual scores of its kind of prediction, and its own metric's."""
    found = _classification(evaluation) if evaluation.classes else _regression(evaluation)
    if evaluation.metric.name not in found and not math.isnan(evaluation.score().value):
        found[evaluation.metric.name] = evaluation.estimate()
    return found


def ranking_ability(evaluation: Evaluation, tries: int = 1) -> Estimate:
    """ROC AUC; for numbers, of telling the upper half of the targets from the lower. Chance gives 0.5."""
    y, weight = evaluation.y, evaluation.data.weight
    if evaluation.classes:
        return interval(evaluation.score(ROC_AUC), evaluation.group, tries)
    upper = y > np.median(y) if y.max() > np.median(y) else y == y.max()
    score = (
        scores.mean(np.full(len(y), 0.5))
        if upper.all()
        else scores.roc_auc(upper, evaluation.predictions, 1.0 if weight is None else weight)
    )
    return interval(score, evaluation.group, tries)
