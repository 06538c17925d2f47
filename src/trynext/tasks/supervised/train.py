"""The train stage: fit the chosen model, and score it on the test rows, which it may then learn from too."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

from trynext.data.features import Features
from trynext.diagnostics.shift.reference import reference_of
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.partition import PARTS
from trynext.evaluation.scores import Estimate
from trynext.evaluation.summary import all_scores
from trynext.features.encoder import Encoder
from trynext.tasks.job import Job
from trynext.tasks.outcomes import Training, point_values
from trynext.tasks.supervised.experiment import Experiment
from trynext.tasks.supervised.final_fit import FinalFit, final_fit
from trynext.tasks.supervised.final_threshold import final_threshold
from trynext.tasks.supervised.fold_count import keeps_cv_apart
from trynext.tasks.supervised.full_data_refit import FullDataFit, fit_on_all
from trynext.tasks.supervised.predictor import SupervisedPredictor
from trynext.tasks.supervised.summed_scores import score_whole_part
from trynext.tasks.tabular.full_dataset import sources
from trynext.tasks.tabular.outcomes import TableSplit

Intervals = dict[str, dict[str, Estimate]]


@dataclass(frozen=True)
class SupervisedTraining:
    training: Training
    scored: FinalFit  # the model that the test rows scored
    beyond_sample: FullDataFit | None  # of a large table
    oddities: Mapping[str, int]  # among the test rows
    refitted_on: int | None  # rows, if the saved model is not the one that was scored


def _oddities(encoder: Encoder, rows: Features) -> Counter[str]:
    return Counter(encoder.oddities(rows))


def _evaluation(experiment: Experiment, fit: FinalFit, rows: Features) -> Evaluation:
    return Evaluation(rows, fit.model.predict(rows), experiment.metric, final_threshold(experiment, fit))


def _training(
    job: Job, experiment: Experiment, saved: FinalFit, intervals: Intervals, cv: Evaluation, test: Evaluation
) -> Training:
    reference = reference_of(experiment.learned_from, experiment.evaluation, job.settings)
    predictor = SupervisedPredictor(
        saved.encoder,
        saved.model,
        job.inputs["split"].target,
        final_threshold(experiment, saved),
        reference=reference,
    ).calibrated(cv)
    return Training(
        predictor=predictor, metrics=point_values(intervals), intervals=intervals, test_score=test.score()
    )


def _in_memory(job: Job, experiment: Experiment, split: TableSplit) -> SupervisedTraining:
    if keeps_cv_apart(job.settings, split):
        scored, test = FinalFit.as_chosen(experiment), split.test
    else:
        job.progress("fitting the train and CV rows")
        scored = final_fit(experiment, experiment.learned_from)
        test = scored.encoder.transform(split.test.data)
    evaluations = (
        replace(experiment.evaluation, rows=split.train, predictions=experiment.selection.train_predictions),
        experiment.evaluation,
        _evaluation(experiment, scored, test),
    )
    saved = scored
    if job.settings.select.refit or split.by_time:
        job.progress("fitting all rows")
        saved = final_fit(experiment, split.test.data.joined(experiment.learned_from))
    intervals = dict(zip(PARTS, map(all_scores, evaluations), strict=False))
    training = _training(job, experiment, saved, intervals, *evaluations[1:])
    refitted_on = None if saved is scored else len(saved.rows)
    return SupervisedTraining(training, scored, None, scored.encoder.oddities(test), refitted_on)


def _from_sources(job: Job, experiment: Experiment, split: TableSplit) -> SupervisedTraining:
    assert split.whole is not None
    with sources(split, job) as parts:
        fit = fit_on_all(job, experiment, parts[0])
        scored = FinalFit(split.encoder, fit.model, split.train, fit.model)
        samples = [_evaluation(experiment, scored, rows) for rows in (split.train, split.cv, split.test)]
        intervals = {
            name: score_whole_part(fit.model, sample, rows, groups)
            for name, sample, rows, groups in zip(PARTS, samples, parts, split.whole.groups, strict=False)
        }
        oddities = dict(sorted(parts[2].map_reduce(partial(_oddities, split.encoder)).items()))
    training = _training(job, experiment, scored, intervals, *samples[1:])
    return SupervisedTraining(training, scored, fit, oddities, None)


def run(job: Job) -> SupervisedTraining:
    split: TableSplit = job.inputs["split"]
    return (_in_memory if split.whole is None else _from_sources)(job, Experiment.of(job), split)
