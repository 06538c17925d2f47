"""Pictures of the candidates, of the features before and after their transforms, and of epsilon."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.exhibit import Exhibit, Guide, Heatmap, Histograms, Lines, Points
from trynext.contracts.numerals import number
from trynext.contracts.outcomes import Candidate
from trynext.contracts.rows import Rows
from trynext.contracts.wording import counted
from trynext.features.encoder import rows_from_arrays
from trynext.models.anomaly.density import SAMPLE_ROWS, Density
from trynext.models.anomaly.transforms import learn_transforms
from trynext.numerics import scores
from trynext.tasks.anomaly.judge import Judge

SHOWN_FEATURES, BINS, CURVE_POINTS, SHOWN_ROWS, GRID_SIDE = 4, 30, 300, 2000, 150


def candidates_grid(candidates: Sequence[Candidate], chosen: Candidate, metric: str, sign: int) -> Exhibit:
    best: dict[tuple[str, str], float] = {}
    for candidate in candidates:
        key = candidate.model, candidate.params["transform"]
        best[key] = min(best.get(key, candidate.cv), candidate.cv, key=lambda value: sign * value)
    label = metric.replace("_", " ")
    table: dict = {
        "model": [model for model, _ in best],
        "transform": [transform for _, transform in best],
        label: list(best.values()),
    }
    caption = (
        f"CV {label}; {'lower' if sign > 0 else 'higher'} is better. The best is {chosen.model} with the"
        f" transform {chosen.params['transform']!r}, at {number(chosen.cv, 3)}."
    )
    chart = Heatmap(x="transform", y="model", value=label, x_label="Transform")
    return Exhibit("transforms_tried", "Models and transforms", caption, table, chart)


def _bins(values: Array) -> tuple[Array, Array, Array]:
    """Bin centres, their densities, and the density of the fitted Gaussian there."""
    low, high = np.quantile(values, [0.001, 0.999])
    bins = min(BINS, len(np.unique(values)))
    counts, edges = np.histogram(values, bins, (low, high) if high > low else None)
    centres, deviation = (edges[:-1] + edges[1:]) / 2, values.std()
    bell = np.exp(-(((centres - values.mean()) / deviation) ** 2) / 2) / (deviation * math.sqrt(2 * math.pi))
    return centres, counts / len(values) / np.diff(edges), bell


def _misshape(x: Array) -> Array:
    """Each column's Jarque-Bera distance from a Gaussian's skew and tails."""
    z = (x - np.nanmean(x, axis=0)) / np.nanstd(x, axis=0)
    return np.nanmean(z**3, axis=0) ** 2 + (np.nanmean(z**4, axis=0) - 3) ** 2 / 4


def histograms(density: Density, train: Rows) -> Iterator[Exhibit]:
    x, transforms = density.measures(train[:SAMPLE_ROWS]), density.transforms
    varied = np.flatnonzero(np.fmax.reduce(x, axis=0) > np.fmin.reduce(x, axis=0))
    if not len(varied):
        return
    caption = f"{transforms.changed.sum()} of {counted(x.shape[1], 'numeric feature')} were transformed."
    if not transforms.changed.any():
        transforms = learn_transforms(x, "power")
        caption = "No feature was transformed."
        if transforms.changed.any():
            caption += " The right-hand side shows what a power transform would have done."
    after = transforms(x)
    strange = _misshape(x[:, varied])
    order = np.lexsort(
        (-strange, (_misshape(after[:, varied]) + 0.1) / (strange + 0.1), ~transforms.changed[varied])
    )
    panels = {}
    for j in varied[order][: min(SHOWN_FEATURES, int(transforms.changed.sum()) or SHOWN_FEATURES)].tolist():
        name, present = density.measures.names[j], ~np.isnan(x[:, j])
        panels[name] = _bins(x[present, j])
        if transforms.changed[j]:
            panels[f"{name}: {transforms.describe(j)}"] = _bins(after[present, j])
    centre, height, bell = (np.concatenate(column) for column in zip(*panels.values(), strict=True))
    table: dict = {"feature": [name for name, bins in panels.items() for _ in bins[0]]}
    table |= {"value": centre, "density": height, "Gaussian": bell}
    chart = Histograms(panel="feature", x="value", y="density", curve="Gaussian")
    caption += " Bars are training rows, and the line is a Gaussian with their mean and variance."
    yield Exhibit("histograms", "Features before and after their transforms", caption, table, chart)


def precision_recall(judge: Judge, score: Array, threshold: float) -> Exhibit:
    lines = {}
    for name, weights in (("at the file's share", judge.weights), ("unweighted", np.ones(len(score)))):
        ranking = scores.rank(judge.actual, score, weights)
        steps = np.flatnonzero(ranking.positives)
        steps = steps[np.unique(np.linspace(0, len(steps) - 1, CURVE_POINTS).astype(int))]
        lines[name] = ranking.recall[steps], ranking.precision[steps]
    recall, precision = (np.concatenate(column) for column in zip(*lines.values(), strict=True))
    table: dict = {"recall": recall, "precision": precision}
    table["series"] = [name for name, line in lines.items() for _ in line[0]]
    caption = (
        f"Anomalies are {judge.actual.mean():.1%} of the CV rows and"
        f" {np.mean(judge.weights * judge.actual):.1%} of the file. The weighted curve is the one to expect"
        " in use, and epsilon has the best F1 on it."
    )
    chart = Lines(
        x="recall",
        y="precision",
        series="series",
        dashed=("unweighted",),
        guides=(Guide(label="epsilon", x=scores.recall(judge.actual, score > threshold).value),),
        x_label="Recall",
        y_label="Precision",
    )
    return Exhibit("precision_recall", "Precision and recall", caption, table, chart)


def score_curve(rows: Rows, score: Array, threshold: float, least: float) -> Exhibit:
    """`least` is the score of the likeliest possible row."""
    order = np.argsort(-score, kind="stable")
    ranks = np.unique(np.geomspace(1, len(score), CURVE_POINTS).round().astype(int))
    table: dict = {"rank": ranks, "surprise": np.maximum(score[order[ranks - 1]] - least, 1e-3)}
    caption = (
        f"{np.count_nonzero(score > threshold):,} of {len(rows):,} CV rows have log p(x) below log epsilon ="
        f" {number(-threshold)}. A sudden drop in the curve is a natural place for epsilon."
    )
    chart = Lines(
        x="rank",
        y="surprise",
        log_x=True,
        log_y=True,
        guides=(Guide(label="epsilon", y=max(threshold - least, 1e-3)),),
        x_label="CV rows, strangest first",
        y_label="log p below its peak",
    )
    return Exhibit("scores_by_rank", "Where epsilon lies", caption, table, chart)


def boundary(density: Density, rows: Rows, threshold: float) -> Iterator[Exhibit]:
    """For a table of two numbers: the rows, over the region in which p(x) < epsilon."""
    layout, rows = rows.layout, rows[:SHOWN_ROWS]
    if len(layout.numbers) != 2 or layout.categories or np.isnan(rows.numbers).any(axis=1).all():
        return
    low, high = np.nanmin(rows.numbers, axis=0), np.nanmax(rows.numbers, axis=0)
    margin = np.where(high > low, 0.05 * (high - low), 1)
    axes = np.linspace(low - margin, high + margin, GRID_SIDE).T
    mesh = rows_from_arrays(np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2))
    names = layout.classes or ("rows",)
    table: dict = {"x": rows.numbers[:, 0], "y": rows.numbers[:, 1], "label": [names[int(y)] for y in rows.y]}
    chart = Points(
        x="x",
        y="y",
        series="label",
        regions=(density.score(mesh) > threshold).reshape(GRID_SIDE, GRID_SIDE).astype(np.int8),
        region_names=layout.classes or ("rows", "flagged"),
        extent=tuple(axes[:, [0, -1]].ravel().tolist()),
        x_label=layout.numbers[0].name,
        y_label=layout.numbers[1].name,
    )
    yield Exhibit(
        "boundary", "What is flagged", "CV rows. Any row outside the inner region is flagged.", table, chart
    )
