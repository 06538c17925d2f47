"""The train stage: keep the chosen model and score it on the test rows. `select.refit` then adds them."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from trynext.data.features import Features, concatenated
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.partition import PARTS
from trynext.evaluation.summary import all_scores
from trynext.features.encoder import Encoder
from trynext.models.families import rebuild
from trynext.tasks.job import Job
from trynext.tasks.outcomes import Training, point_values
from trynext.tasks.supervised.experiment import Experiment
from trynext.tasks.supervised.full_data_refit import FullDataFit, fit_on_all
from trynext.tasks.supervised.predictor import SupervisedPredictor
from trynext.tasks.supervised.summed_scores import score_whole_part
from trynext.tasks.tabular.full_dataset import sources
from trynext.tasks.tabular.outcomes import TableSplit


@dataclass(frozen=True)
class SupervisedTraining:
    training: Training
    scored: FullDataFit
    oddities: Mapping[str, int]  # among the test rows
    refitted_on: int | None  # rows, if the saved model is not the one that was scored


def _oddities(encoder: Encoder, rows: Features) -> Counter[str]:
    return Counter(encoder.oddities(rows))


def run(job: Job) -> SupervisedTraining:
    split: TableSplit = job.inputs["split"]
    experiment, samples = Experiment.of(job), (split.train, split.cv, split.test)
    chosen, metric = experiment.chosen, experiment.metric
    assert split.target is not None
    if split.whole is None:
        scored, oddities = (
            FullDataFit(chosen.model, len(split.train), len(split.train)),
            split.encoder.oddities(split.test),
        )
        train, test = (
            Evaluation(rows, chosen.model.predict(rows), metric, chosen.threshold)
            for rows in (split.train, split.test)
        )
        intervals = dict(zip(PARTS, map(all_scores, (train, experiment.evaluation, test)), strict=False))
    else:
        with sources(split, job) as parts:
            scored = fit_on_all(job, experiment, parts[0])
            intervals = {
                name: score_whole_part(
                    scored.model,
                    Evaluation(sample, scored.model.predict(sample), metric, chosen.threshold),
                    rows,
                    groups,
                )
                for name, sample, rows, groups in zip(PARTS, samples, parts, split.whole.groups, strict=False)
            }
            oddities = dict(sorted(parts[2].map_reduce(partial(_oddities, split.encoder)).items()))
    model, refitted_on = scored.model, None
    if job.settings.select.refit and split.whole is None:
        everything = concatenated(samples[::-1] if split.by_time else samples)
        model = rebuild(job.settings, chosen.candidate).fit_one(everything, chosen.candidate.params)
        refitted_on = len(everything)
    predictor = SupervisedPredictor(split.encoder, model, split.target, chosen.threshold)
    training = Training(predictor=predictor, metrics=point_values(intervals), intervals=intervals)
    return SupervisedTraining(training, scored, oddities, refitted_on)
