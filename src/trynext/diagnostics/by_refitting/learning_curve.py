"""A candidate's learning curve, from refits on nested subsets of folds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from trynext.arrays import Array
from trynext.data.dataset import Dataset, RowSet
from trynext.diagnostics.by_refitting.curve import Curve, CurvePoint, summarise
from trynext.diagnostics.by_refitting.refitter import CurvePlan, Draw, Refitter
from trynext.diagnostics.by_refitting.variance_reduction import pooled_with_folds
from trynext.errors import InputError
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.intervals import interval
from trynext.evaluation.metric import Metric
from trynext.evaluation.scores import Estimate
from trynext.evaluation.splitters import Fold, OutOfFold
from trynext.models.learner import Model, predict_all
from trynext.numerics.threads import thread_map
from trynext.settings.thresholds.verdict import CurveLimits


@dataclass(frozen=True)
class LearningCurves:
    curves: list[Curve]  # one for each metric
    out_of_fold: OutOfFold
    at_half: Array | None  # the CV predictions of a fit on about half of the rows, unless none could be made


@dataclass(frozen=True)
class _Fit:
    """One model's predictions: for some of the rows that it saw, for CV rows, and for its fold if wanted."""

    model: Model
    seen: Evaluation
    cv: Array
    held_out: Array | None = None


def _evenly(rows: RowSet, most: int) -> RowSet:
    return rows[:: math.ceil(len(rows) / most)]


def _fit_sizes(refitter: Refitter, fold: Fold, sizes: list[int], cv: RowSet, folded: int) -> dict[int, _Fit]:
    """The last `folded` sizes also predict the fold. Sizes that the learner refuses are left out."""
    train = refitter.train[fold.train[: sizes[-1]]]
    try:
        models = [each[0] for each in refitter.learner.fit(train, [refitter.params], sizes)]
        on_fold = (
            list(predict_all(models[-folded:], refitter.train[fold.held_out])) if len(fold.held_out) else []
        )
        held_out: list[Array | None] = [*[None] * (len(sizes) - len(on_fold)), *on_fold]
        fits = {}
        for size, model, on_cv, unseen in zip(sizes, models, predict_all(models, cv), held_out, strict=True):
            seen = _evenly(train[:size], CurveLimits.SCORED_TRAINING_ROWS)
            fits[size] = _Fit(
                model,
                Evaluation(seen, model.predict(seen), refitter.metric, refitter.threshold),
                on_cv,
                unseen,
            )
        return fits
    except InputError:
        alone = [_fit_sizes(refitter, fold, [size], cv, 1) for size in sizes] if len(sizes) > 1 else []
        return {size: fit for fits in alone for size, fit in fits.items()}


def _out_of_fold(data: Dataset, draws: Sequence[Draw], fits: Sequence[_Fit | None]) -> OutOfFold:
    pairs = zip(draws, fits, strict=False)
    return OutOfFold.of(
        data, ((draw.fold, fit.held_out) for draw, fit in pairs if fit and fit.held_out is not None)
    )


def _gap(curve: Curve, unseen: Evaluation, whole: Model) -> Estimate:
    """How much better the model scores on a row for having seen it: the same rows, in and out of fold.

    That is far surer than the difference between train and CV, which are different rows.
    """
    plain_gap, margin = float(curve.cv[-1] - curve.train[-1]), float(curve.cv_margin[-1])
    if not len(unseen) or len(curve.sizes) < 2:
        return Estimate(plain_gap, plain_gap - margin, plain_gap + margin)
    unseen = unseen[:: len(unseen) // (2 * CurveLimits.SCORED_TRAINING_ROWS) + 1]
    gap = replace(unseen, predictions=whole.predict(unseen.rows)).gain_over(unseen)
    if not gap.value > 0:
        return gap
    # The folds' models had fewer rows. Take off what the curve says that cost them, down to CV less train.
    share = float(np.clip(max(gap.value - curve.fall_from(-2).value, plain_gap) / gap.value, 0, 1))
    return Estimate(share * gap.value, share * gap.low, share * gap.high)


def learning_curves(
    refitter: Refitter, plan: CurvePlan, whole: Model, metrics: Sequence[Metric]
) -> LearningCurves:
    """`whole` is the candidate fitted on all training rows. The first of `metrics` is the refitter's."""
    train, cv, threshold = refitter.train, refitter.cv[:: plan.stride], refitter.threshold
    drawn, further = refitter.draws(plan)
    pools = plan.out_of_fold and len(refitter.cv) < CurveLimits.FEW_CV_ROWS and train.data.time is None

    def fit(draw: Draw) -> list[_Fit | None]:
        sizes = sorted(set(draw.sizes))
        fits = _fit_sizes(refitter, draw.fold, sizes, cv, len(sizes) if pools else 1)
        return [fits.get(size) for size in draw.sizes]

    fitted = thread_map(fit, [*drawn, *further])
    out_of_fold = _out_of_fold(train.data, [*drawn, *further], [fits[-1] for fits in fitted])
    sizes = np.mean([draw.sizes for draw in drawn], axis=0).round() if drawn else np.arange(0)
    # Large groups can make two sizes one.
    by_size = {int(size): [fits[i] for fits in fitted[: len(drawn)]] for i, size in enumerate(sizes)}
    points = {size: list(filter(None, fits)) for size, fits in by_size.items() if all(fits)}
    folds = (
        [_out_of_fold(train.data, drawn, fits) for fits in points.values()]
        if pools and len(points) > 1
        else []
    )
    seen, on_all_cv = _evenly(train, CurveLimits.SCORED_AT_LAST), whole.predict(refitter.cv)
    points[len(train)] = [
        _Fit(
            whole,
            Evaluation(seen, whole.predict(seen), refitter.metric, threshold),
            on_all_cv[:: plan.stride],
        )
    ]

    def curve_in(metric: Metric) -> Curve:
        scored = [
            CurvePoint(
                size,
                [interval(each.seen.score(metric), each.seen.group) for each in fits],
                [Evaluation(cv, each.cv, metric, threshold).score() for each in fits],
            )
            for size, fits in points.items()
        ]
        group = cv.data.group
        if folds:
            on_folds = [fold.evaluation(train.data, metric, threshold).score() for fold in folds]
            scored, group = (
                pooled_with_folds(scored, on_folds, metric),
                np.append(group, train.data.group[folds[0].index]),
            )
        curve = summarise(scored, group, metric.higher_is_better)
        # Some CV rows may give the differences between points, but all of them give the level.
        shift = (
            metric.loss(Evaluation(refitter.cv, on_all_cv, metric, threshold).score().value) - curve.cv[-1]
        )
        return replace(curve, cv=curve.cv + shift, groups=cv.data.group_count)

    first, *others = map(curve_in, metrics)
    gap = _gap(first, out_of_fold.evaluation(train, refitter.metric, threshold), whole)
    half = points[int(first.sizes[first.nearest(0.5)])][0]
    at_half = (
        None if half.model is whole else half.cv if plan.stride == 1 else half.model.predict(refitter.cv)
    )
    return LearningCurves([replace(first, gap=gap), *others], out_of_fold, at_half)
