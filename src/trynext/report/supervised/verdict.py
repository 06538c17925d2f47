"""The verdict in words: a headline, and the sentences behind it."""

import numpy as np

from trynext.diagnostics.verdict import is_rounding
from trynext.formatting import counted, format_score, number
from trynext.models.learner import Remedy
from trynext.report.supervised import time_baselines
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
    "one_class": "the training rows hold only one class",
    "few_rows": "too few rows to tell",
    "signal": "the model may be no better than chance",
    "baseline": "the model does not clearly beat the baseline",
    "remedy": "a remedy looks likely to help, but is unproven",
    "curve": "more rows might help, but the curve cannot tell",
    "goal": "the CV rows cannot tell whether the goal is met",
}


def _shows_features(assessment: Assessment) -> bool:
    """Whether the bias rests on new features, which gain more than any remedy that shows it."""
    fit, remedy = assessment.fit, assessment.verdict.faults.bias_remedy
    gain = assessment.feature_gain
    return fit.matters(gain) and (remedy is None or gain.value > fit.remedies[remedy].gain.value)


def _bias_headline(assessment: Assessment, rows: str) -> str:
    fit, faults = assessment.fit, assessment.verdict.faults
    if _shows_features(assessment):
        return "new features help" + (f", and {rows}" if faults.rows_would_help else "")
    if faults.bias_remedy is None:
        return (
            f"{rows}, but not reach the goal"
            if faults.rows_would_help
            else "the goal is beyond these columns"
        )
    if faults.variance:
        return "it misses patterns and fits noise"
    is_slight = fit.remedies[faults.bias_remedy].gain.value < VerdictLimits.SLIGHT * fit.margin
    return "the model underfits" + (", but only slightly" if is_slight else "")


def headline(assessment: Assessment) -> str:
    if losing := time_baselines.losing_headline(assessment):
        return losing
    verdict = assessment.verdict
    rows = f"more rows {'should' if assessment.forecast_is_sure else 'may'} help"
    reasons = {
        "high_variance": "the model overfits" + (f", and {rows}" if verdict.faults.rows_would_help else ""),
        "good_fit": "no clear fault, though some gain is still to be had"
        if assessment.has_steps
        else "nothing that was tried helps enough to matter",
        "no_signal": "these columns do not predict the target",
        "inconclusive": _DOUBTS.get(verdict.doubt or "", ""),
    }
    reason = _bias_headline(assessment, rows) if verdict.faults.bias else reasons[verdict.name]
    return f"{VERDICTS[verdict.name].capitalize()}: {reason}"


def _scores(assessment: Assessment) -> str:
    experiment, label = assessment.experiment, assessment.experiment.metric.label
    chosen, baseline = experiment.chosen.candidate, experiment.selection.baseline.candidate
    naive = time_baselines.best_in_words(assessment)
    return (
        f"{label} is {shown_score(experiment, chosen.train)} on training rows and"
        f" {shown_score(experiment, chosen.cv)} on CV rows,"
        f" where a constant scores {shown_score(experiment, baseline.cv)}{naive and f' and {naive}'}"
    )


def _remedy(assessment: Assessment, index: int) -> str:
    tried = assessment.fit.remedies[index]
    return (
        f"one remedy ({in_a_sentence(tried.remedy)}) reaches"
        f" {shown_score(assessment.experiment, tried.finalist.candidate.cv)} on CV"
    )


def _in_both_terms(assessment: Assessment, gain: float) -> str:
    return f"{number(gain, 2)} ({number(100 * gain / assessment.fit.cv.value, 2)}% of the error)"


def _forecast(assessment: Assessment) -> str:
    return (
        f"four times the rows should gain about {_in_both_terms(assessment, assessment.fit.more_rows.value)}"
    )


def _falling(assessment: Assessment) -> str:
    if assessment.extrapolation is None:
        return "the learning curve has fallen clearly over its last stretch"
    return _forecast(assessment) + ("" if assessment.forecast_is_sure else ", though that is a rough figure")


def _faults(assessment: Assessment) -> list[str]:
    faults, reasons = assessment.verdict.faults, []
    bias, variance = faults.bias_remedy, faults.variance_remedy
    if assessment.feature and _shows_features(assessment):
        gain = _in_both_terms(assessment, assessment.feature_gain.value)
        reasons.append(
            f"one step ({in_a_sentence(assessment.feature)}) gains {gain}, so this model misses patterns"
        )
    elif bias is not None:
        reasons.append(f"{_remedy(assessment, bias)}, so this model misses patterns")
    elif assessment.fit.matters(assessment.fit.missed):
        reasons.append("that takes no model, so this one misses patterns")
    elif variance is not None:
        reasons.append(f"{_remedy(assessment, variance)}, so this model's overfitting is avoidable")
    if faults.rows_would_help:
        reasons.append(_falling(assessment))
    elif bias is not None and variance is not None:
        reasons.append("the gap between train and CV shows that it fits noise too")
    return reasons


def _no_fault(assessment: Assessment) -> str:
    fit = assessment.fit
    if fit.is_exact:
        return "no error is left to remove"
    gains = [*(each.gain for each in fit.remedies), *assessment.further_gains]
    gains += [assessment.feature_gain] if assessment.feature else []
    best = max((each.value for each in gains if each.low > 0), default=0.0)
    remedies = f"of {counted(len(gains), 'alternative')} tried, " + (
        f"the best gains {_in_both_terms(assessment, best)}" if best else "none is clearly better"
    )
    rows = (
        _forecast(assessment) if assessment.extrapolation else "the curve shows no sure gain from more rows"
    )
    return f"{remedies}, and {rows}. A gain under {100 * fit.tolerance:g}% of the error counts as no fault"


def _doubt(assessment: Assessment) -> str:
    experiment, fit = assessment.experiment, assessment.fit
    rows = counted(len(experiment.cv), "CV row")
    if assessment.verdict.doubt == "one_class":
        only = experiment.train.data.classes[experiment.train.y[0]]
        return f"every training row is {only!r}, so the model cannot have learned to tell the classes apart"
    if assessment.verdict.doubt == "few_rows":
        groups = len(np.unique(experiment.cv.group))
        grouped = f" in {counted(groups, 'independent group')}" if groups < len(experiment.cv) else ""
        classes = f" for {len(experiment.cv.schema.classes)} classes" if experiment.cv.schema.classes else ""
        return f"with {rows}{grouped}{classes}, these scores could be far off"
    if assessment.verdict.doubt == "remedy" and fit.promising is not None:
        return f"{_remedy(assessment, fit.promising)}, but with {rows} that may be luck"
    return {
        "signal": f"with {rows}, neither a useful signal nor the lack of one can be ruled out",
        "baseline": "it ranks unseen rows better than chance, but has no clear lead over "
        + ("a naive forecast" if assessment.loses_to_naive else "a constant"),
        "curve": "the rows or groups are too few for a learning curve",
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
