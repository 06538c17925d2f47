"""Steps that were measured by refitting the chosen model, and the refit on all rows, as advice."""

from collections.abc import Iterator
from dataclasses import replace

from trynext.report.advice import changes_in_words, measured, why_not
from trynext.tasks.outcomes import Advice
from trynext.tasks.supervised.assessment import Assessment
from trynext.tasks.supervised.further_steps import RefitForecast
from trynext.tasks.supervised.paired_refit import MeasuredStep


def step_advice(step: MeasuredStep, assessment: Assessment, which_rows: str = "") -> Advice:
    """Proven only if the gain is also large enough to advise."""
    experiment, gain = assessment.experiment, step.gain
    rows = f"{len(step.after):,} CV rows{which_rows}"
    changes = changes_in_words(step.before, step.after, [experiment.metric, experiment.plain_metric])
    advice = measured(step.remedy.action, gain, step.remedy.overrides, f"On {rows}, {changes}.")
    if assessment.fit.helps(gain):
        return advice
    return replace(advice, detail=f"{advice.detail} {why_not(gain)}", proven=False)


def refit_advice(forecast: RefitForecast | None, assessment: Assessment) -> Iterator[Advice]:
    if forecast and assessment.fit.helps(forecast.gain):
        detail = (
            f"The saved model has learned from {forecast.rows:,} rows. The gain is read off the learning"
            " curve, since no row would be left to score it. Do this last."
        )
        action = f"Refit on all {forecast.total:,} rows"
        yield replace(measured(action, forecast.gain, {"select.refit": True}, detail), proven=False)
