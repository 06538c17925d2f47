"""Look at the anomalies that were missed, propose features that would catch them, and measure each."""

from collections.abc import Iterator

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.exhibit import Bars, Exhibit
from trynext.contracts.job import Job
from trynext.contracts.numerals import number, spelled
from trynext.contracts.outcomes import Advice
from trynext.contracts.rows import Rows
from trynext.contracts.settings import Settings
from trynext.contracts.wording import counted
from trynext.features.encoder import columns_of
from trynext.features.subset import without_columns
from trynext.models.anomaly.density import SAMPLE_ROWS
from trynext.models.anomaly.measures import log_size
from trynext.tasks.anomaly.judge import Judge, is_labelled
from trynext.tasks.anomaly.outcomes import AnomalyErrors, AnomalySelection, AnomalySplit
from trynext.tasks.anomaly.reasons import reasons
from trynext.tasks.anomaly.select import refit

MEASURED_RATIOS, SHOWN_ROWS = 3, 20
# Pairs are sought among this many features, for this many of the anomalies that score lowest.
MOST_FEATURES, MOST_MISSED = 200, 200
# No one anomaly counts for more standard deviations than this toward a ratio.
MOST_DEVIATIONS = 6.0


def _logs(rows: Rows, columns: Array) -> Array:
    numbers = rows.layout.numbers
    return np.column_stack([log_size(rows.numbers[:, j], numbers[j]) for j in columns])


def promising_ratios(train: Rows, missed: Rows) -> tuple[list[tuple[int, int]], int]:
    """The pairs whose ratio sets the missed rows furthest from normal ones, and the number compared."""
    columns = np.flatnonzero([number.distinct > 2 for number in train.layout.numbers])[:MOST_FEATURES]
    if len(columns) < 2 or not len(missed):
        return [], 0
    normal = _logs(train[:SAMPLE_ROWS], columns)
    centre = np.nanmean(normal, axis=0)
    normal, strange = np.nan_to_num(normal - centre), np.nan_to_num(_logs(missed, columns) - centre)
    covariance = normal.T @ normal / len(normal)
    a, b = np.triu_indices(len(columns), 1)
    # log(a / b) = log a - log b, so its variance follows from the covariance of the logs.
    variance = np.maximum(covariance[a, a] + covariance[b, b] - 2 * covariance[a, b], 1e-12)
    merit = np.minimum((strange[:, a] - strange[:, b]) ** 2 / variance, MOST_DEVIATIONS**2).mean(axis=0)
    best = np.argsort(-merit, kind="stable")[:MEASURED_RATIOS]
    return [(int(columns[a[pair]]), int(columns[b[pair]])) for pair in best], len(a)


def _ratios(
    settings: Settings, split: AnomalySplit, selection: AnomalySelection, missed: Rows
) -> Iterator[Advice]:
    judge, names = Judge.of(split.cv.y, split.cv.unit, split.share), selection.density.measures.names
    pairs, tries = promising_ratios(split.train, missed[:MOST_MISSED])
    for a, b in pairs:
        if {(a, b), (b, a)} & set(selection.density.measures.ratios):
            continue
        ratios = (*settings.anomaly.ratios, (names[a], names[b]))
        score = refit(settings.changed({"anomaly.ratios": ratios}), selection.chosen, split.train).score(
            split.cv
        )
        gain = judge.gain(selection.metric, score, selection.cv_scores, tries)
        detail = (
            f"On CV rows it gives {judge.mistakes(score)}, against {judge.mistakes(selection.cv_scores)}."
        )
        action, overrides = f"Add the ratio {names[a]} / {names[b]}", spelled({"anomaly.ratios": ratios})
        yield Advice(action, gain.value, gain.low, gain.high, overrides, detail)


