"""A candidate's learning curve, from refits on nested subsets of folds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from trynext.arrays import Array
from trynext.data.dataset import RowSet
from trynext.diagnostics.by_refitting.curve import Curve, CurvePoint, summarise
from trynext.diagnostics.by_refitting.refitter import CurvePlan, Draw, Refitter
from trynext.errors import InputError
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.intervals import interval
from trynext.evaluation.metric import Metric
from trynext.evaluation.scores import Estimate
from trynext.evaluation.splitters import OutOfFold
from trynext.models.learner import Model, predict_all
from trynext.numerics.threads import thread_map
from trynext.settings.thresholds.verdict import CurveLimits


@dataclass(frozen=True)
class LearningCurves:
    curves: list[Curve]  # one for each metric
    out_of_fold: OutOfFold  # of the first fold's training rows, if the plan asks for it
    at_half: Array | None  # as `at_full`, by fits on about half of the rows, unless none could be made
    at_full: Array  # the last point's predictions for the CV rows of the plan's folds


@dataclass(frozen=True)
class _Fit:
    """One model's predictions: for some of the rows that it saw, for CV rows, and for rows left out."""

    model: Model
    seen: Evaluation
    cv: Array
    held_out: Array | None = None


def _evenly(rows: RowSet, most: int) -> RowSet:
    return rows[:: math.ceil(len(rows) / most)]


def _on_seen(refitter: Refitter, model: Model, train: RowSet, most: int) -> Evaluation:
    seen = _evenly(train, most)
    return Evaluation(seen, model.predict(seen), refitter.metric, refitter.threshold)


def _fit_sizes(refitter: Refitter, train: RowSet, cv: RowSet, sizes: list[int]) -> dict[int, _Fit]:
    """Sizes that the learner refuses are left out."""
    try:
        models = [each[0] for each in refitter.learner.fit(train[: sizes[-1]], [refitter.params], sizes)]
        return {
            size: _Fit(
                model, _on_seen(refitter, model, train[:size], CurveLimits.SCORED_TRAINING_ROWS), on_cv
            )
            for size, model, on_cv in zip(sizes, models, predict_all(models, cv), strict=True)
        }
    except InputError:
        alone = [_fit_sizes(refitter, train, cv, [size]) for size in sizes] if len(sizes) > 1 else []
        return {size: fit for fits in alone for size, fit in fits.items()}


def _fit_draw(refitter: Refitter, part: int, draw: Draw, stride: int) -> list[_Fit | None]:
    """A fit for each of its sizes. The last also predicts the rows that the draw holds out."""
    train, cv = refitter.parts[part]
    fits = _fit_sizes(refitter, train[draw.fold.train], cv[::stride], sorted(set(draw.sizes)))
    if len(draw.fold.held_out) and (last := fits.get(draw.sizes[-1])):
        fits[draw.sizes[-1]] = replace(last, held_out=last.model.predict(train[draw.fold.held_out]))
    return [fits.get(size) for size in draw.sizes]


