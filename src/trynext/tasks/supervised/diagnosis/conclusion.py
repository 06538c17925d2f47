"""The verdict in words: a headline, and the sentences behind it."""

import numpy as np

from trynext.contracts.numerals import number
from trynext.contracts.wording import counted
from trynext.diagnostics.forecast import FARTHEST
from trynext.tasks.supervised.diagnosis.assessment import Assessment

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
    evidence = assessment.evidence
    best = max((rival.gain.value for rival in evidence.rivals), default=0.0)
    return ", but only slightly" if best < 2 * evidence.margin else ""


def headline(assessment: Assessment) -> str:
    judgement = assessment.judgement
    rows = f"more rows {'should' if assessment.forecast_is_sure else 'may'} help"
    reasons = {
        "high_bias": "the goal is beyond these columns"
        if judgement.bias_rival is None
        else "the model underfits" + _extent(assessment),
        "high_variance": "the model overfits" + (f", and {rows}" if judgement.rows_would_help else ""),
        "both": "it misses patterns and fits noise"
        if judgement.bias_rival is not None
        else f"{rows}, but not reach the goal",
        "good_fit": "no clear fault, though some gain is still to be had"
        if assessment.advised or assessment.wants_rows
        else "nothing that was tried helps enough to matter",
        "no_signal": "these columns do not predict the target",
        "inconclusive": _DOUBTS.get(judgement.doubt or "", ""),
    }
    return f"{VERDICTS[judgement.verdict].capitalize()}: {reasons[judgement.verdict]}"


def _scores(assessment: Assessment) -> str:
    case, label = assessment.case, assessment.case.metric.label
    chosen, baseline = case.chosen.candidate, case.selection.baseline.candidate
    return (
        f"{label} is {case.shown(chosen.train)} on training rows and {case.shown(chosen.cv)} on CV rows,"
        f" where a constant scores {case.shown(baseline.cv)}"
    )


def _rival(assessment: Assessment, index: int) -> str:
    tried = assessment.trials.tried[index]
    return f"one remedy ({tried.phrase}) reaches {assessment.case.shown(tried.finalist.candidate.cv)} on CV"


def _forecast(assessment: Assessment) -> str:
    return f"four times the rows should gain about {number(assessment.evidence.more_rows.value, 2)}"


def _falling(assessment: Assessment) -> str:
    if assessment.outlook is None:
        return "the learning curve has fallen clearly over its last stretch"
    gain = _forecast(assessment) if assessment.forecast_is_sure else "how far it will fall is unsure"
    return f"the learning curve is still falling: {gain}"


def _faults(assessment: Assessment) -> list[str]:
    judgement, reasons = assessment.judgement, []
    bias, variance = judgement.bias_rival, judgement.variance_rival
    if bias is not None:
        reasons.append(f"{_rival(assessment, bias)}, so this model misses patterns")
    elif variance is not None:
        reasons.append(f"{_rival(assessment, variance)}, so this model's overfitting is avoidable")
    if judgement.rows_would_help:
        reasons.append(_falling(assessment))
    elif judgement.verdict == "high_variance" and variance is None and judgement.unproven is not None:
        reasons.append(f"that gap is far more than chance, and {_rival(assessment, judgement.unproven)}")
    elif bias is not None and variance is not None:
        reasons.append("the gap between train and CV shows that it fits noise too")
    return reasons


def _no_fault(assessment: Assessment) -> str:
    evidence = assessment.evidence
    if evidence.is_exact:
        return "no error is left to remove"
    tried = counted(len(evidence.rivals), "alternative")
    best = max((rival.gain.value for rival in evidence.rivals if rival.gain.low > 0), default=0.0)
    remedies = f"of {tried} tried, " + (
        f"the best gains {number(best, 2)}" if best else "none is clearly better"
    )
    limit = f"diagnose.tolerance sets the bar for a fault at {number(evidence.margin, 2)}"
    if assessment.wants_rows:
        rows, small = _forecast(assessment), evidence.more_rows.value <= evidence.margin
        return f"{remedies}, and {rows}" + (f"; {limit}" if small else "")
    if evidence.more_rows.value > evidence.margin or assessment.outlook is None:
        rows = "the learning curve shows no sure gain from more rows"
        return f"{remedies}, and {rows}" + (f"; {limit}" if best else "")
    return f"{remedies}, and {_forecast(assessment)}" + (f"; {limit}" if best else ", too little to matter")


def _doubt(assessment: Assessment) -> str:
    case, evidence = assessment.case, assessment.evidence
    rows = counted(len(case.cv), "CV row")
    if assessment.judgement.doubt == "few_rows":
        units = len(np.unique(case.cv.unit))
        grouped = f" in {counted(units, 'independent group')}" if units < len(case.cv) else ""
        classes = f" for {len(case.cv.layout.classes)} classes" if case.cv.layout.classes else ""
        return f"with {rows}{grouped}{classes}, these scores could be far off"
    if assessment.judgement.doubt == "remedy" and evidence.promising is not None:
        return f"{_rival(assessment, evidence.promising)}, but with {rows} that may be luck"
    return {
        "signal": f"with {rows}, neither a useful signal nor the lack of one can be ruled out",
        "baseline": "it ranks unseen rows better than chance, but its lead over a constant is unclear",
        "curve": f"the learning curve may still be falling, but with {rows} that may be luck",
    }.get(assessment.judgement.doubt or "", "")


def rows_for_goal(assessment: Assessment) -> str:
    """What it would take to reach the goal with more rows, or "" where that is not the question."""
    shortfall, outlook = assessment.evidence.shortfall, assessment.outlook
    if shortfall is None or shortfall.value <= 0 or outlook is None:
        return ""
    needed = outlook.factors_needed(shortfall.value)
    if needed.low == np.inf:
        return f"more rows alone will not reach it, even {FARTHEST} times as many"
    low, high = (
        f"{float(f'{factor * len(assessment.case.train):.2g}'):,.0f}" for factor in (needed.low, needed.high)
    )
    if needed.value == np.inf:
        return f"more rows alone are unlikely to reach it: at best it would take {low} training rows"
    if needed.high == np.inf:
        return f"reaching it would take at least {low} training rows, and perhaps far more"
    return f"reaching it would take {low} to {high} training rows"


def _goal(assessment: Assessment) -> str:
    shortfall, goal = assessment.evidence.shortfall, assessment.case.settings.diagnose.goal
    if shortfall is None:
        return ""
    doubt = "" if shortfall.low > 0 or shortfall.high < 0 else ", within the noise of the CV score"
    if shortfall.value <= 0:
        return f"the goal of {goal:g} is met{doubt}"
    missed = f"the goal of {goal:g} is missed by {number(shortfall.value, 2)}{doubt}"
    if any(gain.value >= shortfall.value for _, gain in assessment.advised):
        return f"{missed}, and the best remedy reaches it"
    return "; ".join(filter(None, [missed, rows_for_goal(assessment)]))


def evidence_of(assessment: Assessment) -> str:
    verdict = assessment.judgement.verdict
    if verdict == "no_signal":
        reason = "no model that was tried predicts unseen rows better than chance"
    elif verdict == "good_fit":
        reason = _no_fault(assessment)
    else:
        reason = _doubt(assessment) if verdict == "inconclusive" else "; and ".join(_faults(assessment))
    sentences = filter(None, (_scores(assessment), reason, _goal(assessment)))
    return " ".join(f"{text[0].upper()}{text[1:]}." for text in sentences)
