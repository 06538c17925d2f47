"""Gathering the evidence for a verdict: the curve, the remedies, and predictions for unseen rows."""

from dataclasses import dataclass, replace

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.outcomes import Estimate
from trynext.contracts.rows import Rows
from trynext.diagnostics import forecast
from trynext.diagnostics.forecast import Outlook
from trynext.diagnostics.refits import OutOfFold
from trynext.diagnostics.verdict import NOTHING, Evidence, Judgement, Rival, judge
from trynext.numerics import scores
from trynext.numerics.intervals import interval
from trynext.numerics.metrics import METRICS
from trynext.tasks.supervised.curves import Curves, outlook_for, refits_of
from trynext.tasks.supervised.diagnosis.case import Case
from trynext.tasks.supervised.diagnosis.remedies import Trials, Tried, try_remedies
from trynext.tasks.supervised.diagnosis.rivals import marked, rivals_of

FEWEST_CV_UNITS = 12
FEWEST_LARGE_UNITS, ROWS_OF_LARGE_UNITS = 5, 100  # fewer will do where they hold this many rows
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

    @property
    def has_errors_to_study(self) -> bool:
        """False where the model's errors are all noise or all rounding, or too few to go by."""
        blind = self.judgement.verdict == "no_signal" or self.judgement.doubt in ("few_rows", "signal")
        return not (blind or self.evidence.is_exact)

    @property
    def advised(self) -> list[tuple[Tried, Estimate]]:
        """The remedies that help, best first."""
        pairs = zip(self.trials.tried, self.evidence.rivals, strict=True)
        helpful = [(t, rival.gain) for t, rival in pairs if rival.advised and self.evidence.helps(rival.gain)]
        return sorted(helpful, key=lambda pair: -pair[1].value)

    @property
    def forecast_is_sure(self) -> bool:
        return self.outlook is not None and self.outlook.gain(4).low > 0

    @property
    def wants_rows(self) -> bool:
        """Whether more rows are advised: as the cure of a fault, or for a large cut in a small error."""
        notable = self.outlook is not None and self.evidence.is_notable(self.outlook.gain(4))
        return self.judgement.rows_would_help or notable


def _enough_rows(cv: Rows) -> bool:
    if len(np.unique(cv.unit)) < (FEWEST_LARGE_UNITS if len(cv) >= ROWS_OF_LARGE_UNITS else FEWEST_CV_UNITS):
        return False
    return not cv.layout.classes or int((np.bincount(cv.y) >= FEWEST_CV_ROWS_OF_A_CLASS).sum()) >= 2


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
    rivals = rivals_of(case, trials.tried)
    best = _best_known(case, trials, rivals)
    folds = (
        curves.out_of_fold
        if best is case
        else refits_of(best.settings, best.train, best.cv, best.selection).out_of_fold()
    )
    unseen, outlook, cv = Unseen.of(best, folds), outlook_for(curves, case.selection), interval(own, unit)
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
        gap=curve.gap or NOTHING,
        ranking=unseen.ranking(),
        lead=metric.gain(case.score(best.chosen), case.score(case.selection.baseline), unit, CANDIDATES),
        beats_baseline=metric.gain(own, case.score(case.selection.baseline), unit).low > 0,
        rivals=rivals,
        fall=fall,
        more_rows=more_rows,
        most_rows=outlook.gain(forecast.FARTHEST).value if outlook else 2 * more_rows.value,
        goal=None if goal is None else metric.loss(goal),
        tolerance=case.settings.diagnose.tolerance,
        by_time=case.settings.split.time is not None,
    )
    evidence = replace(evidence, rivals=tuple(marked(case, trials.tried, evidence)))
    assessment = Assessment(case, curves, trials, outlook, unseen, evidence, judge(evidence))
    return assessment if assessment.has_errors_to_study else replace(assessment, outlook=None)
