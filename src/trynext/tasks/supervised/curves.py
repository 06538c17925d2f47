"""The curves stage: the chosen model's train and CV scores against the number of training rows."""

from trynext.diagnostics.by_refitting.learning_curve import learning_curves
from trynext.evaluation.splitters import OutOfFold
from trynext.models.blend import members_of
from trynext.models.families import cheap_proxy
from trynext.models.with_features import Pipeline
from trynext.settings.thresholds.selection import Budgets
from trynext.tasks.job import Job
from trynext.tasks.supervised.experiment import Experiment
from trynext.tasks.supervised.outcomes import SupervisedCurves


def measure_curves(experiment: Experiment) -> SupervisedCurves:
    refitter, settings = experiment.refitter(), experiment.settings
    allowed = settings.effort_options.curves * (Budgets.CURVE + Budgets.CURVE_PER_ROW * len(experiment.train))
    plan = refitter.plan(allowed, settings.curves.points, settings.curves.repeats)
    learner, params = cheap_proxy(settings, experiment.chosen.candidate)
    proxy = members_of(experiment.chosen.candidate)[0]["model"], params
    finalists = experiment.selection.finalists
    fitted = next(
        (each for each in finalists if (each.candidate.model, each.candidate.params) == proxy), None
    )
    model = fitted.model if fitted else learner.fit_one(experiment.train, params)
    metrics = list(dict.fromkeys([experiment.metric, experiment.plain_metric]))
    found = learning_curves(
        refitter,
        plan,
        Pipeline(experiment.encoder, model),
        metrics,
        fitted.cv_predictions if fitted else None,
    )
    return SupervisedCurves(
        curve=found.curves[0],
        plain_curve=found.curves[-1],
        out_of_fold=OutOfFold.of(experiment.train.data, ()) if refitter.further else found.out_of_fold,
        model=model,
        is_proxy=model is not experiment.chosen.model,
        at_half=found.at_half,
        at_full=found.at_full,
    )


def run(job: Job) -> SupervisedCurves:
    return measure_curves(Experiment.of(job))
