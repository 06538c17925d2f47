"""The chosen model's learning curve, beside the baseline and the goal."""

from dataclasses import replace

from trynext.diagnostics.by_refitting.forecast import Extrapolation
from trynext.evaluation.metrics import find_metric
from trynext.formatting import format_score
from trynext.report.figure import Figure, Guide
from trynext.report.learning_curve import curve_plot, learning_curve_figure
from trynext.tasks.job import Job
from trynext.tasks.supervised.outcomes import SupervisedCurves, SupervisedSelection


def curve_figure(
    curves: SupervisedCurves,
    selection: SupervisedSelection,
    extrapolation: Extrapolation | None = None,
    goal: float | None = None,
) -> Figure:
    metric, baseline = find_metric(selection.metric), selection.baseline.candidate.cv
    guides = [] if goal is None else [Guide(label="goal", y=goal)]
    # A baseline far above the curves would squeeze them flat.
    if metric.loss(baseline) < 1.25 * curves.curve.cv.max():
        guides.append(Guide(label="baseline", y=baseline))
    remark = (
        "To save time, this is the curve of a quicker proxy for the chosen model, which itself scores"
        f" {format_score(selection.chosen.cv)} on CV."
    )
    remarks = [remark] * curves.is_proxy
    if (rows := len(curves.at_full)) < len(selection.cv_rows):
        remarks.append(f"It is measured on {rows:,} of the {len(selection.cv_rows):,} CV rows.")
    return learning_curve_figure(curves.curve, metric.label, extrapolation, tuple(guides), " ".join(remarks))


def present(curves: SupervisedCurves, job: Job) -> SupervisedCurves:
    return replace(
        curves, figures=(curve_figure(curves, job.inputs["select"]),), plots=curve_plot(curves.curve)
    )
