"""The diagnose stage: a verdict, measured remedies and features, a forecast, slices and data checks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from trynext.arrays import Array
from trynext.data.table import shortest_spelling
from trynext.diagnostics.by_refitting.remedies import RemedyResult, measure_remedies
from trynext.diagnostics.data_checks.association import strengths
from trynext.diagnostics.data_checks.dependence import Dependence, dependence
from trynext.diagnostics.data_checks.leaks import Leak, find_leaks, is_confirmed, unexplained
from trynext.diagnostics.data_checks.missing_codes import MissingCode, with_blanks
from trynext.diagnostics.from_predictions.importance import Importance, importance
from trynext.diagnostics.from_predictions.residuals import Bias, one_sided_bias
from trynext.diagnostics.from_predictions.suspect_labels import (
    OutlyingTargets,
    flipped_share,
    outlying_targets,
    suspects,
)
from trynext.errors import InputError
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.metric import Metric
from trynext.evaluation.scores import Estimate
from trynext.features.encoder import columns_of
from trynext.models.learner import Remedy
from trynext.models.with_features import Pipeline
from trynext.settings import Settings
from trynext.settings.thresholds.data_checks import LeakLimits
from trynext.settings.thresholds.selection import Budgets
from trynext.tasks.job import Job
from trynext.tasks.supervised.assessment import Assessment, assess
from trynext.tasks.supervised.curves import measure_curves
from trynext.tasks.supervised.experiment import Experiment
from trynext.tasks.supervised.feature_step import FeatureStep, find_features
from trynext.tasks.supervised.further_steps import FurtherSteps, RefitForecast, further_steps, refit_forecast
from trynext.tasks.supervised.slice_causes import ExplainedSlice, explained_slices


@dataclass(frozen=True)
class LeakCheck:
    leaks: list[Leak]
    columns: list[str]
    without: Assessment | None  # of a run without them, unless no column would be left


@dataclass(frozen=True)
class SupervisedDiagnosis:
    assessment: Assessment
    slices: list[ExplainedSlice]
    importance: Importance | None
    suspects: dict[str, Array | list]
    leak: LeakCheck | None
    drift: Bias | None  # on CV rows that are later than the training rows
    dependence: list[Dependence]
    flipped: Estimate | None  # the share of labels that seem wrong at random
    outlying: OutlyingTargets | None
    blanking: RemedyResult | None  # reading the codes for "missing" as blanks, unless the target holds one
    features: FeatureStep | None
    further: FurtherSteps
    refit: RefitForecast | None

    @property
    def leaking(self) -> list[str]:
        return self.leak.columns if self.leak else []


def _importance(assessment: Assessment) -> Importance | None:
    experiment, columns = assessment.experiment.first_fold, columns_of(assessment.experiment.train.schema)
    if len(columns) < 2 or not assessment.fit.enough_rows:
        return None
    cv, width = experiment.cv, experiment.cv.numbers.shape[1] + experiment.cv.codes.shape[1]
    each = experiment.refitter().cost_per_prediction + Budgets.SHUFFLING_CELL * width + Budgets.SHUFFLING_ROW
    predictions = (Budgets.IMPORTANCE + Budgets.IMPORTANCE_PER_ROW * len(experiment.train)) / each
    most = int(np.clip(predictions / Budgets.SHUFFLED_ROWS[0], *Budgets.SHUFFLED_COLUMNS))
    if len(columns) > most:
        predicted = experiment.chosen.cv_predictions
        strength = strengths(cv.with_target(predicted.argmax(axis=1) if predicted.ndim > 1 else predicted))
        columns = sorted(columns, key=lambda column: -strength.get(column, np.inf))[:most]
    count = min(int(np.clip(predictions / len(columns), *Budgets.SHUFFLED_ROWS)), len(cv))
    rows, model = cv[np.arange(count) * len(cv) // count], assessment.curves.model
    predict = Pipeline(experiment.encoder, model).predict
    evaluation = Evaluation(
        rows, model.predict(rows), experiment.metric, experiment.chosen.threshold, predict
    )
    return importance(evaluation, columns, np.random.default_rng(experiment.settings.seed))


def _check_leaks(experiment: Experiment) -> LeakCheck | None:
    first = experiment.first_fold
    leaks = list(find_leaks(first.train, first.cv, unexplained(first.cv, first.chosen.cv_predictions)))
    columns = list(dict.fromkeys(column for leak in leaks for column in leak.columns))
    if not columns:
        return None
    if set(columns) >= set(columns_of(experiment.train.schema)):
        return LeakCheck(leaks, columns, None)
    if len(first.cv) >= LeakLimits.ENOUGH_CV_ROWS:  # one fold shows so large a difference
        experiment = first
    try:
        without = experiment.changed(experiment.dropping(columns)).run()
    except InputError:  # the user's estimator names the column
        without = experiment.changed(experiment.dropping(columns) | {"model": "auto"}).run()
    if not is_confirmed(
        leaks[0], unexplained(without.first_fold.cv, without.first_fold.chosen.cv_predictions)
    ):
        return None
    return LeakCheck(leaks, columns, assess(without, measure_curves(without)))


def blanking_remedy(settings: Settings, codes: Sequence[MissingCode]) -> Remedy:
    values = " and ".join(dict.fromkeys(shortest_spelling(code.value) for code in codes))
    marks = dict.fromkeys([*settings.read.missing, *(code.mark for code in codes)])
    return Remedy(f"Read {values} as a blank, if it means missing", {"read.missing": [*marks]}, tries=1)


def _blanking(experiment: Experiment, codes: Sequence[MissingCode]) -> RemedyResult:
    table = with_blanks(experiment.train.data.table, codes)
    blanked = experiment.with_data(lambda rows: replace(rows, table=table)).run()
    fitted = blanking_remedy(experiment.settings, codes), blanked.chosen
    return measure_remedies(experiment.scorer, experiment.chosen, [fitted])[0]


def _check_goal(goal: float | None, metric: Metric) -> None:
    if goal is not None and not 0 <= goal <= metric.highest:
        span = "of 0 or more" if math.isinf(metric.highest) else "between 0 and 1"
        raise InputError(
            f"diagnose.goal is {goal:g}, but it is a value of {metric.label}. Give a number {span}."
        )


def run(job: Job) -> SupervisedDiagnosis:
    split, experiment = job.inputs["split"], Experiment.of(job)
    _check_goal(job.settings.diagnose.goal, experiment.metric)
    assessment, target, codes = (
        assess(experiment, job.inputs["curves"]),
        split.target.name,
        split.missing_codes,
    )
    leak = _check_leaks(experiment)
    leaking = leak.columns if leak else []
    features = find_features(assessment, leaking)
    step = features.measured if features and not features.rests_on(leaking) else None
    if step and assessment.fit.helps(step.gain):
        assessment = assessment.with_features(step.remedy, step.gain)
    unseen, studied = assessment.unseen, assessment.has_errors_to_study
    flipped = flipped_share(unseen) if studied and unseen.classes else None
    outlying = outlying_targets(unseen) if studied and not unseen.classes else None
    further = further_steps(assessment, has_suspects=bool(flipped or outlying))
    assessment = replace(assessment, further_gains=tuple(each.gain for each in further.measured))
    if refit := refit_forecast(assessment, split):
        assessment = replace(assessment, refit_gain=refit.gain)
    return SupervisedDiagnosis(
        assessment,
        slices=list(explained_slices(assessment)) if studied else [],
        importance=_importance(assessment),
        suspects=suspects(unseen) if studied else {"row": []},
        leak=leak,
        drift=one_sided_bias(experiment.evaluation) if split.by_time else None,
        dependence=list(dependence(unseen, target, by_group=job.settings.split.group is not None)),
        flipped=flipped,
        outlying=outlying,
        features=features,
        further=further,
        refit=refit,
        blanking=_blanking(experiment, codes)
        if codes and all(code.column != target for code in codes)
        else None,
    )
