"""Keep the first k components, and measure how well they rebuild the test rows."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.job import Job
from trynext.contracts.outcomes import Finding, Training
from trynext.contracts.rows import Rows
from trynext.features.space import Space
from trynext.models.pca import Components, principal_components
from trynext.tables.writing import write_table
from trynext.tasks.encoded import EncodedSplit
from trynext.tasks.pca.figures import MAP_ROWS, loadings, map_of
from trynext.tasks.pca.outcomes import PcaSelection
from trynext.tasks.pca.predictor import PcaPredictor
from trynext.tasks.unsupervised import families_for, part_scores, target_groups
from trynext.tasks.whole import sources


def _sums(components: Components, x: Array) -> Array:
    """The squared error of reconstruction, and the squared distance from the training mean."""
    return np.array([components.errors(x).sum(), ((x - components.mean) ** 2).sum()])


def _stray_row(space: Space, kept: Components, test: Rows) -> Iterator[Finding]:
    """A single row that accounts for much of the test error, which would otherwise be a riddle."""
    x = space.points(test)
    errors = kept.errors(x)
    worst = int(errors.sum(axis=1).argmax())
    lost, variance = errors[worst].sum(), ((x - kept.mean) ** 2).sum()
    if len(x) >= 20 and lost > max(0.5 * errors.sum(), 0.01 * variance):
        column = space.names[int(np.abs(x[worst] - kept.mean).argmax())][1]
        message = (
            f"Row {test.row[worst]} alone makes {lost / errors.sum():.0%} of the test error: its {column!r}"
            " is far from the training rows'."
        )
        yield Finding("outliers", (column,), message)


def run(job: Job) -> Training:
    split: EncodedSplit = job.inputs["split"]
    selection: PcaSelection = job.inputs["select"]
    space, every, k = selection.space, selection.components, selection.k
    names = [name for name, _ in space.names]
    with sources(split, job) as parts:
        points = [space.over(part) for part in parts]
        if split.whole is not None:
            every = principal_components(points[0], len(names))
            k = families_for(job.settings, "pca")[selection.chosen.model].size(every)
        kept = every.first(k)
        means = [(part.map_reduce(partial(_sums, kept)) / len(part)).tolist() for part in points]
    metrics, intervals = part_scores(
        split, [error for error, _ in means], lambda rows: kept.errors(space.points(rows)).sum(axis=1)
    )
    for scores, (error, variance) in zip(metrics.values(), means, strict=True):
        scores["variance_retained"] = 1 - error / (variance or 1)
    directions = {f"z{j}": column for j, column in enumerate(kept.directions.T, 1)}
    write_table(job.out / "outputs" / "loadings.csv", {"feature": names, **directions})

    shown = split.train[:MAP_ROWS]
    x, groups = space.points(shown), target_groups(split, shown.row, job.settings.data.target)
    exhibits = [map_of("map_2d", "The first two components", every, x, groups), loadings(kept, names)]
    if every.k >= 3:
        exhibits.append(map_of("map_3d", "The first three components", every, x, groups, axes=3))
    return Training(
        predictor=PcaPredictor(split.encoder, space, kept),
        metrics=metrics,
        intervals=intervals,
        exhibits=tuple(exhibits),
        findings=tuple(_stray_row(space, kept, split.test[: space.rows_that_fit])),
    )
