"""The verdict in words: a headline, and the sentences behind it."""

import numpy as np

from trynext.diagnostics.verdict import is_rounding
from trynext.formatting import counted, format_score, number
from trynext.models.learner import Remedy
from trynext.settings.thresholds.verdict import ForecastLimits, VerdictLimits
from trynext.tasks.supervised.assessment import Assessment
from trynext.tasks.supervised.experiment import Experiment

VERDICTS = {
    "high_bias": "high bias",
    "high_variance": "high variance",
    "both": "high bias and high variance",
    "good_fit": "good fit",
    "no_signal": "no signal",
    "inconclusive": "inconclusive",
}
_DOUBTS = {
    "few_rows": "too few rows to tell",
    "signal": "the model may be no better than chance",
    "baseline": "the model does not clearly beat the baseline",
    "remedy": "a remedy looks likely to help, but is unproven",
    "curve": "more rows might help, but the curve cannot tell",
    "goal": "the CV rows cannot tell whether the goal is met",
}


def _extent(assessment: Assessment) -> str:
    fit = assessment.fit
    best = max((each.gain.value for each in fit.remedies), default=0.0)
    return ", but only slightly" if best < VerdictLimits.SLIGHT * fit.margin else ""


def headline(assessment: Assessment) -> str:
    verdict = assessment.verdict
    rows = f"more rows {'should' if assessment.forecast_is_sure else 'may'} help"
    reasons = {
        "high_bias": "the goal is beyond these columns"
        if verdict.faults.bias_remedy is None
        else "the model underfits" + _extent(assessment),
        "high_variance": "the model overfits" + (f", and {rows}" if verdict.faults.rows_would_help else ""),
        "both": "it misses patterns and fits noise"
        if verdict.faults.bias_remedy is not None
        else f"{rows}, but not reach the goal",
        "good_fit": "no clear fault, though some gain is still to be had"
        if assessment.advised or assessment.wants_rows
        else "nothing that was tried helps enough to matter",
        "no_signal": "these columns do not predict the target",
        "inconclusive": _DOUBTS.get(verdict.doubt or "", ""),
    }
    return f"{VERDICTS[verdict.name].capitalize()}: {reasons[verdict.name]}"


def _scores(assessment: Assessment) -> str:
    experiment, label = assessment.experiment, assessment.experiment.metric.label
    chosen, baseline = experiment.chosen.candidate, experiment.selection.baseline.candidate
    return (
        f"{label} is {shown_score(experiment, chosen.train)} on training rows and"
        f" {shown_score(experiment, chosen.cv)} on CV rows,"
        f" where a constant scores {shown_score(experiment, baseline.cv)}"
    )


def _remedy(assessment: Assessment, index: int) -> str:
    tried = assessment.fit.remedies[index]
    return (
        f"one remedy ({in_a_sentence(tried.remedy)}) reaches"
        f" {shown_score(assessment.experiment, tried.finalist.candidate.cv)} on CV"
    )


def _forecast(assessment: Assessment) -> str:
    return f"four times the rows should gain about {number(assessment.fit.more_rows.value, 2)}"


def _falling(assessment: Assessment) -> str:
    if assessment.extrapolation is None:
        return "the learning curve has fallen clearly over its last stretch"
    gain = _forecast(assessment) if assessment.forecast_is_sure else "how far it will fall is unsure"
    return f"the learning curve is still falling: {gain}"


def _faults(assessment: Assessment) -> list[str]:
    verdict, reasons = assessment.verdict, []
    bias, variance = verdict.faults.bias_remedy, verdict.faults.variance_remedy
    if bias is not None:
        reasons.append(f"{_remedy(assessment, bias)}, so this model misses patterns")
    elif variance is not None:
        reasons.append(f"{_remedy(assessment, variance)}, so this model's overfitting is avoidable")
    if verdict.faults.rows_would_help:
        reasons.append(_falling(assessment))
    elif verdict.name == "high_variance" and variance is None and verdict.faults.unproven is not None:
        reasons.append(
            f"that gap is far more than chance, and {_remedy(assessment, verdict.faults.unproven)}"
        )
    elif bias is not None and variance is not None:
        reasons.append("the gap between train and CV shows that it fits noise too")
    return reasons


