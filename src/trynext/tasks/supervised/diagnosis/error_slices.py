"""Where the chosen model fails, and whether each such slice looks fixable or merely noisy."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.numerals import number
from trynext.contracts.rows import Rows
from trynext.diagnostics.close_calls import expected_losses
from trynext.diagnostics.conditions import Condition, conditions_on
from trynext.diagnostics.slices import MOST_SLICES, Errors, Found, find_slices
from trynext.numerics import scores
from trynext.numerics.intervals import interval
from trynext.numerics.metrics import decide
from trynext.tasks.supervised.diagnosis.assessment import Assessment
from trynext.tasks.supervised.diagnosis.case import Case

SEARCHED_ROWS = 12_000
LEVEL = 0.02  # for each of the two searches among classes
# Every classifier errs most near its boundary, so a slice of classes must be more than that: either a named
# segment with HARDER times the others' error, or have SURPRISE times the error that a flat boundary explains.
# The second kind could be a bend in the boundary, so it also needs SURPRISE times the error that the model
# expects, or FAR_HARDER times the others', or GUESSING times a constant's.
HARDER, FAR_HARDER, SURPRISE, GUESSING = 2.0, 3.0, 1.2, 0.92
# A slice is fixable if a remedy, or a shift of its predictions, removes this share of its excess error.
FIXABLE_SHARE = 0.25


@dataclass(frozen=True)
class ReadSlice:
    found: Found
    cured: bool  # by a model that was tried


def _losses(case: Case, y: Array, predicted: Array, threshold: float) -> Array:
    if case.metric.task == "regression":
        return np.abs(predicted - y) ** (1 if case.metric.name == "mae" else 2)
    if case.metric.name in ("error", "f1"):
        return 1.0 * (decide(predicted, threshold) != y)
    return scores.cross_entropy(y, predicted)


def _errors(case: Case, rows: Rows, predicted: Array) -> Errors:
    loss = _losses(case, rows.y, predicted, case.selection.threshold)
    return Errors(rows, loss, np.sqrt(loss) if case.metric.name == "rmse" else loss)


def _of_classes(
    case: Case, searched: Errors, predicted: Array, cv: Errors, conditions: Sequence[Condition]
) -> list[Found]:
    """First the error that closeness to the boundary leaves unexplained, then hard segments."""
    usual, usual_cv = expected_losses(searched.rows, predicted, searched.loss, cv.rows)
    beyond, beyond_cv = (
        replace(searched, signal=searched.loss - usual),
        replace(cv, signal=cv.loss - usual_cv),
    )
    y, called = cv.rows.y, case.chosen.cv_predictions
    constant = _losses(case, y, case.selection.baseline.cv_predictions, 0.5)
    paid, foreseen = (
        scores.cross_entropy(y, called),
        -(called * np.log(np.maximum(called, scores.LEAST_PROBABILITY))).sum(axis=1),
    )

    def is_notable(each: Found) -> bool:
        loss, inside = cv.loss[each.inside].mean(), each.inside
        surprises = SURPRISE * (loss - beyond_cv.signal[inside].mean()) <= loss
        oversure = paid[inside].mean() >= SURPRISE * foreseen[inside].mean()
        return surprises and (
            oversure or each.ratio >= FAR_HARDER or loss >= GUESSING * constant[inside].mean()
        )

    found = list(filter(is_notable, find_slices(beyond, beyond_cv, conditions, LEVEL)))
    segments = [condition for condition in conditions if condition.names_a_segment]
    covered = np.any([np.zeros(len(y), bool), *(each.inside for each in found)], axis=0)
    for each in find_slices(searched, cv, segments, LEVEL):
        within, without = each.inside & ~covered, ~each.inside & ~covered
        fresh = within.sum() > each.inside.sum() / 2 and without.any()
        if fresh and each.ratio >= HARDER and cv.loss[within].mean() >= HARDER * cv.loss[without].mean():
            found.append(each)
    return found[:MOST_SLICES]


def _read(assessment: Assessment, found: Found, loss: Array) -> ReadSlice:
    case, inside, tried = assessment.case, found.inside, assessment.trials.tried
    y, unit, predicted = case.cv.y[inside], case.cv.unit[inside], case.chosen.cv_predictions[inside]
    excess = loss[inside].mean() - loss[~inside].mean()
    size = (
        f"Its error is {found.ratio:.1f} times the other rows'."
        if found.ratio < 1000
        else "Nearly all the error is here."
    )

    def read(reading: str, cured: bool = False) -> ReadSlice:
        return ReadSlice(replace(found, slice=replace(found.slice, detail=f"{size} {reading}")), cured)

    cures = []
    for each in tried:
        theirs = _losses(case, y, each.finalist.cv_predictions[inside], each.finalist.threshold)
        cure = interval(scores.mean(loss[inside] - theirs), unit, len(tried))
        if cure.low > 0 and cure.value >= FIXABLE_SHARE * excess:
            cures.append((cure.value / loss[inside].mean(), each.remedy.action))
    if cures:
        share, action = max(cures)
        return read(f'Fixable: "{action}" removes {share:.0%} of it.', cured=True)
    classes = case.cv.layout.classes
    if len(classes) == 2:
        shift = interval(scores.mean(y - predicted[:, 1]), unit)
        if shift.low > 0.05 or shift.high < -0.05:
            return read(
                f"Likely fixable: {y.mean():.0%} are {classes[1]!r} where the model expects"
                f" {predicted[:, 1].mean():.0%}, so a feature that marks these rows should help."
            )
    elif not classes:
        shift = interval(scores.mean(y - predicted), unit)
        if shift.low * shift.high > 0 and shift.value**2 >= FIXABLE_SHARE * np.mean((y - predicted) ** 2):
            return read(
                f"Likely fixable: predictions are {number(abs(shift.value), 3)} too"
                f" {'low' if shift.value > 0 else 'high'} on average, so a feature that marks these rows"
                " should help."
            )
    return read(
        "Looks noisy: no model that was tried does much better here, so it needs new features or better"
        " labels."
    )


def error_slices(assessment: Assessment, dates: Sequence[str]) -> list[ReadSlice]:
    """Slices found on out-of-fold errors of training rows, and confirmed on CV rows."""
    case, folds = assessment.case, assessment.curves.out_of_fold
    if not assessment.evidence.enough_rows or len(folds.index) < 30:
        return []
    predicted = folds.predictions[:SEARCHED_ROWS]
    searched = _errors(case, case.train[folds.index[:SEARCHED_ROWS]], predicted)
    cv, conditions = _errors(case, case.cv, case.chosen.cv_predictions), conditions_on(searched.rows, dates)
    found = (
        _of_classes(case, searched, predicted, cv, conditions)
        if case.cv.layout.classes
        else find_slices(searched, cv, conditions)
    )
    return [_read(assessment, each, cv.loss) for each in found]
