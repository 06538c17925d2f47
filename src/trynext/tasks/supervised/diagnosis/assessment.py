"""Gathering the evidence for a verdict: the curve, the remedies, and predictions for unseen rows."""

from dataclasses import dataclass

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.outcomes import Estimate
from trynext.contracts.rows import Rows
from trynext.diagnostics import forecast
from trynext.diagnostics.forecast import Outlook
from trynext.diagnostics.gains import joint_gains
from trynext.diagnostics.refits import SCORED_TRAINING_ROWS, OutOfFold
from trynext.diagnostics.verdict import NOTHING, Evidence, Judgement, Rival, judge
from trynext.numerics import scores
from trynext.numerics.intervals import interval
from trynext.numerics.metrics import METRICS
from trynext.tasks.supervised.curves import Curves, refits_of
from trynext.tasks.supervised.diagnosis.case import Case
from trynext.tasks.supervised.diagnosis.remedies import Trials, try_remedies

FEWEST_CV_UNITS = 12
FEWEST_CV_ROWS_OF_A_CLASS = 3
# The winner is the luckiest of many candidates, so its lead over chance is held to this many tries.
CANDIDATES = 10


@dataclass(frozen=True)
class Unseen:
    """Training and CV rows without their features, and predictions by models that never saw them."""

    rows: Rows
    predictions: Array

    @classmethod
    def of(cls, case: Case, out_of_fold: OutOfFold) -> "Unseen":
        train, cv = case.train, case.cv
        y, row, unit = (
            np.concatenate([getattr(train, name)[out_of_fold.index], getattr(cv, name)])
            for name in ("y", "row", "unit")
        )
        rows = Rows(train.layout, np.empty((len(y), 0)), np.empty((len(y), 0), np.int32), None, y, row, unit)
        return cls(rows, np.concatenate([out_of_fold.predictions, case.chosen.cv_predictions]))

    def ranking(self) -> Estimate:
        """ROC AUC; for numbers, of telling the upper half of the targets from the lower."""
        y = self.rows.y
        if self.rows.layout.classes:
            score = METRICS["roc_auc"](y, self.predictions)
        else:
            upper = y > np.median(y) if y.max() > np.median(y) else y == y.max()
            score = (
                scores.mean(np.full(len(y), 0.5)) if upper.all() else scores.roc_auc(upper, self.predictions)
            )
        return interval(score, self.rows.unit, CANDIDATES)


@dataclass(frozen=True)
class Assessment:
    case: Case
    curves: Curves
    trials: Trials  # `evidence.rivals` has one entry for each that was tried
    outlook: Outlook | None
    unseen: Unseen  # by the best model known
    evidence: Evidence
    judgement: Judgement


def _enough_rows(cv: Rows) -> bool:
    if len(np.unique(cv.unit)) < min(FEWEST_CV_UNITS, 5 if len(cv) >= 100 else FEWEST_CV_UNITS):
        return False
    return not cv.layout.classes or np.count_nonzero(np.bincount(cv.y) >= FEWEST_CV_ROWS_OF_A_CLASS) >= 2


def _gap(case: Case, curves: Curves) -> Estimate:
    """How much better the model scores on a row for having seen it: the same rows, in and out of fold.

    That is far surer than the difference between train and CV, which are different rows.
    """
    curve, folds = curves.curve, curves.out_of_fold
    if not len(folds.index):
        gap = float(curve.cv[-1] - curve.train[-1])
        return Estimate(gap, gap - float(curve.cv_margin[-1]), gap + float(curve.cv_margin[-1]))
    step = len(folds.index) // (2 * SCORED_TRAINING_ROWS) + 1
    rows, threshold = case.train[folds.index[::step]], case.selection.threshold
    seen, unseen = (
        case.metric(rows.y, each, threshold)
        for each in (curves.model.predict(rows), folds.predictions[::step])
    )
    gap = case.metric.gain(seen, unseen, rows.unit)
    if gap.value <= 0 or len(curve.sizes) < 2:
        return gap
    # The folds' models had fewer rows. Take off what the curve says that cost them, down to CV less train.
    step_gain, plain_gap = curve.fall_from(len(curve.sizes) - 2).value, curve.cv[-1] - curve.train[-1]
    share = float(np.clip(max(gap.value - step_gain, plain_gap) / gap.value, 0, 1))
    return Estimate(share * gap.value, share * gap.low, share * gap.high)


def _best_known(case: Case, trials: Trials, rivals: tuple[Rival, ...]) -> Case:
    clear = [
        (rival.gain.value, each.case)
        for rival, each in zip(rivals, trials.tried, strict=True)
        if rival.gain.low > 0
    ]
    return max(((gain, ran) for gain, ran in clear if ran), key=lambda pair: pair[0], default=(0.0, case))[1]


def assess(case: Case, curves: Curves) -> Assessment:
    metric, unit, curve, goal = case.metric, case.cv.unit, curves.curve, case.settings.diagnose.goal
    trials, own = try_remedies(case), case.score(case.chosen)
    gains = joint_gains(metric, [case.score(each.finalist) for each in trials.tried], own, unit)
    rivals = tuple(map(Rival, gains, (metric.loss(each.finalist.candidate.train) for each in trials.tried)))
    best = _best_known(case, trials, rivals)
    folds = (
        curves.out_of_fold
        if best is case
        else refits_of(best.settings, best.train, best.cv, best.selection).out_of_fold()
    )
    unseen, outlook, cv = Unseen.of(best, folds), forecast.outlook_of(curve), interval(own, unit)
    falls = (
        [curve.fall_from(curve.nearest(share)) for share in (1 / 2, 1 / 4)] if len(curve.sizes) > 2 else []
    )
    fall = max(falls, key=lambda each: each.low, default=None)
    # Without a forecast, the next quadrupling is taken to gain what the last doubling did.
    more_rows = outlook.expected_gain(4) if outlook else falls[0] if falls else NOTHING
    evidence = Evidence(
        enough_rows=_enough_rows(case.cv) and bool(np.isfinite(own.value)),
        baseline=metric.loss(case.selection.baseline.candidate.cv),
        train=metric.loss(case.chosen.candidate.train),
        cv=Estimate(metric.loss(cv.value), *sorted([metric.loss(cv.low), metric.loss(cv.high)])),
        gap=_gap(case, curves),
        ranking=unseen.ranking(),
        lead=metric.gain(case.score(best.chosen), case.score(case.selection.baseline), unit, CANDIDATES),
        beats_baseline=metric.gain(own, case.score(case.selection.baseline), unit).low > 0,
        rivals=rivals,
        fall=fall,
        more_rows=more_rows,
        most_rows=outlook.gain(forecast.FARTHEST).value if outlook else 2 * more_rows.value,
        goal=None if goal is None else metric.loss(goal),
        tolerance=case.settings.diagnose.tolerance,
    )
    return Assessment(case, curves, trials, outlook, unseen, evidence, judge(evidence))
