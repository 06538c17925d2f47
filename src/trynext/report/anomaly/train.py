"""What an anomaly detector flags, and where its epsilon lies."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from trynext.arrays import Array
from trynext.data.features import Features
from trynext.diagnostics.from_predictions.confusion import operating_point, precision_recall_curve
from trynext.evaluation.evaluation import Evaluation
from trynext.features.encoder import rows_from_arrays
from trynext.formatting import counted, number
from trynext.models.anomaly.density import Density
from trynext.report.figure import Figure, Guide, Lines, Points
from trynext.tasks.anomaly.scoring import evaluate, is_labelled
from trynext.tasks.anomaly.train import AnomalyTraining
from trynext.tasks.job import Job
from trynext.tasks.outcomes import Training

CURVE_POINTS, SHOWN_ROWS, LISTED_ROWS, GRID_SIDE = 300, 2000, 20, 150


def precision_recall(cv: Evaluation) -> Figure:
    lines, plain = {}, replace(cv, rows=replace(cv.data, weight=None))
    for name, each in (("at the file's share", cv), ("unweighted", plain)):
        ranking = precision_recall_curve(each)
        steps = np.flatnonzero(ranking.positives)
        steps = steps[np.unique(np.linspace(0, len(steps) - 1, CURVE_POINTS).astype(int))]
        lines[name] = ranking.recall[steps], ranking.precision[steps]
    recall, precision = (np.concatenate(column) for column in zip(*lines.values(), strict=True))
    table: dict = {"recall": recall, "precision": precision}
    table["series"] = [name for name, line in lines.items() for _ in line[0]]
    caption = (
        f"Anomalies are {cv.y.mean():.1%} of the CV rows and"
        f" {np.average(cv.y, weights=cv.data.weight):.1%} of the file."
        " The weighted curve is the one to expect"
        " in use, and epsilon has the best F1 on it."
    )
    chart = Lines(
        x="recall",
        y="precision",
        series="series",
        dashed=("unweighted",),
        guides=(Guide(label="epsilon", x=operating_point(plain, cv.threshold).recall),),
        x_label="Recall",
        y_label="Precision",
    )
    return Figure("precision_recall", "Precision and recall", caption, table, chart)


def score_curve(rows: Features, score: Array, threshold: float, least: float) -> Figure:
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
    return Figure("scores_by_rank", "Where epsilon lies", caption, table, chart)


def boundary(density: Density, rows: Features, threshold: float) -> Iterator[Figure]:
    """For a table of two numbers: the rows, over the region in which p(x) < epsilon."""
    schema, rows = rows.schema, rows[:SHOWN_ROWS]
    if len(schema.numbers) != 2 or schema.categories or np.isnan(rows.numbers).any(axis=1).all():
        return
    low, high = np.nanmin(rows.numbers, axis=0), np.nanmax(rows.numbers, axis=0)
    margin = np.where(high > low, 0.05 * (high - low), 1)
    axes = np.linspace(low - margin, high + margin, GRID_SIDE).T
    mesh = rows_from_arrays(np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2))
    names = schema.classes or ("rows",)
    table: dict = {"x": rows.numbers[:, 0], "y": rows.numbers[:, 1], "label": [names[int(y)] for y in rows.y]}
    chart = Points(
        x="x",
        y="y",
        series="label",
        regions=(density.predict(mesh) > threshold).reshape(GRID_SIDE, GRID_SIDE).astype(np.int8),
        region_names=schema.classes or ("rows", "flagged"),
        extent=tuple(axes[:, [0, -1]].ravel().tolist()),
        x_label=schema.numbers[0].name,
        y_label=schema.numbers[1].name,
    )
    yield Figure(
        "boundary", "What is flagged", "CV rows. Any row outside the inner region is flagged.", table, chart
    )


def present(result: AnomalyTraining, job: Job) -> Training:
    split, density, threshold = job.inputs["split"], result.density, result.threshold
    score, count = density.predict(split.cv), len(result.flagged["row"])
    caption = f"The model flags {counted(count, 'row')} of the file. outputs/flagged.csv lists them all."
    first = {name: cells[:LISTED_ROWS] for name, cells in result.flagged.items()}
    figures = [Figure("flagged", "The strangest rows", caption, first)]
    if is_labelled(split.cv):
        figures.append(precision_recall(evaluate(split.cv.data, score, split.share, threshold=threshold)))
    figures += [
        *boundary(density, split.cv, threshold),
        score_curve(split.cv, score, threshold, density.constant),
    ]
    unscored = "The test rows do not hold both kinds of row, so they have no precision or recall."
    return replace(
        result.training,
        figures=tuple(figures),
        notes=(unscored,) if split.share and not is_labelled(split.test) else (),
    )
