"""The anomalies that were missed, the false alarms, and the ratios that were tried."""

from collections.abc import Sequence
from dataclasses import replace

from trynext.arrays import Array
from trynext.data.features import Features
from trynext.diagnostics.by_refitting.remedies import RemedyResult
from trynext.evaluation.metrics import find_metric
from trynext.formatting import counted, number
from trynext.report.figure import Bars, Figure, interval_columns
from trynext.tasks.anomaly.outcomes import AnomalyErrors, AnomalySelection
from trynext.tasks.anomaly.predictor import reasons
from trynext.tasks.job import Job

SHOWN_ROWS = 20


def _listing(
    name: str, title: str, caption: str, selection: AnomalySelection, cv: Features, index: Array
) -> Figure:
    shown = index[:SHOWN_ROWS]
    table: dict = {"row": cv.row[shown], "score": selection.cv_scores[shown]}
    return Figure(name, title, caption, table | {"strangest features": reasons(selection.density, cv[shown])})


def _ratio_bars(results: Sequence[RemedyResult], label: str) -> Figure:
    names = [" / ".join(result.remedy.overrides["anomaly.ratios"][-1]) for result in results]
    table = {"feature": names, **interval_columns((result.gain for result in results), "gain")}
    caption = (
        "The ratios that set the missed anomalies furthest apart, each added to the model and measured."
        " The intervals allow for the search through all pairs."
    )
    chart = Bars(label="feature", value="gain", low="low", high="high", x_label=f"Gain in CV {label}")
    return Figure("ratio_features", "Ratio features", caption, table, chart)


def present(errors: AnomalyErrors, job: Job) -> AnomalyErrors:
    cv, selection = job.inputs["split"].cv, job.inputs["select"]
    figures = [_ratio_bars(errors.ratios, find_metric(selection.metric).label)] if errors.ratios else []
    if len(missed := errors.missed):
        caption = (
            f"{len(missed):,} of {cv.y.sum():,} CV anomalies score below the threshold of"
            f" {number(selection.threshold)}. These look the most ordinary."
        )
        figures.append(_listing("missed", "Missed anomalies", caption, selection, cv, missed))
    if len(false := errors.false_alarms):
        caption = f"Flagged, though labelled normal: {counted(len(false), 'CV row')}. Check these labels."
        figures.append(_listing("false_alarms", "False alarms", caption, selection, cv, false))
    return replace(errors, figures=tuple(figures))
