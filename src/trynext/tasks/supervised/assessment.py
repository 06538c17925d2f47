"""Gathering what a verdict rests on: the curve, the remedies, and predictions for unseen rows."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from trynext.data.dataset import Dataset
from trynext.diagnostics.by_refitting.forecast import Extrapolation, extrapolate
from trynext.diagnostics.by_refitting.remedies import RemedyResult
from trynext.diagnostics.verdict import NOTHING, FitSummary, Verdict, reach_verdict
from trynext.errors import InputError
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.intervals import interval
from trynext.evaluation.scores import Estimate
from trynext.evaluation.summary import ranking_ability
from trynext.models.learner import Remedy
from trynext.settings.thresholds.verdict import ForecastLimits, VerdictLimits
from trynext.tasks.supervised.experiment import Experiment
from trynext.tasks.supervised.outcomes import SupervisedCurves
from trynext.tasks.supervised.remedies import try_remedies, without_needless


@dataclass(frozen=True)
class Assessment:
    experiment: Experiment
    curves: SupervisedCurves
    skipped: list[Remedy]  # for want of budget
    extrapolation: Extrapolation | None
    unseen: Evaluation  # training rows out of fold, then CV rows, by the best model known
    fit: FitSummary
    verdict: Verdict

    @property
    def has_errors_to_study(self) -> bool:
        """False where the model's errors are all noise or all rounding, or too few to go by."""
        blind = self.verdict.name == "no_signal" or self.verdict.doubt in ("few_rows", "signal")
        return not (blind or self.fit.is_exact)

    @property
    def advised(self) -> list[RemedyResult]:
        """The remedies that help, best first."""
        helpful = [each for each in self.fit.remedies if each.advised and self.fit.helps(each.gain)]
        return sorted(helpful, key=lambda each: -each.gain.value)

    @property
    def forecast_is_sure(self) -> bool:
        return self.extrapolation is not None and self.extrapolation.gain(4).low > 0

    @property
    def wants_rows(self) -> bool:
        """Whether more rows are advised: as the cure of a fault, or for a large cut in a small error."""
        notable = self.extrapolation is not None and self.fit.is_notable(self.extrapolation.gain(4))
        return self.verdict.faults.rows_would_help or notable


def _enough_rows(cv: Dataset) -> bool:
    large = len(cv) >= VerdictLimits.ROWS_OF_LARGE_GROUPS
    if cv.group_count < (VerdictLimits.FEWEST_LARGE_GROUPS if large else VerdictLimits.FEWEST_CV_GROUPS):
        return False
    return not cv.classes or int((np.bincount(cv.y) >= VerdictLimits.FEWEST_CV_ROWS_OF_A_CLASS).sum()) >= 2


def assess(experiment: Experiment, curves: SupervisedCurves) -> Assessment:
    metric, scorer, curve, options = (
        experiment.metric,
        experiment.scorer,
        curves.curve,
        experiment.settings.diagnose,
    )
    trials, baseline = try_remedies(experiment), experiment.selection.baseline
    best, folds = (
        trials.best,
        curves.out_of_fold.evaluation(experiment.train.data, metric, experiment.chosen.threshold),
    )
    if best is not experiment:
        with suppress(InputError):  # a learner may refuse as few rows as a fold has
            folds = best.refitter().out_of_fold()
    unseen, own = folds.joined(best.evaluation), experiment.evaluation.score()
    # The curve may be a proxy's, so its forecast is moved to the chosen model's loss.
    found, loss = extrapolate(curve), metric.loss(experiment.chosen.candidate.cv)
    extrapolation = found.at_loss(loss) if found and loss > 0 else None
    falls = (
        [curve.fall_from(curve.nearest(share)) for share in (1 / 2, 1 / 4)] if len(curve.sizes) > 2 else []
    )
    # Without a forecast, the next quadrupling is taken to gain what the last doubling did.
    more_rows = extrapolation.expected_gain(4) if extrapolation else falls[0] if falls else NOTHING
    cv = interval(own, experiment.cv.group)
    fit = FitSummary(
        enough_rows=_enough_rows(experiment.cv.data) and bool(np.isfinite(own.value)),
        baseline=experiment.baseline_loss,
        train=metric.loss(experiment.chosen.candidate.train),
        cv=Estimate(metric.loss(cv.value), *sorted([metric.loss(cv.low), metric.loss(cv.high)])),
        gap=curve.gap or NOTHING,
        ranking=ranking_ability(unseen, VerdictLimits.CANDIDATES),
        lead=scorer.lead(best.chosen, baseline, VerdictLimits.CANDIDATES),
        beats_baseline=scorer.lead(experiment.chosen, baseline).low > 0,
        remedies=tuple(trials.results),
        fall=max(falls, key=lambda each: each.low, default=None),
        more_rows=more_rows,
        most_rows=extrapolation.gain(ForecastLimits.FARTHEST).value if extrapolation else 2 * more_rows.value,
        goal=None if options.goal is None else metric.loss(options.goal),
        tolerance=options.tolerance,
        by_time=experiment.train.data.time is not None,
    )
    fit = replace(fit, remedies=tuple(without_needless(experiment.settings, fit)))
    assessment = Assessment(
        experiment, curves, trials.skipped, extrapolation, unseen, fit, reach_verdict(fit)
    )
    return assessment if assessment.has_errors_to_study else replace(assessment, extrapolation=None)
