"""Gathering what a verdict rests on: the curve, the remedies, and predictions for unseen rows."""

from contextlib import suppress
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from trynext.diagnostics.by_refitting.curve import Curve
from trynext.diagnostics.by_refitting.forecast import Extrapolation, extrapolate, gain_with_new_choice
from trynext.diagnostics.by_refitting.remedies import RemedyResult
from trynext.diagnostics.from_predictions.time_baselines import TimeBaselines, time_baselines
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
from trynext.tasks.supervised.remedies import entity_remedies, try_remedies, without_needless


@dataclass(frozen=True)
class Assessment:
    experiment: Experiment
    curves: SupervisedCurves
    skipped: list[Remedy]  # for want of budget
    forecast: Extrapolation | None
    unseen: Evaluation  # train and CV rows, out of fold, by the best model known
    fit: FitSummary
    naive: TimeBaselines | None = None  # under split.time
    feature: Remedy | None = None  # the best step that adds features, if one is proven
    feature_gain: Estimate = NOTHING
    further_gains: tuple[Estimate, ...] = ()  # of steps that show no fault, such as more effort
    refit_gain: Estimate = NOTHING  # forecast, of refitting on all rows

    def with_features(self, step: Remedy, gain: Estimate) -> Self:
        """With the gain of new features, which shows that the model misses patterns."""
        missed = max(self.fit.missed, gain, key=lambda each: (self.fit.matters(each), each.value))
        return replace(self, fit=replace(self.fit, missed=missed), feature=step, feature_gain=gain)

    @cached_property
    def verdict(self) -> Verdict:
        return reach_verdict(self.fit)

    @property
    def has_errors_to_study(self) -> bool:
        """False where the model's errors are all noise or all rounding, or too few to go by."""
        return self.fit.enough_rows and self.fit.has_signal and not self.fit.is_exact

    @property
    def extrapolation(self) -> Extrapolation | None:
        return self.forecast if self.has_errors_to_study else None

    @property
    def advised(self) -> list[RemedyResult]:
        """The remedies that help, best first."""
        helpful = [each for each in self.fit.remedies if each.advised and self.fit.helps(each.gain)]
        return sorted(helpful, key=lambda each: -each.gain.value)

    @property
    def has_steps(self) -> bool:
        """Whether any step that can be run is worth advising."""
        gains = self.feature_gain, self.refit_gain, *self.further_gains
        return bool(self.advised) or any(map(self.fit.helps, gains))

    @property
    def loses_to_naive(self) -> bool:
        return self.naive is not None and self.naive.best.gain.value > 0 and self.fit.enough_rows

    @property
    def forecast_is_sure(self) -> bool:
        return self.extrapolation is not None and self.extrapolation.gain(4).low > 0

    @property
    def wants_rows(self) -> bool:
        return self.verdict.faults.rows_would_help


def _enough_rows(cv: Evaluation) -> bool:
    large = len(cv) >= VerdictLimits.ROWS_OF_LARGE_GROUPS
    if cv.data.group_count < (VerdictLimits.FEWEST_LARGE_GROUPS if large else VerdictLimits.FEWEST_CV_GROUPS):
        return False
    return not cv.classes or int((np.bincount(cv.y) >= VerdictLimits.FEWEST_CV_ROWS_OF_A_CLASS).sum()) >= 2


def _naive(experiment: Experiment) -> TimeBaselines | None:
    data, column = experiment.train.data, experiment.settings.split.time
    if column is None or data.time is None:
        return None
    is_date = column in data.table.columns and data.table[column].kind == "date"
    folds = [(fold.train.data, fold.cv.data) for fold in experiment.folds]
    return time_baselines(folds, experiment.evaluation, column, is_date)


