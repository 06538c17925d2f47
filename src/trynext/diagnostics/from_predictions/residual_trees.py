"""The signal that a model leaves: boosted trees that start from its predictions, scored out of fold."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from trynext.arrays import Array
from trynext.data.features import Features
from trynext.diagnostics.from_predictions.corrections import fit_recalibration, folds_of, log_chances
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.metric import Metric
from trynext.evaluation.scores import Estimate
from trynext.models.trees.library import QUIET, load_lightgbm
from trynext.numerics.probabilities import softmax
from trynext.settings.thresholds.evaluating import CorrectionLimits

MOST_WORDS, MOST_LEVELS, MOST_CELLS = 300, 60, 4_000_000
MOST_ROUNDS, MOST_TREES, PATIENCE, STOPPING_FOLDS = 120, 800, 8, 5
SHUFFLED_COLUMNS, SHUFFLED_ROWS = 8, 4000  # of each fold
OWN = ""  # the source of the features that are the prediction itself


@dataclass(frozen=True)
class ResidualFit:
    corrected: Array  # the predictions for the first rows, or for all
    columns: dict[str, Estimate]  # what the correction loses when each is shuffled, greatest first


def _matrix(rows: Features, predicted: Array) -> tuple[Array, Array, list[int]]:
    """The features, the user's column behind each, and the places of the categories."""
    schema, own = rows.schema, predicted[:, None] if predicted.ndim == 1 else predicted[:, 1:2]
    categories = list(range(len(schema.categories)))
    if len(schema.classes) > 2:
        own = predicted.max(axis=1, keepdims=True)
    # Centring keeps apart the large numbers, such as dates, that float32 would merge.
    numbers = rows.numbers - np.array([number.mean for number in schema.numbers])
    blocks = [np.minimum(rows.codes, MOST_LEVELS), numbers, own - own.mean()]
    sources = [*(c.column for c in schema.categories), *(n.column for n in schema.numbers), OWN]
    first = 0
    for vocabulary in schema.vocabularies:
        assert rows.words is not None
        count = min(len(vocabulary.words), MOST_WORDS)
        blocks.append(rows.words[:, first : first + count].toarray() > 0)
        sources += [vocabulary.column] * count
        first += len(vocabulary.words)
    return np.hstack(blocks, dtype=np.float32), np.array(sources, object), categories


def _raw(predicted: Array) -> Array:
    """As LightGBM counts: numbers, the log odds of two classes, or the log chances of more."""
    if predicted.ndim == 1:
        return predicted
    logs = log_chances(predicted)
    return logs[:, 1] - logs[:, 0] if logs.shape[1] == 2 else logs


def _corrected(start: Array, change: Array) -> Array:
    raw = _raw(start) + change
    if start.ndim == 1:
        return raw
    return softmax(np.column_stack([np.zeros(len(raw)), raw]) if raw.ndim == 1 else raw)


