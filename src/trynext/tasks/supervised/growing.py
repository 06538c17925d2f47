"""Growing the chosen model from the sample to all training rows, and asking whether they were needed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from trynext.contracts.exhibit import Exhibit, Lines
from trynext.contracts.job import Job
from trynext.contracts.learner import Model
from trynext.contracts.numerals import number
from trynext.contracts.outcomes import Estimate
from trynext.contracts.rows import Rows
from trynext.contracts.source import Source
from trynext.models.cores import core_of, seen_by_core, with_core
from trynext.models.families import family
from trynext.models.network.learner import NeuralNetwork
from trynext.models.network.model import NetworkModel
from trynext.models.summing import SummingLearner
from trynext.numerics.metrics import METRICS
from trynext.numerics.scores import Score
from trynext.tasks.encoded import EncodedSplit
from trynext.tasks.supervised.outcomes import SupervisedSelection

# Each size is this many times the last, so all before the last cost a third of it.
GROWTH = 4
# More rows gain nothing if they surely add less than this share of the model's gain over the baseline.
NOTHING = 0.005


@dataclass(frozen=True)
class Grown:
    model: Model
    notes: tuple[str, ...] = ()
    exhibits: tuple[Exhibit, ...] = ()


@dataclass(frozen=True)
class _Point:
    size: int
    model: Model
    score: Score  # on the sample's CV rows


def _sizes(sample: int, total: int) -> list[int]:
    smaller = [total // GROWTH**power for power in range(15, 0, -1)]
    return [*(size for size in smaller if size >= 2 * sample), total]


def _fits(
    job: Job,
    learner: SummingLearner,
    split: EncodedSplit,
    selection: SupervisedSelection,
    train: Source[Rows],
) -> Iterator[tuple[int, Model]]:
    """The chosen candidate at growing sizes, each fit starting from the last."""
    model, params = selection.finalists[0].model, selection.chosen.params
    core, rows = core_of(model), train
    if core is not model:
        seen: Any = train.prepare(partial(seen_by_core, model), keep=False)
        rows = replace(seen, layout=seen_by_core(model, split.train[:1]).layout)
    for size in _sizes(len(split.train), len(train)):
        if isinstance(learner, NeuralNetwork) and isinstance(core, NetworkModel):
            steps = job.settings.stream.passes * min(len(train) // size, GROWTH)  # they are cheaper here
            core = learner.refine(core, rows.between(0, size), params, steps)
        else:
            start = core if len(split.train) < len(train) else None
            core = learner.fit_source(rows.between(0, size), [params], [size], start)[0][0]
        yield size, with_core(model, core)


def _exhibit(points: list[_Point], gains: list[Estimate], label: str, caption: str) -> Exhibit:
    margins = [(gain.high - gain.low) / 2 for gain in gains]
    scores = [point.score.value for point in points]
    table: dict[str, Any] = {
        "rows": [point.size for point in points],
        "cv": scores,
        "low": [score - margin for score, margin in zip(scores, margins, strict=True)],
        "high": [score + margin for score, margin in zip(scores, margins, strict=True)],
    }
    labels = {"x_label": "training rows", "y_label": f"CV {label}"}
    chart = Lines(x="rows", y="cv", low="low", high="high", log_x=True, **labels)  # type: ignore[arg-type]
    caption += " The band is a 95% interval for the difference from the last point."
    return Exhibit("all_rows_curve", "Is all of the table needed?", caption, table, chart)


def _need(points: list[_Point], gains: list[Estimate], nothing: float, label: str) -> str:
    """`gains` are those of the last point over each."""
    last = points[-1].size
    point, gain = next((p, g) for p, g in zip(points, gains, strict=True) if g.high <= nothing)
    if point.size < last:
        return (
            f"{point.size:,} training rows are enough: going on to {last:,} gained nothing that matters"
            f" (at most {number(max(gain.high, 0), 2)} of {label})."
        )
    point, gain = points[-2], gains[-2]
    verdict = "The further rows were worth having" if gain.low > 0 else "The further rows may have helped"
    return (
        f"{verdict}: going from {point.size:,} training rows to {last:,} gained {number(gain.value, 2)} of"
        f" {label} ({number(gain.low, 2)} to {number(gain.high, 2)})."
    )


def grow(job: Job, split: EncodedSplit, selection: SupervisedSelection, train: Source[Rows]) -> Grown:
    chosen, sample, total = selection.finalists[0], len(split.train), len(train)
    options = job.settings.candidates.get(selection.chosen.model)
    learner = None if options is None else family(job.settings, options)
    is_network = isinstance(learner, NeuralNetwork)
    if sample == total:
        if isinstance(learner, SummingLearner) and not is_network:
            return Grown(next(_fits(job, learner, split, selection, train))[1])
        return Grown(chosen.model)
    if not isinstance(learner, SummingLearner):
        note = (
            f"The model ({selection.chosen.model}) needs its rows in memory, so it was fitted on the sample's"
            f" {sample:,} training rows, of {total:,}. Raise stream.sample_rows to give it more; linear,"
            " logistic and neural_network use all."
        )
        return Grown(chosen.model, (note,))

    metric, cv = METRICS[selection.metric], split.cv
    nothing = NOTHING * abs(selection.chosen.cv - selection.baseline.candidate.cv)
    points = [_Point(sample, chosen.model, metric(cv.y, chosen.cv_predictions, selection.threshold))]
    for size, model in _fits(job, learner, split, selection, train):
        points.append(_Point(size, model, metric(cv.y, model.predict(cv), selection.threshold)))
        # Learning curves flatten, so all the rows to come gain about as much as the last step or less.
        step = metric.gain(points[-1].score, points[-2].score, cv.unit)
        if not job.settings.stream.all_rows and step.high <= nothing:
            break
    gains = [metric.gain(points[-1].score, point.score, cv.unit) for point in points]
    need, kept = _need(points, gains, nothing, metric.label), points[-1]
    if is_network and gains[0].high < 0:  # the sample's fit had early stopping, and these have not
        kept = points[0]
        need = f"Going on to {points[-1].size:,} rows made the network worse on CV rows."
    used = f"all {total:,}" if kept.size == total else f"{kept.size:,} of the {total:,}"
    note = f"The model was fitted on {used} training rows. {need}"
    return Grown(kept.model, (note,), (_exhibit(points, gains, metric.label, need),))
