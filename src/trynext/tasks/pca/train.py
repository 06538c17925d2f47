"""Keep the first k components, and measure how well they rebuild the test rows."""

from functools import partial

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.job import Job
from trynext.contracts.outcomes import Training
from trynext.models.pca import Components, principal_components
from trynext.tables.writing import write_table
from trynext.tasks.encoded import EncodedSplit
from trynext.tasks.pca.figures import MAP_ROWS, loadings, map_of
from trynext.tasks.pca.outcomes import PcaSelection
from trynext.tasks.pca.predictor import PcaPredictor
from trynext.tasks.unsupervised import families_for, part_scores
from trynext.tasks.whole import sources

MOST_COLOURS = 10


def _sums(components: Components, x: Array) -> Array:
    """The squared error of reconstruction, and the squared distance from the training mean."""
    return np.array([components.errors(x).sum(), ((x - components.mean) ** 2).sum()])


def _groups(split: EncodedSplit, row: Array, column: str | None) -> list[str] | None:
    """What colours the maps: the target, which PCA never sees, in a few groups."""
    if column is None:
        return None
    cells = split.cells(row)[column]
    texts = np.array(cells.texts(), object)
    values, counts = np.unique(texts, return_counts=True)
    if cells.kind == "string" or len(values) <= MOST_COLOURS:
        common = set(values[np.argsort(-counts, kind="stable")[:MOST_COLOURS]])
        return [(text or "(blank)") if text in common else "(other)" for text in texts]
    thirds = np.searchsorted(np.nanquantile(cells.values, [1 / 3, 2 / 3]), cells.values)
    names = [f"low {column}", f"middle {column}", f"high {column}", "(blank)"]
    return [names[third] for third in np.where(cells.blank, 3, thirds)]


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
    x, groups = space.points(shown), _groups(split, shown.row, job.settings.data.target)
    exhibits = [map_of("map_2d", "The first two components", every, x, groups), loadings(kept, names)]
    if every.k >= 3:
        exhibits.append(map_of("map_3d", "The first three components", every, x, groups, axes=3))
    predictor = PcaPredictor(split.encoder, space, kept)
    return Training(predictor=predictor, metrics=metrics, intervals=intervals, exhibits=tuple(exhibits))