def _distraction(settings: Settings, split: AnomalySplit, selection: AnomalySelection) -> Iterator[Advice]:
    """Leaving out the column that does most to make normal rows outscore anomalies."""
    cv, layout, score = split.cv, split.cv.layout, selection.cv_scores
    judge, surprises = Judge.of(cv.y, cv.unit, split.share), selection.density.surprises(cv)
    sources = [number.column for number in layout.numbers] + [""] * len(settings.anomaly.ratios)
    sources += [category.column for category in layout.categories]
    needed = {"", *(name for pair in settings.anomaly.ratios for name in pair)}
    loudest = np.argsort(-surprises[~judge.actual & (score > np.median(score[judge.actual]))].sum(axis=0))
    columns = [name for name in dict.fromkeys(sources[j] for j in loudest) if name not in needed][:SHOWN_ROWS]
    if len(columns_of(layout)) < 2 or not columns:
        return

    def without(name: str) -> float:
        return judge.measure(
            selection.metric, score - surprises[:, np.array(sources) == name].sum(axis=1)
        ).value

    column = max(columns, key=without)
    train, cv = (without_columns(rows, [column]) for rows in (split.train, cv))
    gain = judge.gain(
        selection.metric, refit(settings, selection.chosen, train).score(cv), score, len(columns)
    )
    overrides = spelled({"data.drop": [*settings.data.drop, column]})
    detail = "Its odd values are mostly on normal rows."
    yield Advice(f"Leave out {column!r}", gain.value, gain.low, gain.high, overrides, detail)


def _listing(
    name: str, title: str, caption: str, selection: AnomalySelection, cv: Rows, index: Array
) -> Exhibit:
    shown = index[:SHOWN_ROWS]
    table: dict = {"row": cv.row[shown], "score": selection.cv_scores[shown]}
    return Exhibit(
        name, title, caption, table | {"strangest features": reasons(selection.density, cv[shown])}
    )


def _ratio_bars(trials: list[Advice], metric: str) -> Exhibit:
    table: dict = {
        "feature": [advice.action.removeprefix("Add the ratio ") for advice in trials],
        "gain": [advice.gain for advice in trials],
        "low": [advice.low for advice in trials],
        "high": [advice.high for advice in trials],
    }
    caption = (
        "The ratios that set the missed anomalies furthest apart, each added to the model and measured."
        " The intervals allow for the search through all pairs."
    )
    label = f"Gain in CV {metric.replace('_', ' ')}"
    chart = Bars(label="feature", value="gain", low="low", high="high", x_label=label)
    return Exhibit("ratio_features", "Ratio features", caption, table, chart)


def run(job: Job) -> AnomalyErrors:
    split: AnomalySplit = job.inputs["split"]
    selection: AnomalySelection = job.inputs["select"]
    cv, score = split.cv, selection.cv_scores
    if not is_labelled(cv):
        return AnomalyErrors()
    order = np.argsort(score, kind="stable")
    actual, flagged = cv.y[order] == 1, score[order] > selection.threshold
    missed, false = order[actual & ~flagged], order[~actual & flagged][::-1]
    # A poor detector has its best F1 where it flags nearly everything. The faintest half then count.
    faint = missed if len(missed) or not len(false) else order[actual][: -(-actual.sum() // 2)]
    ratios = list(_ratios(job.settings, split, selection, cv[faint]))
    exhibits = [_ratio_bars(ratios, selection.metric)] if ratios else []
    if len(missed):
        caption = (
            f"{len(missed):,} of {actual.sum():,} CV anomalies score below the threshold of"
            f" {number(selection.threshold)}. These look the most ordinary."
        )
        exhibits.append(_listing("missed", "Missed anomalies", caption, selection, cv, missed))
    if len(false):
        caption = f"Flagged, though labelled normal: {counted(len(false), 'CV row')}. Check these labels."
        exhibits.append(_listing("false_alarms", "False alarms", caption, selection, cv, false))
    dropping = _distraction(job.settings, split, selection) if len(faint) else ()
    return AnomalyErrors(exhibits=tuple(exhibits), trials=(*ratios, *dropping))
