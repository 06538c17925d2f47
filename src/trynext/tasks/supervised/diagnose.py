"""The diagnose stage: a verdict, advice that was tried, a forecast, error slices and traps."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.errors import InputError
from trynext.contracts.exhibit import Exhibit
from trynext.contracts.job import Job
from trynext.contracts.numerals import number
from trynext.contracts.outcomes import Diagnosis
from trynext.contracts.wording import input_heading
from trynext.diagnostics import forecast
from trynext.diagnostics.association import strengths
from trynext.diagnostics.importance import importance
from trynext.diagnostics.suspects import suspects
from trynext.features.encoder import columns_of
from trynext.features.missing_codes import MissingCode, finding_of
from trynext.tasks.encoded import EncodedSplit
from trynext.tasks.split_notes import codes_in_use
from trynext.tasks.supervised import curves
from trynext.tasks.supervised.diagnosis import advice, traps
from trynext.tasks.supervised.diagnosis.assessment import Assessment, assess
from trynext.tasks.supervised.diagnosis.blanking import blanking
from trynext.tasks.supervised.diagnosis.case import Case
from trynext.tasks.supervised.diagnosis.conclusion import VERDICTS, evidence_of, headline
from trynext.tasks.supervised.diagnosis.error_slices import error_slices

SHUFFLED_ROWS = 600, 2000  # the fewest and the most CV rows
SHUFFLED_COLUMNS = 25, 100
SUSPECTS_COLUMNS = 6


def _importance(assessment: Assessment) -> Iterator[Exhibit]:
    case, model = assessment.case, assessment.curves.model
    columns = columns_of(case.train.layout)
    if len(columns) < 2 or not assessment.evidence.enough_rows:
        return
    cost = curves.refits_of(case.settings, case.train, case.cv, case.selection).work_per_prediction()
    width = case.cv.numbers.shape[1] + case.cv.codes.shape[1]
    predictions = (0.12 + 5e-6 * len(case.train)) / (cost + 3e-8 * width + 1e-7)
    tried = columns
    if len(columns) > (most := int(np.clip(predictions / SHUFFLED_ROWS[0], *SHUFFLED_COLUMNS))):
        predicted = case.chosen.cv_predictions
        strength = strengths(
            case.cv.with_target(predicted.argmax(axis=1) if predicted.ndim > 1 else predicted)
        )
        tried = sorted(columns, key=lambda column: -strength[column])[:most]
    count = min(int(np.clip(predictions / len(tried), *SHUFFLED_ROWS)), len(case.cv))
    rows = case.cv[np.arange(count) * len(case.cv) // count]
    rng = np.random.default_rng(case.settings.seed)
    found = importance(model, rows, tried, case.metric, case.selection.threshold, rng)
    yield found.exhibit(case.metric.label, len(columns))


def _suspects(assessment: Assessment, split: EncodedSplit, columns: list[str]) -> dict[str, Array | list]:
    """With the cells of those columns, by which a reader can judge the label."""
    if not assessment.has_errors_to_study:
        return {"row": []}
    found = suspects(assessment.unseen.rows, assessment.unseen.predictions)
    cells = split.cells(np.asarray(found["row"])).columns
    return found | {input_heading(name, found): cells[name].texts() for name in columns}


def _notes(assessment: Assessment, split: EncodedSplit) -> Iterator[str]:
    outlook, unused = assessment.outlook, split.training_rows - len(split.train)
    if assessment.has_errors_to_study and (objection := forecast.objection(assessment.curves.curve)):
        yield f"There is no forecast for more rows: {objection}."
    if outlook and unused > 0:
        gain = outlook.gain(min(split.training_rows / len(split.train), forecast.FARTHEST))
        worth = (
            "nothing that matters"
            if gain.high <= assessment.evidence.margin
            else f"about {number(gain.value, 2)}"
        )
        yield (
            f"This diagnosis rests on a sample. The file's other {unused:,} training rows should gain {worth}"
            f" in {assessment.case.metric.label} (at most {number(gain.high, 2)})."
        )
    if skipped := "; ".join(remedy.action for remedy in assessment.trials.skipped):
        yield f"Not tried, to save time: {skipped}. Raise diagnose.effort to try them."


def _check_goal(case: Case) -> None:
    goal, metric = case.settings.diagnose.goal, case.metric
    bounded = metric.higher_is_better or metric.name == "error"
    if goal is not None and not 0 <= goal <= (1 if bounded else np.inf):
        span = "between 0 and 1" if bounded else "of 0 or more"
        raise InputError(
            f"diagnose.goal is {goal:g}, but it is a value of {metric.label}. Give a number {span}."
        )


def _missing_codes(case: Case, split: EncodedSplit) -> list[MissingCode]:
    if not any(finding.kind == "missing_code" for finding in split.findings):
        return []
    return codes_in_use(case.settings, split.cells(split.train.row), split.encoder)


def run(job: Job) -> Diagnosis:
    split: EncodedSplit = job.inputs["split"]
    case = Case(job.settings, split.train, split.cv, job.inputs["select"])
    _check_goal(case)
    target = split.target.name if split.target else "target"
    assessment = assess(case, job.inputs["curves"])
    verdict, unseen = assessment.judgement.verdict, assessment.unseen
    dates = [column.name for column in split.encoder.formats if column.kind == "date"]
    slices = error_slices(assessment, dates) if assessment.has_errors_to_study else []
    leak = list(traps.leak(case, target))
    findings = (
        *leak,
        *traps.no_better_than_baseline(assessment),
        *traps.drift(case, target),
        *traps.dependent_rows(case, split, unseen, target),
        *(traps.label_noise(unseen, target) if assessment.has_errors_to_study else ()),
        *traps.skew(case, target),
    )
    codes = _missing_codes(case, split)
    blank = [blanking(case, codes, target)] if codes else []
    # A code that spoils the score makes the verdict, and the other steps, beside the point.
    spoils = any(step.gain for step in blank) or any(code.column == target for code in codes)
    if spoils:
        findings = (*findings, replace(finding_of(codes), urgent=True))
    helped, failed = advice.remedies(assessment)
    measured = [*helped, *advice.more_rows(assessment, split)]
    measured.sort(key=lambda step: ((step.low or 0) <= 0, -(step.gain or 0)))  # what is proven comes first
    first = [step for finding in leak for step in advice.without_leak(case, finding)]
    first, last = ([*first, *blank], []) if spoils else (first, blank)
    doubt = "the likely leak" if leak else "the code for missing values" if spoils else ""
    by_hand = advice.by_hand(assessment, slices, findings, bool(measured))
    outlook, importances = assessment.outlook, list(_importance(assessment))
    telling = importances[0].table["column"] if importances else columns_of(case.train.layout)
    return Diagnosis(
        verdict=verdict,
        headline=f"Check {doubt} first (with it: {VERDICTS[verdict]})" if doubt else headline(assessment),
        evidence=evidence_of(assessment),
        advice=(*first, *measured, *advice.fairer_splits(findings), *last, *by_hand),
        did_not_help=tuple(failed),
        forecast=outlook.forecasts() if outlook else (),
        slices=tuple(each.found.slice for each in slices),
        suspects=_suspects(assessment, split, list(telling)[:SUSPECTS_COLUMNS]),
        findings=findings,
        notes=tuple(_notes(assessment, split)),
        exhibits=(
            curves.exhibit(assessment.curves, case.selection, outlook, case.settings.diagnose.goal),
            *importances,
        ),
    )
