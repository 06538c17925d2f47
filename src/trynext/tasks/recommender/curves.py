"""The learning curve: the chosen recommender on fewer and fewer of the training ratings."""

from trynext.diagnostics.by_refitting.learning_curve import learning_curves
from trynext.diagnostics.by_refitting.refitter import CurvePlan, Refitter
from trynext.evaluation.metrics import find_metric
from trynext.settings.thresholds.unsupervised import RecommenderLimits
from trynext.tasks.job import Job
from trynext.tasks.recommender.outcomes import RatingsCurves, RatingsSelection, RatingsSplit, thinned


def run(job: Job) -> RatingsCurves:
    split: RatingsSplit = job.inputs["split"]
    selection: RatingsSelection = job.inputs["select"]
    options, chosen, metric = job.settings.curves, selection.chosen, find_metric(selection.metric)
    repeats = RecommenderLimits.CURVE_REPEATS if len(split.train) < RecommenderLimits.ONE_DRAW_FROM else 1
    plan = CurvePlan(
        options.points or RecommenderLimits.CURVE_POINTS, options.repeats or repeats, out_of_fold=False
    )
    refitter = Refitter(
        job.task.learners(job.settings)[chosen.model], chosen.params, split.train, thinned(split.cv), metric
    )
    return RatingsCurves(curve=learning_curves(refitter, plan, selection.ranker.factors, [metric]).curves[0])
