"""The threshold that serves a `decision`, from predictions that did not see their rows."""

from dataclasses import dataclass, replace

import numpy as np

from trynext.arrays import Array
from trynext.evaluation import scores
from trynext.evaluation.decision_metrics import decision_metric
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.intervals import standard_error
from trynext.settings.decision import Decision
from trynext.settings.thresholds.decisions import DecisionLimits

FLAG_NOTHING = 1.0 + 1e-6


@dataclass(frozen=True)
class Promise:
    threshold: float
    bound: (
        float  # the precision or recall that new rows should reach there, or the share they should not pass
    )
    is_kept: bool


def _weights(evaluation: Evaluation) -> Array:
    return np.ones(len(evaluation)) if evaluation.data.weight is None else evaluation.data.weight


def _thresholds(ranking: scores.Ranking) -> Array:
    """For each distinct score, the threshold that just flags it: midway to the next."""
    ordered = ranking.scores.astype(np.float64)
    return np.append((ordered[:-1] + ordered[1:]) / 2, 0.0)


def cheapest_threshold(evaluation: Evaluation, miss_cost: float) -> float:
    """1 / (1 + miss_cost), which is best for calibrated probabilities, unless another is clearly cheaper."""
    ranking = scores.rank(evaluation.y == 1, evaluation.predictions[:, 1], _weights(evaluation))
    saved = np.append(0, np.cumsum(miss_cost * ranking.positives - ranking.negatives))
    found, expected = (
        float(np.append(FLAG_NOTHING, _thresholds(ranking))[saved.argmax()]),
        1 / (1 + miss_cost),
    )
    metric = decision_metric(Decision("miss_cost", miss_cost))
    at_found, at_expected = (replace(evaluation, metric=metric, threshold=at) for at in (found, expected))
    gain = at_expected.score() - at_found.score()
    # A few rows that all agree show no spread, so the error is at least what calibration would give them.
    moved = _weights(evaluation) * (at_found.decisions != at_expected.decisions)
    by_chance = (miss_cost * float(moved @ moved)) ** 0.5 / _weights(evaluation).sum()
    error = max(standard_error(gain.influence, evaluation.group)[0], by_chance)
    return found if gain.value > DecisionLimits.MISCALIBRATED * error else expected


def _lower_bound(share: Array, trials: Array) -> Array:
    """Wilson's."""
    k, share = DecisionLimits.PROMISE**2 / np.maximum(trials, 1e-9), share.clip(0, 1)
    return (share + k / 2 - np.sqrt(k * share * (1 - share) + k**2 / 4)) / (1 + k)


def _design_effect(influence: Array, group: Array) -> float:
    """How many times more a share varies for its rows' coming in groups."""
    alone = float(influence @ influence) / len(influence) ** 2
    return max(standard_error(influence, group)[0] ** 2 / alone, 1.0) if alone > 0 else 1.0


def promise(evaluation: Evaluation, decision: Decision) -> Promise:
    """The most useful threshold at which a precision, recall or share holds with a margin for chance.

    If there is none, the one that comes nearest.
    """
    actual, weight = evaluation.y == 1, _weights(evaluation)
    ranking = scores.rank(actual, evaluation.predictions[:, 1], weight)
    flagged, thresholds = np.cumsum(ranking.positives + ranking.negatives), _thresholds(ranking)
    # Each is a share that must be at least `wanted`, of an effective number of rows (Kish's).
    if decision.key == "precision":
        share, wanted = ranking.precision, decision.value
        trials = flagged**2 / np.cumsum(np.bincount(ranking.level, weight**2))
    elif decision.key == "recall":
        share, wanted = ranking.recall, decision.value
        trials = weight[actual].sum() ** 2 / ((weight[actual] ** 2).sum() or 1)
    else:
        share, wanted = 1 - np.append(0, flagged) / flagged[-1], 1 - decision.value
        trials, thresholds = flagged[-1] ** 2 / (weight @ weight), np.append(FLAG_NOTHING, thresholds)

    def place(bounds: Array) -> int:
        enough = np.flatnonzero(bounds >= min(wanted, bounds.max()))
        return int(enough[0] if decision.key == "recall" else enough[-1])

    raised = evaluation.predictions[:, 1] >= thresholds[place(_lower_bound(share, trials))]
    score = {"precision": scores.precision, "recall": scores.recall}.get(decision.key)
    there = score(actual, raised, weight) if score else scores.mean(1.0 * raised, weight)
    bounds = _lower_bound(share, trials / _design_effect(there.influence, evaluation.group))
    at = place(bounds)
    bound = float(bounds[at])
    return Promise(float(thresholds[at]), bound if score else 1 - bound, bound >= wanted)


def decision_threshold(evaluation: Evaluation, decision: Decision) -> float:
    if decision.key == "miss_cost":
        return cheapest_threshold(evaluation, decision.value)
    return promise(evaluation, decision).threshold


def matched_threshold(threshold: float, before: Array, after: Array) -> float:
    """The threshold at which probabilities `after` flag as many rows as those `before` did, of the same rows.

    A model that is fitted again on more rows is surer, and at the old threshold would flag other numbers.
    """
    if not 0 < threshold <= 1:
        return threshold
    old, new = (np.concatenate([[0], np.sort(each[:, 1]), [1]]) for each in (before, after))
    return float(np.interp(threshold, old, new))
