"""Every score of a part's predictions, with its interval."""

import math

from trynext.contracts.arrays import Array
from trynext.contracts.outcomes import Estimate
from trynext.contracts.rows import Rows
from trynext.numerics import scores
from trynext.numerics.intervals import interval, positive_interval, share_interval
from trynext.numerics.metrics import METRICS, decide, flags, over_classes


def _regression(rows: Rows, predicted: Array) -> dict[str, Estimate]:
    y, unit = rows.y, rows.unit
    r2 = interval(scores.r2(y, predicted), unit)
    return {
        "cost": positive_interval(scores.mean((predicted - y) ** 2 / 2), unit),
        "rmse": positive_interval(METRICS["rmse"](y, predicted), unit),
        "mae": positive_interval(METRICS["mae"](y, predicted), unit),
        "r2": Estimate(r2.value, r2.low, min(r2.high, 1.0)),
    }


def _classification(rows: Rows, predicted: Array, threshold: float) -> dict[str, Estimate]:
    y, unit = rows.y, rows.unit
    flagged, decided = flags(predicted, threshold), decide(predicted, threshold)
    two = predicted.shape[1] == 2
    actual, raised = (int(y.sum()), int(decided.sum())) if two else (len(y), len(y))
    log_loss = positive_interval(METRICS["log_loss"](y, predicted), unit)
    shares = {
        "accuracy": (scores.mean(decided == y), len(y)),
        "precision": (over_classes(scores.precision, y, flagged), raised),
        "recall": (over_classes(scores.recall, y, flagged), actual),
        "f1": (METRICS["f1"](y, predicted, threshold), actual),
        "roc_auc": (METRICS["roc_auc"](y, predicted), actual),
        "average_precision": (METRICS["average_precision"](y, predicted), actual),
    }
    return {"cost": log_loss, "log_loss": log_loss} | {
        name: share_interval(score, unit, trials)
        for name, (score, trials) in shares.items()
        if not math.isnan(score.value)
    }


def score_part(rows: Rows, predicted: Array, threshold: float) -> dict[str, Estimate]:
    if rows.layout.classes:
        return _classification(rows, predicted, threshold)
    return _regression(rows, predicted)