def _no_fault(assessment: Assessment) -> str:
    fit = assessment.fit
    if fit.is_exact:
        return "no error is left to remove"
    tried = counted(len(fit.remedies), "alternative")
    best = max((each.gain.value for each in fit.remedies if each.gain.low > 0), default=0.0)
    remedies = f"of {tried} tried, " + (
        f"the best gains {number(best, 2)}" if best else "none is clearly better"
    )
    limit = f"diagnose.tolerance sets the bar for a fault at {number(fit.margin, 2)}"
    if assessment.wants_rows:
        rows, small = _forecast(assessment), fit.more_rows.value <= fit.margin
        return f"{remedies}, and {rows}" + (f"; {limit}" if small else "")
    if fit.more_rows.value > fit.margin or assessment.extrapolation is None:
        rows = "the learning curve shows no sure gain from more rows"
        return f"{remedies}, and {rows}" + (f"; {limit}" if best else "")
    return f"{remedies}, and {_forecast(assessment)}" + (f"; {limit}" if best else ", too little to matter")


def _doubt(assessment: Assessment) -> str:
    experiment, fit = assessment.experiment, assessment.fit
    rows = counted(len(experiment.cv), "CV row")
    if assessment.verdict.doubt == "few_rows":
        groups = len(np.unique(experiment.cv.group))
        grouped = f" in {counted(groups, 'independent group')}" if groups < len(experiment.cv) else ""
        classes = f" for {len(experiment.cv.schema.classes)} classes" if experiment.cv.schema.classes else ""
        return f"with {rows}{grouped}{classes}, these scores could be far off"
    if assessment.verdict.doubt == "remedy" and fit.promising is not None:
        return f"{_remedy(assessment, fit.promising)}, but with {rows} that may be luck"
    return {
        "signal": f"with {rows}, neither a useful signal nor the lack of one can be ruled out",
        "baseline": "it ranks unseen rows better than chance, but its lead over a constant is unclear",
        "curve": f"the learning curve may still be falling, but with {rows} that may be luck",
    }.get(assessment.verdict.doubt or "", "")


def rows_for_goal(assessment: Assessment) -> str:
    """What it would take to reach the goal with more rows, or "" where that is not the question."""
    shortfall, extrapolation = assessment.fit.shortfall, assessment.extrapolation
    if shortfall is None or shortfall.value <= 0 or extrapolation is None:
        return ""
    needed = extrapolation.factors_needed(shortfall.value)
    if needed.low == np.inf:
        return f"more rows alone will not reach it, even {ForecastLimits.FARTHEST} times as many"
    low, high = (
        f"{float(f'{factor * len(assessment.experiment.train):.2g}'):,.0f}"
        for factor in (needed.low, needed.high)
    )
    if needed.value == np.inf:
        return f"more rows alone are unlikely to reach it: at best it would take {low} training rows"
    if needed.high == np.inf:
        return f"reaching it would take at least {low} training rows, and perhaps far more"
    return f"reaching it would take {low} to {high} training rows"


def _goal(assessment: Assessment) -> str:
    shortfall, goal = assessment.fit.shortfall, assessment.experiment.settings.diagnose.goal
    if shortfall is None:
        return ""
    doubt = "" if shortfall.low > 0 or shortfall.high < 0 else ", within the noise of the CV score"
    if shortfall.value <= 0:
        return f"the goal of {goal:g} is met{doubt}"
    missed = f"the goal of {goal:g} is missed by {number(shortfall.value, 2)}{doubt}"
    if any(each.gain.value >= shortfall.value for each in assessment.advised):
        return f"{missed}, and the best remedy reaches it"
    return "; ".join(filter(None, [missed, rows_for_goal(assessment)]))


def evidence_of(assessment: Assessment) -> str:
    name = assessment.verdict.name
    if name == "no_signal":
        reason = "no model that was tried predicts unseen rows better than chance"
    elif name == "good_fit":
        reason = _no_fault(assessment)
    else:
        reason = _doubt(assessment) if name == "inconclusive" else "; and ".join(_faults(assessment))
    sentences = filter(None, (_scores(assessment), reason, _goal(assessment)))
    return " ".join(f"{text[0].upper()}{text[1:]}." for text in sentences)


def shown_score(experiment: Experiment, score: float) -> str:
    """A score in the metric, with rounding error shown as none."""
    exact = is_rounding(experiment.metric.loss(score), experiment.baseline_loss)
    return format_score(experiment.metric.loss(0.0) if exact else score)


def in_a_sentence(remedy: Remedy) -> str:
    return remedy.action[0].lower() + remedy.action[1:]