def _seen_less_unseen(unseen: Evaluation, whole: Model) -> Estimate:
    """How much better the model scores on a row for having seen it: the same rows, in and out of fold.

    That is far surer than the difference between train and CV, which are different rows.
    """
    unseen = unseen[:: len(unseen) // (2 * CurveLimits.SCORED_TRAINING_ROWS) + 1]
    return replace(unseen, predictions=whole.predict(unseen.rows)).gain_over(unseen)


def _gap_within(curve: Curve, unseen: Evaluation, whole: Model) -> Estimate:
    """The gap where there is one CV part, from folds within its training rows."""
    plain_gap, margin = float(curve.cv[-1] - curve.train[-1]), float(curve.cv_margin[-1])
    if not len(unseen) or len(curve.sizes) < 2:
        return Estimate(plain_gap, plain_gap - margin, plain_gap + margin)
    gap = _seen_less_unseen(unseen, whole)
    if not gap.value > 0:
        return gap
    # The folds' models had fewer rows. Take off what the curve says that cost them, down to CV less train.
    share = float(np.clip(max(gap.value - curve.fall_from(-2).value, plain_gap) / gap.value, 0, 1))
    return Estimate(share * gap.value, share * gap.low, share * gap.high)


def _joined(parts: Sequence[RowSet]) -> RowSet:
    return parts[0] if len(parts) == 1 else parts[0].data.joined(*(each.data for each in parts[1:]))


def _at_full(refitter: Refitter, plan: CurvePlan, whole: Model, known: Array | None) -> list[Array]:
    """The last point's predictions for each fold's CV rows: all that are known, or else the plan's."""
    if known is not None:
        return np.split(known, np.cumsum([len(cv) for _, cv in refitter.parts])[:-1])

    def predict(part: tuple[RowSet, RowSet]) -> Array:
        return refitter.learner.fit_one(part[0], refitter.params).predict(part[1])

    return [whole.predict(refitter.cv), *thread_map(predict, refitter.further[: plan.folds - 1])]


def _points(refitter: Refitter, plan: CurvePlan) -> tuple[dict[int, list[list[_Fit]]], OutOfFold]:
    """By size, for each repeat, a fit in each fold. Also what the draws predict of the rows they hold out."""
    drawn, further = refitter.draws(plan)
    by_fold = [drawn, *(refitter.draws(plan, part)[0] for part in range(1, plan.folds))]
    repeats = list(zip(*by_fold, strict=False))  # a fold of few groups has fewer draws
    jobs = [*(job for repeat in repeats for job in enumerate(repeat)), *((0, draw) for draw in further)]
    fitted = thread_map(lambda job: _fit_draw(refitter, *job, plan.stride), jobs)
    lasts = ((draw.fold, fits[-1]) for (_, draw), fits in zip(jobs, fitted, strict=True))
    held_out = [(fold, fit.held_out) for fold, fit in lasts if fit and fit.held_out is not None]

    points, count = {}, len(repeats) * plan.folds
    sizes = np.mean([draw.sizes for _, draw in jobs[:count]], axis=0).round() if count else ()
    for i, size in enumerate(sizes):  # large groups can make two sizes one
        found = list(filter(None, (fits[i] for fits in fitted[:count])))
        if len(found) == count and size < len(refitter.train):
            points[int(size)] = [found[start : start + plan.folds] for start in range(0, count, plan.folds)]
    return points, OutOfFold.of(refitter.train.data, held_out)


def learning_curves(
    refitter: Refitter, plan: CurvePlan, whole: Model, metrics: Sequence[Metric], known: Array | None = None
) -> LearningCurves:
    """`whole` is the candidate fitted on the first fold. The first of `metrics` is the refitter's.

    `known` are its predictions for every fold's CV rows, if the search has made them.
    """
    train, threshold, stride = refitter.train, refitter.threshold, plan.stride
    points, out_of_fold = _points(refitter, plan)
    full, cvs = _at_full(refitter, plan, whole, known), [cv for _, cv in refitter.parts]
    if train.data.time is not None:  # the older folds' scores are those of smaller training sets
        full = full[:1]
    unseen = Evaluation(_joined(cvs[: len(full)]), np.concatenate(full), refitter.metric, threshold)
    seen = _on_seen(refitter, whole, train, CurveLimits.SCORED_AT_LAST)
    points[len(train)] = [[_Fit(whole, seen, each[::stride]) for each in full[: plan.folds]]]
    cv = _joined([each[::stride] for each in cvs[: plan.folds]])

    def curve_in(metric: Metric) -> Curve:
        scored = [
            CurvePoint(
                size,
                [interval(fit.seen.score(metric), fit.seen.group) for fits in repeats for fit in fits],
                [
                    Evaluation(cv, np.concatenate([fit.cv for fit in fits]), metric, threshold).score()
                    for fits in repeats
                ],
            )
            for size, repeats in points.items()
        ]
        curve = summarise(scored, cv.data.group, metric.higher_is_better)
        # Some CV rows may give the differences between points, but all of them give the level.
        return replace(curve, cv=curve.cv + metric.loss(unseen.score(metric).value) - curve.cv[-1])

    first, *others = map(curve_in, metrics)
    if len(full) > 1:
        gap = _seen_less_unseen(unseen[len(refitter.cv) :], whole)
    else:
        gap = _gap_within(first, out_of_fold.evaluation(train, refitter.metric, threshold), whole)
    half, at_half = points[int(first.sizes[first.nearest(0.5)])][0], None
    if half[0].model is not whole:
        pairs = zip(half, cvs, strict=False)
        at_half = np.concatenate([fit.cv if stride == 1 else fit.model.predict(rows) for fit, rows in pairs])
    curves = [replace(first, gap=gap), *others]
    return LearningCurves(curves, out_of_fold, at_half, np.concatenate(full[: plan.folds]))
