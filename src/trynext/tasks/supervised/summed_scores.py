"""The scores of `all_scores`, for a part of which only a sample is in memory.

Values come from sums over all of its rows. Intervals are the sample's, narrowed to the whole.
"""

import math
from functools import partial

import numpy as np

from trynext.arrays import Array
from trynext.data.engines.source import Source
from trynext.data.features import Features
from trynext.evaluation import scores
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.metric import decide
from trynext.evaluation.scores import Estimate
from trynext.evaluation.summary import all_scores
from trynext.models.learner import Model

# Rankings pool probabilities into about this many bins, which moves their scores by 1e-4 or less.
BINS, FEWEST_BINS = 12_000, 600
_LOSSES = ("cost", "rmse", "mae", "log_loss")


def _weights(rows: Features) -> Array:
    return np.ones(len(rows)) if rows.data.weight is None else rows.data.weight


def _regression_sums(model: Model, centre: float, rows: Features) -> Array:
    error, y = model.predict(rows) - rows.y, rows.y - centre
    return np.array([error**2, np.abs(error), y, y**2, np.ones(len(y))]) @ _weights(rows)


def _regression(model: Model, sample: Evaluation, rows: Source[Features]) -> dict[str, float]:
    sums = rows.map_reduce(partial(_regression_sums, model, float(sample.y.mean())))
    squared, absolute, shift, spread = (sums[:-1] / sums[-1]).tolist()
    variance = spread - shift**2
    r2 = 1 - squared / variance if variance > 0 else 0.0
    return {"cost": squared / 2, "rmse": squared**0.5, "mae": absolute, "r2": r2}


def _edges(probabilities: Array, actual: Array, bins: int) -> Array:
    """Quantiles of all rows, finer toward the top, and of the class's own."""
    even, top = np.linspace(0, 1, bins // 3), 1 - np.geomspace(0.01 / len(actual), 1, bins // 3)
    ranked, own = (np.sort(np.append(some, [0, 1])) for some in (probabilities, probabilities[actual]))
    picks = (ranked, even), (ranked, top), (own, even)
    return np.unique(np.concatenate([np.interp(q, np.linspace(0, 1, len(p)), p) for p, q in picks]))


def _class_sums(model: Model, threshold: float, edges: dict[int, Array], rows: Features) -> tuple:
    """The log loss, each class's hits, rows and flags, then each ranked class's [others, own] by bin."""
    predicted, y, weight = model.predict(rows), rows.y, _weights(rows)
    decided, classes = decide(predicted, threshold), predicted.shape[1]
    pairs = (y, weight * (decided == y)), (y, weight), (decided, weight)
    counts = np.array([np.bincount(k, counted, minlength=classes) for k, counted in pairs])
    binned = tuple(
        np.bincount(2 * np.searchsorted(at, predicted[:, k]) + (y == k), weight, minlength=2 * len(at) + 2)
        for k, at in edges.items()
    )
    return float(scores.cross_entropy(y, predicted) @ weight), counts, binned


def _ranking_scores(binned: Array) -> tuple[float, float]:
    """ROC AUC and average precision, with each bin's own rows and others as two weighted rows."""
    level, actual = np.divmod(np.flatnonzero(binned), 2)
    others, own = binned.reshape(-1, 2).T
    if not own.any() or not others.any():
        return math.nan, math.nan
    auc = own / own.sum() @ (np.cumsum(others) - others / 2) / others.sum()
    return float(auc), scores.average_precision(actual == 1, level, 1.0 * binned[binned > 0]).value


def _classification(model: Model, sample: Evaluation, rows: Source[Features]) -> dict[str, float]:
    predicted, threshold = sample.predictions, sample.threshold
    ranked = [1] if predicted.shape[1] == 2 else range(predicted.shape[1])
    bins = max(BINS // len(ranked), FEWEST_BINS)
    edges = {k: _edges(predicted[:, k], sample.y == k, bins) for k in ranked}
    loss, (hits, actual, raised), binned = rows.map_reduce(partial(_class_sums, model, threshold, edges))
    covered = [1] if len(ranked) == 1 else np.flatnonzero(actual).tolist()
    kinds = np.array([True, True, False]), np.array([True, False, True])  # found, missed and falsely flagged
    weights = np.column_stack([hits, actual - hits, raised - hits])[covered]
    total = actual.sum()
    values = {"cost": loss / total, "log_loss": loss / total, "accuracy": hits.sum() / total}
    if (decision := sample.metric.decision) and decision.key == "miss_cost":
        _, missed, false_alarms = weights[0]
        values[sample.metric.name] = (decision.value * missed + false_alarms) / total
    for score in (scores.precision, scores.recall, scores.f1):
        values[score.__name__] = np.mean([score(*kinds, counts).value for counts in weights])
    rankings = [_ranking_scores(counts) for k, counts in zip(ranked, binned, strict=True) if k in covered]
    values["roc_auc"], values["average_precision"] = np.mean(rankings, axis=0)
    return {name: float(value) for name, value in values.items() if not math.isnan(value)}


def _about(value: float, name: str, sampled: Estimate | None, narrowing: float) -> Estimate:
    if sampled is None:  # the sample lacks a class
        return Estimate(value, 0.0, 1.0)
    below, above = sampled.value - sampled.low, sampled.high - sampled.value
    is_loss = name in _LOSSES or name.startswith("miss_cost")
    if is_loss and sampled.value > 0:  # a stray row outside the sample widens it too
        below, above = below * value / sampled.value, above * value / sampled.value
    # An interval is lopsided only while it is wide.
    low, high = (
        narrowing * (narrowing * side + (1 - narrowing) * max(below, above)) for side in (below, above)
    )
    least, most = -math.inf if name == "r2" else 0.0, math.inf if is_loss else 1.0
    return Estimate(value, max(value - low, least), min(value + high, most))


def score_whole_part(
    model: Model, sample: Evaluation, rows: Source[Features], groups: int
) -> dict[str, Estimate]:
    """`groups` counts the independent groups among `rows`. A score that is no sum stays the sample's."""
    sampled = all_scores(sample)
    if len(sample) == len(rows):
        return sampled
    values = (_classification if sample.classes else _regression)(model, sample, rows)
    # Only groups beyond the sample's rows are sure to add information.
    narrowing = min(1, len(sample) / groups) ** 0.5
    return sampled | {
        name: _about(value, name, sampled.get(name), narrowing) for name, value in values.items()
    }
