"""The metric that each key of `decision` implies.

A score such as recall at a precision finds its own threshold on the rows that it scores. A row's influence
therefore includes how it moves that threshold: each further flagged row is positive at the `marginal` rate.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import msgspec
import numpy as np

from trynext.arrays import Array
from trynext.evaluation import scores
from trynext.evaluation.metric import Metric
from trynext.evaluation.scores import Score, ratio
from trynext.numerics.probabilities import shifted_odds
from trynext.settings.decision import Decision, DecisionSettings
from trynext.settings.thresholds.decisions import DecisionLimits


@dataclass(frozen=True)
class _Curve:
    """The weight that is flagged, and the positives among it, as the threshold falls from above every row."""

    actual: Array
    weight: Array
    level: Array
    flagged: Array
    found: Array

    @classmethod
    def of(cls, y: Array, probabilities: Array, weight: Array | None) -> "_Curve":
        weight = np.ones(len(y)) if weight is None else weight
        ranking = scores.rank(y == 1, probabilities[:, 1], weight)
        sums = (
            np.append(0, np.cumsum(w)) for w in (ranking.positives + ranking.negatives, ranking.positives)
        )
        return cls(1.0 * (y == 1), weight, ranking.level, *sums)

    def flags(self, amount: float) -> Array:
        """Each row's chance of being among the first `amount`. Tied rows share it."""
        return ((amount - self.flagged[:-1]) / np.diff(self.flagged).clip(1e-300)).clip(0, 1)[self.level]

    def marginal(self, amount: float) -> float:
        total = self.flagged[-1]
        reach = max(0.2 * min(amount, total - amount), 10 * self.weight.mean())
        ends = np.clip([amount - reach, amount + reach], 0, total)
        low, high = np.interp(ends, self.flagged, self.found)
        return float((high - low + 0.5 * self.weight.mean()) / (ends[1] - ends[0] + self.weight.mean()))


def _recall_at_share(curve: _Curve, share: float) -> Score:
    amount = share * curve.flagged[-1]
    rate = curve.marginal(amount)
    found = curve.flags(amount) * (curve.actual - rate) + rate * share
    return ratio(curve.weight * found, curve.weight * curve.actual)


def _precision_at_recall(curve: _Curve, recall: float) -> Score:
    wanted = recall * curve.found[-1]
    last = max(int(np.searchsorted(curve.found, wanted)), 1)
    amount = float(np.interp(wanted, curve.found[last - 1 : last + 1], curve.flagged[last - 1 : last + 1]))
    flags = curve.flags(amount)
    flagged = flags + (recall - flags) * curve.actual / curve.marginal(amount)
    return ratio(curve.weight * recall * curve.actual, curve.weight * flagged)


def _recall_at_precision(curve: _Curve, precision: float) -> Score:
    last = int(np.flatnonzero(curve.found >= precision * curve.flagged)[-1])
    amount = float(curve.flagged[last])
    rate = min(curve.marginal(amount), 0.9 * precision) if amount < curve.flagged[-1] else 0.0
    flags, positives = curve.flags(amount), curve.weight * curve.actual
    slack = curve.weight * flags * (curve.actual - precision) * rate / (precision - rate)
    return Score(
        ratio(flags * positives, positives).value, ratio(flags * positives + slack, positives).influence
    )


_AtLevel = Callable[[_Curve, float], Score]
_LABELS = {
    "precision": "recall at {} precision",
    "recall": "precision at {} recall",
    "share": "recall of the top {}",
}


def _at_level(score: _AtLevel, level: float, y: Array, probabilities: Array, weight: Array | None) -> Score:
    if y.all() or not y.any():
        return Score(np.nan, np.zeros(len(y)))
    return score(_Curve.of(y, probabilities, weight), level)


def _near_level(
    score: _AtLevel, level: float, y: Array, probabilities: Array, threshold: float, weight: Array | None
) -> Score:
    """Log loss counts as much as all the levels. It is far steadier, and of models that rank alike it picks
    one whose probabilities mean what they say.
    """
    curve = _Curve.of(y, probabilities, weight)
    near = [score(curve, shifted_odds(level, shift)) for shift in DecisionLimits.NEIGHBOURS]
    share = float(np.clip(curve.found[-1] / curve.flagged[-1], 1e-9, 1 - 1e-9))
    entropy = -share * np.log(share) - (1 - share) * np.log1p(-share)
    losses = [Score(1 - each.value, -each.influence) for each in near]
    return scores.average(
        [scores.average(losses), scores.mean(scores.cross_entropy(y, probabilities) / entropy, weight)]
    )


def _promise_metric(name: str, score: _AtLevel, decision: Decision) -> Metric:
    return Metric(
        name=f"{name}_{decision.value:.10g}",
        label=_LABELS[decision.key].format(f"{100 * decision.value:g}%"),
        task="classification",
        row_loss=scores.cross_entropy,
        row_loss_label="log loss",
        aggregate=partial(_at_level, score, decision.value),
        smoothed=partial(_near_level, score, decision.value),
        higher_is_better=True,
        is_share=True,
        ranks=True,
        decision=decision,
    )


def _row_costs(miss_cost: float, y: Array, flagged: Array) -> Array:
    return np.where(y == 1, miss_cost * ~flagged, flagged)


def _near_cost(
    miss_cost: float, y: Array, probabilities: Array, threshold: float, weight: Array | None
) -> Score:
    """The mean cost at neighbouring thresholds, each under the costs for which it would be the best."""
    total = np.zeros(len(y))
    for shift in DecisionLimits.NEIGHBOURS:
        flagged = probabilities[:, 1] >= shifted_odds(threshold, shift)
        total += np.exp(shift / 2) * _row_costs(miss_cost * np.exp(-shift), y, flagged)
    return scores.mean(total / len(DecisionLimits.NEIGHBOURS), weight)


def _cost_metric(name: str, decision: Decision) -> Metric:
    return Metric(
        name=f"{name}_{decision.value:.10g}",
        label="cost per row",
        task="classification",
        row_loss=lambda y, flags: _row_costs(decision.value, y, flags[:, 1]),
        smoothed=partial(_near_cost, decision.value),
        uses_threshold=True,
        decision=decision,
    )


_KINDS: dict[str, tuple[str, _AtLevel | None]] = {
    "miss_cost": ("miss_cost", None),
    "precision": ("recall_at_precision", _recall_at_precision),
    "recall": ("precision_at_recall", _precision_at_recall),
    "share": ("recall_at_share", _recall_at_share),
}


@cache
def decision_metric(decision: Decision) -> Metric:
    name, score = _KINDS[decision.key]
    return _cost_metric(name, decision) if score is None else _promise_metric(name, score, decision)


def named_decision_metric(name: str) -> Metric | None:
    """The metric called, say, `miss_cost_5` or `recall_at_precision_0.9`."""
    kind, _, value = name.rpartition("_")
    keys = {stem: key for key, (stem, _) in _KINDS.items()}
    try:
        decision = msgspec.convert({keys[kind]: float(value)}, DecisionSettings).chosen
    except (KeyError, ValueError, msgspec.ValidationError):
        return None
    return decision and decision_metric(decision)
