"""The verdict in words: a headline, and the sentences behind it."""

import numpy as np

from trynext.contracts.numerals import number
from trynext.contracts.wording import counted
from trynext.diagnostics.forecast import FARTHEST
from trynext.tasks.supervised.diagnosis.assessment import Assessment
from trynext.tasks.supervised.diagnosis.remedies import family_name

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
    "remedy": "a remedy might help, but the CV rows cannot tell",
    "curve": "more rows might help, but the curve cannot tell",
    "goal": "the CV rows cannot tell whether the goal is met",
}


def headline(assessment: Assessment) -> str:
    judgement = assessment.judgement
    reasons = {
        "high_bias": "the goal is beyond these columns"
        if judgement.bias_rival is None
        else "the model underfits",
        "high_variance": "more rows would help" if judgement.variance_rival is None else "the model overfits",
        "both": "it misses patterns and fits noise"
        if judgement.bias_rival is not None
        else "more rows would help, but not reach the goal",
        "good_fit": "nothing that was tried helps enough to matter",
        "no_signal": "these columns do not predict the target",
        "inconclusive": _DOUBTS.get(judgement.doubt or "", ""),
    }
    return f"{VERDICTS[judgement.verdict].capitalize()}: {reasons[judgement.verdict]}"


def _scores(assessment: Assessment) -> str:
    case, label = assessment.case, assessment.case.metric.label
    chosen, baseline = case.chosen.candidate, case.selection.baseline.candidate
    return (
        f"{label[0].upper()}{label[1:]} is {number(chosen.train, 3)} on training rows and"
        f" {number(chosen.cv, 3)} on CV rows, where a constant scores {number(baseline.cv, 3)}."
    )


def _rival(assessment: Assessment, index: int) -> str:
    tried = assessment.trials.tried[index]
    candidate, action = tried.finalist.candidate, tried.remedy.action
    same = candidate.model == assessment.case.chosen.candidate.model
    who = f'"{action}"' if same else family_name(candidate)
    return f"{who} reaches {number(candidate.cv, 3)} on CV"


def _more_rows(assessment: Assessment) -> str:
    gain = number(assessment.evidence.more_rows.value, 2)
    if assessment.outlook is None:
        return f"the last doubling of the rows gained {gain}"
    return f"four times the rows should gain about {gain}"


def _faults(assessment: Assessment) -> list[str]:
    judgement, reasons = assessment.judgement, []
    if judgement.bias_rival is not None:
        reasons.append(
            f"{_rival(assessment, judgement.bias_rival)}, so there are patterns that this model misses"
        )
    elif judgement.variance_rival is not None:
        reasons.append(f"{_rival(assessment, judgement.variance_rival)}, so much of the gap is avoidable")
    if judgement.verdict != "high_bias" and judgement.rows_would_help:
        reasons.append(f"the learning curve is still falling: {_more_rows(assessment)}")
    elif judgement.verdict == "both" and judgement.bias_rival is not None:
        reasons.append("the gap between train and CV shows that it fits noise too")
    return reasons


def _no_fault(assessment: Assessment) -> str:
    evidence, tried = assessment.evidence, counted(len(assessment.trials.tried), "alternative")
    if evidence.is_exact:
        return "no error is left to remove"
    clear = [rival.gain.value for rival in evidence.rivals if rival.gain.low > 0]
    remedies = (
        f"the best of {tried} gains {number(max(clear), 2)}"
        if clear
        else f"of {tried} tried, none is clearly better"
    )
    too_little = f", where under {number(evidence.margin, 2)} is taken not to matter"
    if evidence.more_rows.value > evidence.margin:
        return f"{remedies}; {_more_rows(assessment)}" + (
            "" if assessment.judgement.rows_would_help else ", which is uncertain"
        )
    if evidence.fall is not None and evidence.fall.low > 0 and evidence.more_rows.value > evidence.margin / 4:
        return f"{remedies}, and {_more_rows(assessment)}{too_little}"
    return f"the learning curve has levelled off, and {remedies}" + (too_little if clear else "")


def _doubt(assessment: Assessment) -> str:
    case, evidence = assessment.case, assessment.evidence
    rows = counted(len(case.cv), "CV row")
    if assessment.judgement.doubt == "few_rows":
        units = len(np.unique(case.cv.unit))
        grouped = f" in {counted(units, 'independent group')}" if units < len(case.cv) else ""
        classes = f" for {len(case.cv.layout.classes)} classes" if case.cv.layout.classes else ""
        return f"with {rows}{grouped}{classes}, these scores could be far off"
    if assessment.judgement.doubt == "remedy":
        best = max(range(len(evidence.rivals)), key=lambda index: evidence.rivals[index].gain.value)
        return f"{_rival(assessment, best)}, but with {rows} that may be luck"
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
    if any(rival.gain.value >= shortfall.value for rival in assessment.evidence.rivals):
        return f"{missed}, and a remedy that was tried reaches it"
    return "; ".join(filter(None, [missed, rows_for_goal(assessment)]))


def evidence_of(assessment: Assessment) -> str:
    verdict = assessment.judgement.verdict
    if verdict == "no_signal":
        reason = "no model that was tried predicts unseen rows better than chance"
    elif verdict == "good_fit":
        reason = _no_fault(assessment)
    else:
        reason = _doubt(assessment) if verdict == "inconclusive" else "; and ".join(_faults(assessment))
    # A sentence that starts with a model's name keeps the spelling of its key.
    names = tuple(assessment.case.settings.families)
    sentences = [
        text if text.startswith(names) else text[0].upper() + text[1:]
        for text in (reason, _goal(assessment))
        if text
    ]
    return " ".join([_scores(assessment), *(f"{sentence}." for sentence in sentences)])
