"""Refitting the chosen model from the sample up to all training rows, to measure what they add."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from trynext.data.engines.source import Source
from trynext.data.features import Features
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.scores import Estimate
from trynext.models.families import family
from trynext.models.learner import Learner, Model
from trynext.models.unwrap import inner_rows, rewrap, unwrap
from trynext.selection.scorer import Finalist
from trynext.settings.thresholds.selection import SelectionLimits
from trynext.tasks.job import Job
from trynext.tasks.supervised.experiment import Experiment
from trynext.tasks.tabular.outcomes import TableSplit

# Each size is this many times the last, so all before the last cost a third of it.
GROWTH = 4


def _sizes(sample: int, total: int) -> list[int]:
    smaller = [total // GROWTH**power for power in range(15, 0, -1)]
    return [*(size for size in smaller if size >= 2 * sample), total]


@dataclass(frozen=True)
class SizePoint:
    size: int
    model: Model
    evaluation: Evaluation  # on the sample's CV rows


@dataclass(frozen=True)
class FullDataFit:
    model: Model
    rows: int  # that it was fitted on
    total: int
    points: tuple[SizePoint, ...] = ()  # from the sample's fit on, if the model went beyond that
    gains: tuple[Estimate, ...] = ()  # of the last point over each
    negligible: float = 0.0  # a gain


def _fits(
    job: Job, learner: Learner, split: TableSplit, chosen: Finalist, train: Source[Features]
) -> Iterator[tuple[int, Model]]:
    """The chosen candidate at growing sizes, each fit starting from the last."""
    model, params = chosen.model, chosen.candidate.params
    core, rows = unwrap(model), train
    if core is not model:
        seen: Any = train.prepare(partial(inner_rows, model), keep=False)
        rows = replace(seen, schema=inner_rows(model, split.train[:1]).schema)
    if len(split.train) == len(train):
        yield len(train), rewrap(model, learner.fit_source(rows, [params], [len(train)])[0][0])
        return
    for size in _sizes(len(split.train), len(train)):
        passes = job.settings.stream.passes * min(
            len(train) // size, GROWTH
        )  # they are cheaper on fewer rows
        core = learner.continue_fit(core, rows.between(0, size), params, passes)
        yield size, rewrap(model, core)


def fit_on_all(job: Job, experiment: Experiment, train: Source[Features]) -> FullDataFit:
    chosen, split, sample, total = experiment.chosen, job.inputs["split"], len(experiment.train), len(train)
    options = job.settings.candidates.get(chosen.candidate.model)
    learner = None if options is None else family(job.settings, options)
    if learner is None or not learner.streams or (sample == total and learner.stops_early):
        return FullDataFit(chosen.model, sample, total)
    if sample == total:
        return FullDataFit(next(_fits(job, learner, split, chosen, train))[1], sample, total)
    negligible = SelectionLimits.NEGLIGIBLE_GAIN * abs(
        chosen.candidate.cv - experiment.selection.baseline.candidate.cv
    )
    points = [SizePoint(sample, chosen.model, experiment.evaluation)]
    for size, model in _fits(job, learner, split, chosen, train):
        points.append(
            SizePoint(size, model, replace(experiment.evaluation, predictions=model.predict(split.cv)))
        )
        # Learning curves flatten, so all the rows to come gain about as much as the last step or less.
        if (
            not job.settings.stream.all_rows
            and points[-1].evaluation.gain_over(points[-2].evaluation).high <= negligible
        ):
            break
    gains = tuple(points[-1].evaluation.gain_over(point.evaluation) for point in points)
    # The sample's fit had early stopping, and the later ones have not.
    kept = points[0] if learner.stops_early and gains[0].high < 0 else points[-1]
    return FullDataFit(kept.model, kept.size, total, tuple(points), gains, negligible)
