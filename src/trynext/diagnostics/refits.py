"""The fits behind a candidate's learning curve and its out-of-fold predictions, within a budget."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.errors import InputError
from trynext.contracts.learner import Learner, Model, Params
from trynext.contracts.rows import Rows
from trynext.contracts.stored import Stored
from trynext.diagnostics.curve import curve_sizes
from trynext.diagnostics.draws import Draw, draws_of, second_share
from trynext.numerics.metrics import Metric
from trynext.numerics.threads import side_by_side

SCORED_TRAINING_ROWS = 2000
FEWEST_SCORED_CV_ROWS = 3000
FEW_CV_ROWS = 2000
# (points, repeats), most thorough first.
PLANS = ((8, 5), (8, 3), (6, 3), (6, 2), (5, 2), (5, 1))
# Predicting a row costs about this share of fitting one.
PREDICTING = 0.4


@dataclass(frozen=True)
class OutOfFold(Stored):
    """Predictions for training rows by models that saw nothing of their units."""

    index: Array  # into the training rows, ascending
    predictions: Array


@dataclass(frozen=True)
class Plan:
    points: int
    repeats: int
    stride: int = 1  # the smaller sizes are scored on one CV row in this many


@dataclass(frozen=True)
class Refits:
    learner: Learner
    params: Params
    train: Rows
    cv: Rows
    by_time: bool
    metrics: Sequence[Metric]
    threshold: float = 0.5

    def work_per_prediction(self) -> float:
        return PREDICTING * self.learner.work(self.train, [self.params]) / len(self.train)

    def draws(self, plan: Plan) -> tuple[list[Draw], list[Draw]]:
        smallest = max(5, 2 * len(self.train.layout.classes))
        if len(self.train.layout.classes) == 2:  # a subset needs a few rows of the rarer class
            smallest = math.ceil(3 / max(min(self.train.y.mean(), 1 - self.train.y.mean()), 1e-9))
            smallest = min(smallest, len(self.train) // 8)
        sizes = curve_sizes(len(self.train), plan.points, max(smallest, 2), second_share(plan.repeats))
        return draws_of(self.train, sizes[:-1], plan.repeats, self.by_time)

    def work(self, plan: Plan) -> float:
        drawn, further = self.draws(plan)
        sizes = [size for draw in (*drawn, *further) for size in draw.sizes]
        fits = sum(self.learner.work(self.train[:size], [self.params]) for size in sizes)
        scored = sum(min(size, SCORED_TRAINING_ROWS) + len(self.cv) / plan.stride for size in sizes)
        folded = len(self.train) * (plan.points if len(self.cv) < FEW_CV_ROWS else 1)
        return fits + (scored + folded) * self.work_per_prediction()

    def plan(self, budget: float, points: int | None = None, repeats: int | None = None) -> Plan:
        """The most thorough plan within the budget, or else the cheapest. Given values are kept."""
        strides = sorted({1, max(len(self.cv) // FEWEST_SCORED_CV_ROWS, 1)})
        plans = [Plan(points or p, repeats or r, stride) for p, r in PLANS for stride in strides]
        return next((plan for plan in plans if self.work(plan) <= budget), plans[-1])

    def fit(self, draw: Draw) -> list[Model | None]:
        """A model for each size, or None where the learner refuses so few rows."""
        sizes = sorted(set(draw.sizes))
        fitted = self._fitted(self.train[draw.order[: sizes[-1]]], sizes)
        return [fitted[sizes.index(size)] for size in draw.sizes]

    def _fitted(self, rows: Rows, sizes: Sequence[int]) -> list[Model | None]:
        try:
            return [models[0] for models in self.learner.fit(rows, [self.params], sizes)]
        except InputError:
            return [self._fitted(rows[:size], [size])[0] for size in sizes] if len(sizes) > 1 else [None]

    def held_out(self, draws: Sequence[Draw], models: Sequence[Model | None]) -> OutOfFold:
        """Without the folds that have no model, or whose model refuses them."""

        def predict(pair: tuple[Draw, Model | None]) -> tuple[Array, Array] | None:
            index, model = pair[0].held_out, pair[1]
            with suppress(InputError):
                return (index, model.predict(self.train[index])) if model and len(index) else None
            return None

        folds = [fold for fold in side_by_side(predict, list(zip(draws, models, strict=True))) if fold]
        if not folds:
            classes = len(self.train.layout.classes)
            return OutOfFold(np.arange(0), np.empty((0, classes) if classes else 0))
        folds.sort(key=lambda fold: fold[0][0])
        return OutOfFold(*map(np.concatenate, zip(*folds, strict=True)))

    def out_of_fold(self, folds: int = 2) -> OutOfFold:
        drawn, further = self.draws(Plan(points=2, repeats=folds))
        draws = further if self.by_time else drawn
        return self.held_out(draws, [models[-1] for models in side_by_side(self.fit, draws)])
