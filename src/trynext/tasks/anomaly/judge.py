"""Scoring held-out rows as if anomalies were as rare among them as they are in the file."""

import math
from dataclasses import dataclass

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.outcomes import Estimate
from trynext.contracts.rows import Rows
from trynext.contracts.wording import counted
from trynext.numerics import scores
from trynext.numerics.intervals import interval, share_interval
from trynext.numerics.scores import Score


def is_labelled(rows: Rows) -> bool:
    """Whether the rows hold both anomalies and normal rows."""
    return bool(0 < np.count_nonzero(rows.y) < len(rows))


def threshold_for_rate(score: Array, rate: float) -> float:
    """The lowest threshold between two scores that flags no more than the share `rate` of them."""
    ordered = np.sort(score)[::-1]
    kept = ordered[math.floor(rate * len(score) + 1e-9)]
    above = ordered[ordered > kept]
    return float((kept + above[-1]) / 2 if len(above) else kept + 1)


@dataclass(frozen=True)
class Judge:
    actual: Array
    weights: Array
    unit: Array

    @classmethod
    def of(cls, y: Array, unit: Array, share: float) -> "Judge":
        """Anomalies are weighted so that they make up `share` of the rows."""
        actual = y == 1
        here = actual.mean()
        return cls(actual, np.where(actual, share / here, (1 - share) / (1 - here)), unit)

    def threshold(self, score: Array) -> float:
        """The threshold with the highest F1 of all. It never lies on a score."""
        best = scores.best_threshold(self.actual, score, self.weights)
        return best if best > score.min() else float(score.min() - 1)

    def measure(self, metric: str, score: Array) -> Score:
        if metric == "f1":
            return scores.f1(self.actual, score > self.threshold(score), self.weights)
        return scores.average_precision(self.actual, score, self.weights)

    def gain(self, metric: str, new: Array, old: Array, tries: int = 1) -> Estimate:
        """How much better the scores `new` are than `old`: a paired interval."""
        better, worse = self.measure(metric, new), self.measure(metric, old)
        difference = Score(better.value - worse.value, better.influence - worse.influence)
        gain = interval(difference, self.unit, tries)
        return Estimate(gain.value, max(gain.low, -worse.value), min(gain.high, 1 - worse.value))

    def mistakes(self, score: Array) -> str:
        """What goes wrong at the best threshold, in words."""
        flagged = score > self.threshold(score)
        misses, alarms = int(np.sum(self.actual & ~flagged)), int(np.sum(~self.actual & flagged))
        return f"{counted(misses, 'miss', 'misses')} and {counted(alarms, 'false alarm')}"

    def estimates(self, score: Array, threshold: float) -> dict[str, Estimate]:
        actual, flagged = self.actual, score > threshold
        anomalies, alarms = int(actual.sum()), int(flagged.sum())
        found = {
            "recall": (scores.recall(actual, flagged), anomalies),
            "roc_auc": (scores.roc_auc(actual, score), anomalies),
            "false_alarm_rate": (scores.recall(~actual, flagged), len(actual) - anomalies),
        }
        for suffix, weights in (("", self.weights), ("_unweighted", np.ones(len(actual)))):
            found[f"average_precision{suffix}"] = scores.average_precision(actual, score, weights), anomalies
            found[f"precision{suffix}"] = scores.precision(actual, flagged, weights), alarms
            found[f"f1{suffix}"] = scores.f1(actual, flagged, weights), anomalies
        return {name: share_interval(found[name][0], self.unit, found[name][1]) for name in sorted(found)}