def _boost(seen: Evaluation, x: Array, categories: list[int]) -> tuple[Any, float]:
    """The trees, and the unit of their output."""
    lightgbm, classes, weight = load_lightgbm(), len(seen.classes), seen.data.weight
    y, start, unit = seen.y, _raw(seen.predictions), 1.0
    objective: dict[str, Any] = {"objective": "binary"}
    if classes > 2:
        objective = {"objective": "multiclass", "num_class": classes}
    elif not classes:
        unit = float(np.std(y - start)) or 1.0
        y, start, objective = (
            (y - start) / unit,
            np.zeros(len(y)),
            {"objective": seen.metric.objective.lightgbm},
        )
    options = objective | QUIET | {"learning_rate": 0.15, "num_leaves": 12, "max_bin": 63, "lambda_l2": 5.0}
    options |= {"min_data_in_leaf": int(np.clip(len(y) // 20, 5, 30)), "min_data_per_group": 20}
    options |= {"deterministic": True, "force_col_wise": True, "feature_pre_filter": False}
    stopping = folds_of(seen.group, STOPPING_FOLDS, 1) == 0
    fitted, checked = (
        lightgbm.Dataset(
            x[rows],
            y[rows],
            weight=None if weight is None else weight[rows],
            init_score=start[rows],
            categorical_feature=categories,
        )
        for rows in (~stopping, stopping)
    )
    rounds = min(MOST_ROUNDS, max(MOST_TREES // max(classes, 1), 5))
    stop = lightgbm.early_stopping(PATIENCE, verbose=False)
    return lightgbm.train(options, fitted, rounds, valid_sets=[checked], callbacks=[stop]), unit


def fit_residuals(evaluation: Evaluation, fold: Array, metric: Metric, seed: int) -> ResidualFit | None:
    """The rows must be in a random order. Each fold's trees start from the recalibrated predictions."""
    schema, classes = evaluation.features.schema, len(evaluation.classes)
    width = len(schema.numbers) + len(schema.categories) + MOST_WORDS * len(schema.vocabularies)
    most = min(CorrectionLimits.BOOSTED_CELLS // (classes if classes > 2 else 1), MOST_CELLS // max(width, 1))
    evaluation, fold = evaluation[: max(most, 2000)], fold[: max(most, 2000)]
    if not width or evaluation.data.group_count < STOPPING_FOLDS:
        return None
    x, sources, categories = _matrix(evaluation.features, evaluation.predictions)
    plain = replace(evaluation, rows=evaluation.data, metric=metric)
    corrected, worth, fits = np.empty(evaluation.predictions.shape), np.zeros(len(sources)), []
    for k in np.unique(fold):
        seen, rows = plain[np.flatnonzero(fold != k)], np.flatnonzero(fold == k)
        recalibrate = fit_recalibration(seen)
        trees, unit = _boost(
            replace(seen, predictions=recalibrate(seen.predictions)), x[fold != k], categories
        )
        start = recalibrate(plain.predictions[rows])
        corrected[rows] = _corrected(start, unit * trees.predict(x[rows], raw_score=True, num_threads=1))
        worth += trees.feature_importance("gain")
        fits.append((rows[:SHUFFLED_ROWS], start[:SHUFFLED_ROWS], trees, unit))

    used = {
        name: float(worth[sources == name].sum()) for name in dict.fromkeys(sources.tolist()) if name != OWN
    }
    names = sorted(filter(used.__getitem__, used), key=lambda name: -used[name])[:SHUFFLED_COLUMNS]
    whole = replace(plain, predictions=corrected)[np.concatenate([rows for rows, *_ in fits])]
    rng, costs = np.random.default_rng(seed), {}
    for name in names:
        parts = []
        for rows, start, trees, unit in fits:
            shuffled = np.where(sources == name, x[rng.permutation(rows)], x[rows])
            parts.append(_corrected(start, unit * trees.predict(shuffled, raw_score=True, num_threads=1)))
        costs[name] = whole.gain_over(replace(whole, predictions=np.concatenate(parts)), len(names))
    ordered = dict(sorted(costs.items(), key=lambda pair: -pair[1].value))
    return ResidualFit(corrected, ordered)


def fit_afresh(old: Features, new: Features, metric: Metric) -> tuple[Evaluation, Evaluation]:
    """Trees that start from a constant, and learn from halves of `old`: on its other half, and on `new`."""
    classes = len(old.schema.classes)
    constant = (
        (np.bincount(old.y, minlength=classes) + 1.0) / (len(old) + classes) if classes else old.y.mean()
    )
    starts = [np.repeat(np.array([constant]), len(rows), axis=0) for rows in (old, new)]
    (x, _, categories), (x_new, *_) = _matrix(old, starts[0]), _matrix(new, starts[1])
    plain, found = Evaluation(old.data, starts[0], metric), [start.copy() for start in starts]
    halves = folds_of(old.group, 2, 0), folds_of(new.group, 2, 0)
    for k in range(2):
        trees, unit = _boost(plain[np.flatnonzero(halves[0] != k)], x[halves[0] != k], categories)
        for predicted, matrix, half in zip(found, (x, x_new), halves, strict=True):
            if (rows := half == k).any():
                change = unit * trees.predict(matrix[rows], raw_score=True, num_threads=1)
                predicted[rows] = _corrected(predicted[rows], change)
    return Evaluation(old.data, found[0], metric), Evaluation(new.data, found[1], metric)
