"""Steps that change how the model is trained: more effort, leaving out suspect rows, using all rows."""

from dataclasses import astuple, dataclass

import numpy as np

from trynext.evaluation.scores import Estimate
from trynext.models.learner import Remedy
from trynext.settings.thresholds.feature_search import StepBudgets
from trynext.tasks.supervised.assessment import Assessment
from trynext.tasks.supervised.fold_count import keeps_cv_apart
from trynext.tasks.supervised.paired_refit import MeasuredStep, PairedRefit
from trynext.tasks.tabular.outcomes import TableSplit

NEXT_EFFORT = {"quick": "standard", "standard": "thorough"}


@dataclass(frozen=True)
class FurtherSteps:
    measured: list[MeasuredStep]
    skipped: list[Remedy]  # for want of budget


@dataclass(frozen=True)
class RefitForecast:
    """No unseen row is left to score a model of all rows, so its gain is read off the learning curve."""

    rows: int  # that the saved model learns from
    total: int
    gain: Estimate


def refit_forecast(assessment: Assessment, split: TableSplit) -> RefitForecast | None:
    """None where the model is refitted already, cannot be, or has no curve to go by."""
    experiment, curve = assessment.experiment, assessment.extrapolation
    if curve is None or experiment.settings.select.refit or split.by_time or split.whole is not None:
        return None
    train, total = len(split.train), len(split.train) + len(split.cv) + len(split.test)
    rows = train if keeps_cv_apart(experiment.settings, split) else train + len(split.cv)
    then, now = (np.array(astuple(curve.expected_gain(count / train))) for count in (total, rows))
    value, low, high = (then - now if rows > train else then).tolist()
    return RefitForecast(rows, total, Estimate(value, min(low, value), max(high, value)))


def further_steps(assessment: Assessment, has_suspects: bool) -> FurtherSteps:
    experiment, settings, steps = assessment.experiment, assessment.experiment.settings, FurtherSteps([], [])
    if not assessment.has_errors_to_study:
        return steps
    wanted = []
    if has_suspects and not settings.select.drop_suspects:
        remedy = Remedy("Leave the suspect rows out of training", {"select.drop_suspects": True})
        wanted.append((remedy, PairedRefit(experiment), StepBudgets.SUSPECTS))
    if effort := NEXT_EFFORT.get(settings.effort):
        remedy = Remedy(f"Spend more effort on the model ({effort})", {"effort": effort})
        refit = PairedRefit(experiment, anew=True)
        if refit.fold_cost(remedy.overrides) > refit.fold_cost({}):  # or else it would be the same model
            wanted.append((remedy, refit, StepBudgets.EFFORT))
    for remedy, refit, budget in wanted:
        experiment.progress(remedy.action)
        planned = refit.within(settings.diagnose.effort * budget, experiment.fold_count, remedy.overrides)
        if planned.proxy_rows and refit.anew:  # a cheap proxy cannot show what effort buys
            steps.skipped.append(remedy)
        elif step := planned.measure(remedy):
            steps.measured.append(step)
    return steps
