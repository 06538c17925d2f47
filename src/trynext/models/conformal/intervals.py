"""Conformal prediction intervals: quantiles of held-out errors, each divided by its row's scale of noise."""

from dataclasses import dataclass

import numpy as np

from trynext.arrays import Array
from trynext.data.features import Features
from trynext.errors import InputError
from trynext.evaluation.partition import hashed
from trynext.models.conformal.basis import inputs_of
from trynext.models.conformal.noise import NoiseModel, fit_noise
from trynext.persistence.stored import Stored
from trynext.settings.thresholds.decisions import IntervalLimits

FOLDS = 4
MOST_QUANTILES = 1000


@dataclass(frozen=True)
class Intervals(Stored):
    noise: NoiseModel
    shares: Array  # ascending: the chance that a new row's scaled error is below each of `errors`
    errors: Array
    floor: float | None = None  # 0, if no target was negative

    def around(self, rows: Features, predicted: Array, level: float) -> tuple[Array, Array]:
        """Bounds that hold `level` of new targets, and miss as many on either side."""
        if level > (highest := float(self.shares[-1] - self.shares[0])) + 1e-9:
            raise InputError(
                f"The run held out too few rows for an interval of {level:g}. Ask for"
                f" {np.floor(1e4 * highest) / 1e4:g} or less, or run again with more rows."
            )
        first = np.clip((1 - level) / 2, self.shares[0], max(self.shares[-1] - level, self.shares[0]))
        below, above = np.interp([first, first + level], self.shares, self.errors)
        scale = self.noise.scale(inputs_of(rows, predicted))
        low, high = predicted + min(below, 0) * scale, predicted + max(above, 0) * scale
        return low if self.floor is None else np.maximum(low, np.minimum(self.floor, predicted)), high


def calibrate_intervals(rows: Features, predicted: Array) -> Intervals:
    """From predictions that did not see their rows. No row's error is scaled by a model that saw it."""
    floor, step = 0.0 if rows.y.min() >= 0 else None, -(-len(rows) // IntervalLimits.MOST_ROWS)
    rows, predicted = rows[::step], predicted[::step]
    inputs, errors, categories = inputs_of(rows, predicted), rows.y - predicted, rows.codes.shape[1]
    weight = np.ones(len(rows)) if rows.data.weight is None else rows.data.weight

    def fitted(on: Array | slice) -> NoiseModel:
        return fit_noise(inputs[on], categories, np.abs(errors[on]), weight[on])

    noise, scaled = fitted(slice(None)), errors.copy()
    fold = hashed(rows.group, 0) % FOLDS
    for k in range(FOLDS if noise.terms else 0):
        scaled[fold == k] /= fitted(fold != k).scale(inputs[fold == k])
    order = np.argsort(scaled)
    # A new row is as likely to fall in any of the m + 1 gaps between m rows.
    weight = weight[order] / weight.mean()
    shares = (np.cumsum(weight) - weight / 2 + 0.5) / (len(weight) + 1)
    spaced = (1 - np.cos(np.linspace(0, np.pi, MOST_QUANTILES))) / 2  # closer in the tails
    kept = np.unique(np.round(spaced * (len(order) - 1)).astype(int))
    return Intervals(noise, shares[kept], scaled[order][kept], floor)
