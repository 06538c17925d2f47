"""Fitting one candidate again on subsets of its training rows, within a budget."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from trynext.data.dataset import Dataset, RowSet
from trynext.diagnostics.by_refitting.curve import curve_sizes
from trynext.evaluation.evaluation import Evaluation, Predict
from trynext.evaluation.metric import Metric
from trynext.evaluation.splitters import Fold, OutOfFold, cross_validate, splitter_for
from trynext.models.learner import Learner, Params
from trynext.settings.thresholds import ROUNDING
from trynext.settings.thresholds.selection import Budgets
from trynext.settings.thresholds.verdict import CurveLimits

# (points, repeats), most thorough first.
PLANS = ((8, 5), (8, 3), (6, 3), (6, 2), (5, 2), (5, 1))
# The same where each repeat is drawn in several folds.
FOLD_PLANS = ((8, 2), (6, 2), (6, 1), (5, 1))


@dataclass(frozen=True)
class CurvePlan:
    points: int
    repeats: int
    stride: int = 1  # the smaller sizes are scored on one CV row in this many
    out_of_fold: bool = True  # whether the training rows that the draws leave out are predicted
    folds: int = 1  # how many of `Refitter.parts` the curve is measured on


@dataclass(frozen=True)
class Draw:
    """A fold, and the ascending prefixes of its training rows that are fitted. They cut no group."""

    fold: Fold
    sizes: tuple[int, ...]


def _draw(data: Dataset, fold: Fold, sizes: Sequence[int]) -> Draw:
    ends = np.append(np.flatnonzero(np.diff(data.group[fold.train])) + 1, len(fold.train))
    return Draw(fold, tuple(ends[np.searchsorted(ends, np.minimum(sizes, len(fold.train)))].tolist()))


def draws_of(data: Dataset, sizes: Sequence[int], repeats: int) -> tuple[list[Draw], list[Draw]]:
    """Draws for the curve's points at `sizes`, and the further draws that out-of-fold predictions need."""
    folds = splitter_for(data, repeats).folds(data)
    if not folds or not sizes:
        return [], []
    if data.time is not None:  # the curve keeps the newest rows, which leaves none to predict
        newest = Fold(np.arange(folds[-1].train[0]), np.arange(0))
        return [_draw(data, newest, sizes)], [Draw(fold, (len(fold.train),)) for fold in folds]
    return [_draw(data, fold, sizes) for fold in folds[:repeats]], [
        _draw(data, fold, sizes[-1:]) for fold in folds[repeats:]
    ]


@dataclass(frozen=True)
class Refitter:
    learner: Learner
    params: Params
    train: RowSet
    cv: RowSet
    metric: Metric
    cost: Callable[[int], float] = lambda rows: (
        0.0
    )  # of a fit on so many rows, in the units of `Learner.estimated_cost`
    threshold: float = 0.5
    further: tuple[tuple[RowSet, RowSet], ...] = ()  # the training and CV rows of the folds after the first

    @property
    def parts(self) -> list[tuple[RowSet, RowSet]]:
        return [(self.train, self.cv), *self.further]

    @property
    def cost_per_prediction(self) -> float:
        return Budgets.PREDICTING * self.cost(len(self.train)) / len(self.train)

    def draws(self, plan: CurvePlan, part: int = 0) -> tuple[list[Draw], list[Draw]]:
        """As `draws_of`, from the training rows of one of `parts`."""
        data = self.train.data
        smallest = max(CurveLimits.FEWEST_ROWS, 2 * len(data.classes))
        if len(data.classes) == 2:  # a subset needs a few rows of the rarer class
            smallest = math.ceil(
                CurveLimits.FEWEST_RARE_ROWS / max(min(data.y.mean(), 1 - data.y.mean()), ROUNDING)
            )
            smallest = min(smallest, len(data) // 8)
        # The last point but one must leave out a whole fold.
        sizes = curve_sizes(len(data), plan.points, max(smallest, 2), 2 / 3 if plan.repeats > 2 else 1 / 2)
        drawn, further = draws_of(self.parts[part][0].data, sizes[:-1], plan.repeats)
        if plan.out_of_fold:
            return drawn, further
        return [Draw(Fold(draw.fold.train, np.arange(0)), draw.sizes) for draw in drawn], []

    def cost_of(self, plan: CurvePlan) -> float:
        sizes = [size for draws in self.draws(plan) for draw in draws for size in draw.sizes]
        scored = sum(
            min(size, CurveLimits.SCORED_TRAINING_ROWS) + len(self.cv) / plan.stride for size in sizes
        )
        each = (
            sum(map(self.cost, sizes))
            + (scored + plan.out_of_fold * len(self.train)) * self.cost_per_prediction
        )
        return plan.folds * each + (plan.folds - 1) * self.cost(len(self.train))

    def plan(self, budget: float, points: int | None = None, repeats: int | None = None) -> CurvePlan:
        """The most thorough plan within the budget, or else the cheapest. Given values are kept."""
        strides = sorted({1, max(len(self.cv) // CurveLimits.FEWEST_SCORED_CV_ROWS, 1)})
        # Folds that roll forward have ever fewer rows, so under time the curve keeps to the first.
        most = len(self.parts) if self.train.data.time is None else 1
        if most == 1:
            shapes = [(p, r, 1) for p, r in PLANS]
        else:
            shapes = [*((p, r, most) for p, r in FOLD_PLANS), (*FOLD_PLANS[-1], 2)]
        plans = [
            CurvePlan(points or p, repeats or r, stride, folds == 1, folds)
            for p, r, folds in shapes
            for stride in strides
        ]
        return next((plan for plan in plans if self.cost_of(plan) <= budget), plans[-1])

    def out_of_fold(self, folds: int = 2) -> Evaluation:
        """Of the training rows; of none, where the further folds hold those out already."""

        def fit(rows: Dataset) -> Predict:
            return self.learner.fit_one(rows, self.params).predict

        data = self.train.data
        if self.further:
            return OutOfFold.of(data, ()).evaluation(data, self.metric, self.threshold)
        return cross_validate(fit, data, splitter_for(data, folds), self.metric, self.threshold)
