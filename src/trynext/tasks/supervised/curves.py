"""The curves stage: the chosen model's train and CV scores against the number of training rows."""

from trynext.diagnostics.by_refitting.learning_curve import learning_curves
from trynext.models.families import cheap_proxy
from trynext.models.with_features import Pipeline
from trynext.settings.thresholds.selection import Budgets
from trynext.tasks.job import Job
from trynext.tasks.supervised.experiment import Experiment
from trynext.tasks.supervised.outcomes import SupervisedCurves


def measure_curves(experiment: Experiment) -> SupervisedCurves:
    refitter, options = experiment.refitter(), experiment.settings.curves
    plan = refitter.plan(
        Budgets.CURVE + Budgets.CURVE_PER_ROW * len(experiment.train), options.points, options.repeats
    )
    fitted = (
        each.model for each in experiment.selection.finalists if each.candidate.params == refitter.params
    )
    learner, params = cheap_proxy(experiment.settings, experiment.chosen.candidate)
    model = next(fitted, None) or learner.fit_one(experiment.train, params)
    metrics = list(dict.fromkeys([experiment.metric, experiment.plain_metric]))
    found = learning_curves(refitter, plan, Pipeline(experiment.encoder, model), metrics)
    return SupervisedCurves(
        curve=found.curves[0],
        plain_curve=found.curves[-1],
        out_of_fold=found.out_of_fold,
        model=model,
        is_proxy=model is not experiment.chosen.model,
        at_half=found.at_half,
    )


def run(job: Job) -> SupervisedCurves:
    return measure_curves(Experiment.of(job))
