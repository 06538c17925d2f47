"""Keep the chosen density, list the rows that it flags, and score it on the test rows."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from trynext.arrays import Array
from trynext.data.features import Features
from trynext.data.writing import write_table
from trynext.evaluation import scores
from trynext.evaluation.intervals import interval, share_interval
from trynext.evaluation.metrics import find_metric
from trynext.evaluation.partition import PARTS
from trynext.evaluation.scores import Estimate, Score
from trynext.models.anomaly.density import Density
from trynext.tasks.anomaly.outcomes import AnomalySelection, AnomalySplit
from trynext.tasks.anomaly.predictor import AnomalyPredictor, reasons
from trynext.tasks.anomaly.scoring import anomaly_scores, evaluate, is_labelled
from trynext.tasks.anomaly.select import threshold_of
from trynext.tasks.job import Job
from trynext.tasks.outcomes import Training, point_values
from trynext.tasks.tabular.full_dataset import sources

# A flagged row's number, part, score, class and reasons
Flag = tuple[int, str, float, int, str]


def _survey(density: Density, threshold: float, part: str, rows: Features) -> tuple[float, int, list[Flag]]:
    """The sum of the normal rows' scores, their count, and the flagged rows."""
    score = density.predict(rows)
    normal, hit = rows.y == 0, score > threshold
    columns = rows.row[hit].tolist(), score[hit].tolist(), rows.y[hit].tolist(), reasons(density, rows[hit])
    flags = [(row, part, value, int(y), why) for row, value, y, why in zip(*columns, strict=True)]
    return float(score[normal].sum()), int(normal.sum()), flags


def _estimates(
    density: Density, threshold: float, rows: Features, share: float, cost: float
) -> dict[str, Estimate]:
    """`cost` is the mean of -log p(x) over the part's normal rows."""
    score, normal = density.predict(rows), rows.y == 0
    found = {}
    if normal.any():
        found["cost"] = interval(Score(cost, scores.mean(score[normal]).influence), rows.group[normal])
        alarms = scores.recall(normal, score > threshold)
        found["false_alarm_rate" if share else "flagged"] = share_interval(alarms, rows.group, normal.sum())
    return found | (
        anomaly_scores(evaluate(rows.data, score, share, threshold=threshold)) if is_labelled(rows) else {}
    )


def _named(split: AnomalySplit, row: Array) -> dict[str, list[str]]:
    """The rows' own names or ids: the first column that is no feature and has a value for nearly each row."""
    if split.train.data.table_rows is not None:
        return {}
    used = {format.name for format in split.encoder.formats}
    for name, column in split.table.columns.items():
        if name not in used and len(np.unique(column.values)) > 0.9 * len(split.table):
            return {f"its {name}": column.take(row).texts()}
    return {}


def _flagged_rows(flags: list[Flag], split: AnomalySplit) -> dict[str, Any]:
    flags, classes = sorted(flags, key=lambda flag: (-flag[2], flag[0])), split.cv.schema.classes
    row = np.array([flag[0] for flag in flags], np.int64)
    table: dict = {
        "row": row,
        **_named(split, row),
        "part": [flag[1] for flag in flags],
        "score": np.array([flag[2] for flag in flags]),
        **({"label": [classes[flag[3]] for flag in flags]} if classes else {}),
        "reasons": [flag[4] for flag in flags],
    }
    return table


@dataclass(frozen=True)
class AnomalyTraining:
    training: Training
    density: Density
    threshold: float
    flagged: dict[str, Any]  # the columns of outputs/flagged.csv


def run(job: Job) -> AnomalyTraining:
    split: AnomalySplit = job.inputs["split"]
    selection: AnomalySelection = job.inputs["select"]
    density, threshold, chosen, cv = selection.density, selection.threshold, selection.chosen, split.cv
    with sources(split, job) as parts:
        if split.whole is not None:
            detector = job.task.learners(job.settings)[chosen.model]
            density = detector.fit_summed(parts[0], split.train, [chosen.params])[0]
            threshold = threshold_of(job.settings, density, split.train, cv, split.share)
        surveys = [
            part.map_reduce(partial(_survey, density, threshold, name))
            for name, part in zip(PARTS, parts, strict=False)
        ]
    intervals = {
        name: _estimates(density, threshold, rows, split.share, total / max(count, 1))
        for name, rows, (total, count, _) in zip(PARTS, (split.train, cv, split.test), surveys, strict=False)
    }
    listing = _flagged_rows([flag for *_, flags in surveys for flag in flags], split)
    write_table(job.out / "outputs" / "flagged.csv", listing)
    predictor = AnomalyPredictor(split.encoder, density, -threshold)
    score, test = None, split.test
    if is_labelled(test):
        metric = find_metric(selection.metric)
        score = evaluate(test.data, density.predict(test), split.share, metric, threshold).score()
    return AnomalyTraining(
        Training(predictor=predictor, metrics=point_values(intervals), intervals=intervals, test_score=score),
        density,
        threshold,
        listing,
    )
