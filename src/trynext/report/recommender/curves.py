"""A recommender's learning curve."""

from dataclasses import replace

from trynext.diagnostics.by_refitting.forecast import extrapolate
from trynext.evaluation.metrics import find_metric
from trynext.report.learning_curve import curve_plot, learning_curve_figure
from trynext.tasks.job import Job
from trynext.tasks.recommender.outcomes import RatingsCurves


def present(curves: RatingsCurves, job: Job) -> RatingsCurves:
    curve, label = curves.curve, find_metric(job.inputs["select"].metric).label
    by_time = job.inputs["split"].train.by_time
    remark = "Each row is a rating." if by_time else "Rows are ratings by the same users of the same items."
    if curve.train[-1] < curve.train.max() - curve.train_margin[-1]:
        remark += " Train error falls where there are enough of them for tastes to outweigh the fixed lambda."
    figure = learning_curve_figure(curve, label, extrapolate(curve), (), remark)
    return replace(curves, figures=(figure,), plots=curve_plot(curve))