def flexible_lead(experiment: Experiment) -> float | None:
    """How far the chosen model is ahead of the simplest family; None unless several competed."""
    losses = {each.candidate.model: each.candidate.cv for each in experiment.selection.finalists}
    tried = [losses[name] for name in experiment.settings.candidates if name in losses]  # simplest first
    if len(tried) < 2:
        return None
    return max(experiment.metric.loss(tried[0]) - experiment.metric.loss(experiment.chosen.candidate.cv), 0.0)


def forecast_of(experiment: Experiment, curve: Curve) -> Extrapolation | None:
    chosen, found = experiment.chosen.candidate, extrapolate(curve)
    train, loss = map(experiment.metric.loss, (chosen.train, chosen.cv))
    if found is None or loss <= 0:
        return None
    # The curve may be a proxy's, so its forecast is moved to the chosen model's loss.
    found, lead = found.at_loss(loss), flexible_lead(experiment)
    gain = found.expected_gain(4).value
    if lead is not None and experiment.train.data.time is None:  # older rows add only what the curve shows
        gain = gain_with_new_choice(gain, loss, train, lead)
    # More rows close the gap between train and CV, so they gain little where there is none.
    return found.gaining(min(gain, max(loss - train, experiment.settings.diagnose.tolerance * loss)))


def _as_before(fall: Estimate | None, curve: Curve, loss: float) -> Estimate:
    """Without a forecast, four times the rows cut the share that the last doubling clearly did."""
    if fall is None or not fall.low > 0:
        return NOTHING
    return Estimate(*(loss * each / (float(curve.cv[-1]) + each) for each in astuple(fall)))


def assess(experiment: Experiment, curves: SupervisedCurves) -> Assessment:
    metric, scorer, curve, train = experiment.metric, experiment.scorer, curves.curve, experiment.train.data
    options, baseline, own = (
        experiment.settings.diagnose,
        experiment.selection.baseline,
        experiment.evaluation,
    )
    naive = _naive(experiment)
    missed = naive.best.gain if naive else NOTHING
    trials = try_remedies(
        experiment, entity_remedies(experiment, naive.entity) if naive and missed.value > 0 else ()
    )
    best = trials.best
    on_train = curves.out_of_fold.evaluation(train, metric, experiment.chosen.threshold)
    if best is not experiment:
        with suppress(InputError):  # a learner may refuse as few rows as a fold has
            on_train = best.refitter().out_of_fold()
    unseen, forecast = on_train.joined(best.evaluation), forecast_of(experiment, curve)
    fall = curve.fall_from(min(curve.nearest(1 / 2), len(curve.sizes) - 2)) if len(curve.sizes) > 2 else None
    cv, one_class = interval(own.score(), own.group), bool(train.classes) and np.ptp(train.y) == 0
    more_rows = forecast.expected_gain(4) if forecast else _as_before(fall, curve, metric.loss(cv.value))
    fit = FitSummary(
        enough_rows=_enough_rows(own) and bool(np.isfinite(cv.value)) and not one_class,
        one_class=bool(one_class),
        baseline=experiment.baseline_loss,
        train=metric.loss(experiment.chosen.candidate.train),
        cv=Estimate(metric.loss(cv.value), *sorted([metric.loss(cv.low), metric.loss(cv.high)])),
        gap=curve.gap or NOTHING,
        ranking=ranking_ability(unseen, VerdictLimits.CANDIDATES),
        lead=scorer.lead(best.chosen, baseline, VerdictLimits.CANDIDATES),
        beats_baseline=scorer.lead(experiment.chosen, baseline).low > 0 and missed.value <= 0,
        remedies=tuple(trials.results),
        missed=missed,
        fall=fall,
        more_rows=more_rows,
        most_rows=forecast.gain(ForecastLimits.FARTHEST).value if forecast else 2 * more_rows.value,
        goal=None if options.goal is None else metric.loss(options.goal),
        tolerance=options.tolerance,
        by_time=train.time is not None,
    )
    fit = replace(fit, remedies=tuple(without_needless(experiment.settings, fit)))
    return Assessment(experiment, curves, trials.skipped, forecast, unseen, fit, naive)
