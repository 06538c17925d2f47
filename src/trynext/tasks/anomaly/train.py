"""Keep the chosen density, list the rows that it flags, and score it on the test rows."""

from dataclasses import replace
from functools import partial

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.exhibit import Exhibit
from trynext.contracts.job import Job
from trynext.contracts.outcomes import PARTS, Estimate, Training
from trynext.contracts.rows import Rows
from trynext.contracts.wording import counted
from trynext.models.anomaly.density import Density
from trynext.numerics import scores
from trynext.numerics.intervals import interval, share_interval
from trynext.numerics.scores import Score
from trynext.tables.writing import write_table
from trynext.tasks.anomaly import figures
from trynext.tasks.anomaly.judge import Judge, is_labelled
from trynext.tasks.anomaly.outcomes import AnomalySelection, AnomalySplit
from trynext.tasks.anomaly.predictor import AnomalyPredictor
from trynext.tasks.anomaly.reasons import reasons
from trynext.tasks.anomaly.select import threshold_of
from trynext.tasks.unsupervised import families_for
from trynext.tasks.whole import sources

SHOWN_ROWS = 20

# A flagged row's number, part, score, class and reasons
Flag = tuple[int, str, float, int, str]


def _survey(density: Density, threshold: float, part: str, rows: Rows) -> tuple[float, int, list[Flag]]:
    """The sum of the normal rows' scores, their count, and the flagged rows."""
    score = density.score(rows)
    normal, hit = rows.y == 0, score > threshold
    columns = rows.row[hit].tolist(), score[hit].tolist(), rows.y[hit].tolist(), reasons(density, rows[hit])
    flags = [(row, part, value, int(y), why) for row, value, y, why in zip(*columns, strict=True)]
    return float(score[normal].sum()), int(normal.sum()), flags


def _estimates(
    density: Density, threshold: float, rows: Rows, share: float, cost: float
) -> dict[str, Estimate]:
    """`cost` is the mean of -log p(x) over the part's normal rows."""
    score, normal = density.score(rows), rows.y == 0
    found = {}
    if normal.any():
        found["cost"] = interval(Score(cost, scores.mean(score[normal]).influence), rows.unit[normal])
        alarms = scores.recall(normal, score > threshold)
        found["false_alarm_rate" if share else "flagged"] = share_interval(alarms, rows.unit, normal.sum())
    return found | (
        Judge.of(rows.y, rows.unit, share).estimates(score, threshold) if is_labelled(rows) else {}
    )


def _named(split: AnomalySplit, row: Array) -> dict[str, list[str]]:
    """The rows' own names or ids: the first column that is no feature and has a value for nearly each row."""
    if split.sampled is not None:
        return {}
    used = {format.name for format in split.encoder.formats}
    for name, column in split.table.columns.items():
        if name not in used and len(np.unique(column.values)) > 0.9 * len(split.table):
            return {f"its {name}": column.take(row).texts()}
    return {}


def _flagged_rows(flags: list[Flag], split: AnomalySplit) -> Exhibit:
    flags, classes = sorted(flags, key=lambda flag: (-flag[2], flag[0])), split.cv.layout.classes
    row = np.array([flag[0] for flag in flags], np.int64)
    table: dict = {
        "row": row,
        **_named(split, row),
        "part": [flag[1] for flag in flags],
        "score": np.array([flag[2] for flag in flags]),
        **({"label": [classes[flag[3]] for flag in flags]} if classes else {}),
        "reasons": [flag[4] for flag in flags],
    }
    caption = f"The model flags {counted(len(flags), 'row')} of the file. outputs/flagged.csv lists them all."
    return Exhibit("flagged", "The strangest rows", caption, table)


def run(job: Job) -> Training:
    split: AnomalySplit = job.inputs["split"]
    selection: AnomalySelection = job.inputs["select"]
    density, threshold, chosen, cv = selection.density, selection.threshold, selection.chosen, split.cv
    with sources(split, job) as parts:
        if split.whole is not None:
            detector = families_for(job.settings, "anomaly")[chosen.model]
            density = detector.fit(parts[0], split.train, [chosen.params])[0]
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
    write_table(job.out / "outputs" / "flagged.csv", listing.table)
    score = density.score(cv)
    exhibits = [
        replace(listing, table={name: cells[:SHOWN_ROWS] for name, cells in listing.table.items()}),
        *figures.boundary(density, cv, threshold),
        figures.score_curve(cv, score, threshold, density.constant),
    ]
    if is_labelled(cv):
        exhibits.insert(1, figures.precision_recall(Judge.of(cv.y, cv.unit, split.share), score, threshold))
    unscored = split.share and not is_labelled(split.test)
    return Training(
        predictor=AnomalyPredictor(split.encoder, density, -threshold),
        metrics={part: {name: e.value for name, e in found.items()} for part, found in intervals.items()},
        intervals=intervals,
        exhibits=tuple(exhibits),
        notes=("The test rows do not hold both kinds of row, so they have no precision or recall.",)
        * bool(unscored),
    )
