"""Keep the first k components, and measure how well they rebuild the test rows."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from trynext.arrays import Array
from trynext.data.features import Features
from trynext.data.writing import write_table
from trynext.models.pca import Components, PcaModel
from trynext.settings.thresholds.unsupervised import PcaLimits
from trynext.tasks.job import Job
from trynext.tasks.outcomes import Training, point_values
from trynext.tasks.pca.predictor import PcaPredictor
from trynext.tasks.pca.select import PcaSelection
from trynext.tasks.tabular.full_dataset import sources
from trynext.tasks.tabular.outcomes import TableSplit
from trynext.tasks.tabular.unsupervised import distortion_scores


def _sums(components: Components, x: Array) -> Array:
    """The squared error of reconstruction, and the squared distance from the training mean."""
    return np.array([components.errors(x).sum(), ((x - components.mean) ** 2).sum()])


@dataclass(frozen=True)
class Outlier:
    """A single row that accounts for much of the test error."""

    row: int
    column: str
    share_of_error: float


@dataclass(frozen=True)
class PcaTraining:
    training: Training
    model: PcaModel
    outlier: Outlier | None


def _outlier(model: PcaModel, test: Features) -> Outlier | None:
    x, errors = model.space.points(test) - model.components.mean, model.predict(test)
    worst = int(errors.argmax())
    least = max(PcaLimits.OUTLIER_ERROR * errors.sum(), PcaLimits.OUTLIER_VARIANCE * (x**2).sum())
    if len(x) < PcaLimits.FEWEST_ROWS or errors[worst] <= least:
        return None
    return Outlier(
        int(test.row[worst]),
        model.space.names[int(np.abs(x[worst]).argmax())][1],
        float(errors[worst] / errors.sum()),
    )


def run(job: Job) -> PcaTraining:
    split: TableSplit = job.inputs["split"]
    selection: PcaSelection = job.inputs["select"]
    model = selection.model
    with sources(split, job) as parts:
        if split.whole is not None:
            model = job.task.learners(job.settings)[selection.chosen.model].fit_source(
                parts[0], [{}], [len(parts[0])]
            )[0][0]
        space, kept = model.space, model.kept
        means = [(space.over(part).map_reduce(partial(_sums, kept)) / len(part)).tolist() for part in parts]
    intervals = distortion_scores(split, [error for error, _ in means], model)
    metrics = point_values(intervals)
    for scores, (error, variance) in zip(metrics.values(), means, strict=True):
        scores["variance_retained"] = 1 - error / (variance or 1)
    directions = {f"z{j}": column for j, column in enumerate(kept.directions.T, 1)}
    write_table(
        job.out / "outputs" / "loadings.csv", {"feature": [name for name, _ in space.names], **directions}
    )
    training = Training(
        predictor=PcaPredictor(split.encoder, space, kept), metrics=metrics, intervals=intervals
    )
    return PcaTraining(training, model, _outlier(model, split.test[: space.rows_that_fit]))
