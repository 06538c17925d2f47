"""Where the chosen model fails, and whether each such slice looks fixable or merely noisy."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.numerals import number
from trynext.contracts.rows import Rows
from trynext.diagnostics.close_calls import expected_losses
from trynext.diagnostics.conditions import Condition, conditions_on
from trynext.diagnostics.slices import LEAST_RATIO, MOST_SLICES, Errors, Found, find_slices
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
# It is short of rows if the last doubling of them removed this share of its error.
FALLING_SHARE = 0.15

Need = Literal["rows", "features", None]


@dataclass(frozen=True)
class ReadSlice:
    found: Found
    needs: Need  # from the user


def _losses(case: Case, y: Array, predicted: Array, threshold: float) -> Array:
    if case.metric.task == "regression":
        return np.abs(predicted - y) ** (1 if case.metric.name == "mae" else 2)
    if case.metric.name in ("error", "f1"):
        return 1.0 * (decide(predicted, threshold) != y)
    return scores.cross_entropy(y, predicted)


def _errors(case: Case, rows: Rows, predicted: Array) -> Errors:
    loss = _losses(case, rows.y, predicted, case.selection.threshold)
    signed = np.zeros(len(rows)) if rows.layout.classes else rows.y - predicted
    return Errors(rows, loss, np.sqrt(loss) if case.metric.name == "rmse" else loss, signed)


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


def _cure(assessment: Assessment, inside: Array, loss: Array) -> str | None:
    case, tried = assessment.case, assessment.trials.tried
    y, unit, excess = case.cv.y[inside], case.cv.unit[inside], loss[inside].mean() - loss[~inside].mean()
    cures = []
    for each, rival in zip(tried, assessment.evidence.rivals, strict=True):
        theirs = _losses(case, y, each.finalist.cv_predictions[inside], each.finalist.threshold)
        cure = interval(scores.mean(loss[inside] - theirs), unit, len(tried))
        if cure.low > 0 and cure.value >= FIXABLE_SHARE * excess:
            cures.append((rival.advised, cure.value / loss[inside].mean(), each.phrase))
    if not cures:
        return None
    _, share, remedy = max(cures)
    return f"Fixable: one remedy ({remedy}) removes {share:.0%} of it."


def one_sidedness(case: Case, inside: Array) -> str:
    """How the predictions for these CV rows are off to one side; "" if they are not."""
    y, unit, predicted = case.cv.y[inside], case.cv.unit[inside], case.chosen.cv_predictions[inside]
    classes, sign = case.cv.layout.classes, ""
    if len(classes) == 2:
        shift = interval(scores.mean(y - predicted[:, 1]), unit)
        if shift.low > 0.05 or shift.high < -0.05:
            sign = f"{y.mean():.0%} are {classes[1]!r} where the model expects {predicted[:, 1].mean():.0%}"
    elif not classes:
        shift = interval(scores.mean(y - predicted), unit)
        if shift.low * shift.high > 0 and shift.value**2 >= FIXABLE_SHARE * np.mean((y - predicted) ** 2):
            side = "low" if shift.value > 0 else "high"
            sign = f"predictions are {number(abs(shift.value), 3)} too {side} on average"
    return sign


def _shift(case: Case, inside: Array) -> str | None:
    sign = one_sidedness(case, inside)
    return f"Likely fixable: {sign}, so a feature that marks these rows should help." if sign else None


def _shortage(assessment: Assessment, inside: Array) -> str | None:
    case, curves = assessment.case, assessment.curves
    if not assessment.wants_rows:
        return None
    rows = case.cv[np.flatnonzero(inside)[:SEARCHED_ROWS]]
    before, now = (
        _losses(case, rows.y, model.predict(rows), case.selection.threshold)
        for model in (curves.half, curves.model)
    )
    fall = interval(scores.mean(before - now), rows.unit)
    if fall.low <= 0 or (share := fall.value / before.mean()) < FALLING_SHARE:
        return None
    return f"Likely fixable by more rows: the last doubling of the rows removed {share:.0%} of it."


def _scale(case: Case, inside: Array) -> str | None:
    predicted = case.chosen.cv_predictions
    if case.cv.layout.classes or case.cv.y.min() < 0 or predicted[~inside].mean() <= 0:
        return None
    errors = np.abs(case.cv.y - predicted)
    larger, worse = (each[inside].mean() / (each[~inside].mean() or 1) for each in (predicted, errors))
    if larger < LEAST_RATIO or worse >= LEAST_RATIO * larger:
        return None
    return f"Looks noisy: the target is {larger:.1f} times as large here, and its errors grow with it."


def _noise(case: Case, inside: Array) -> str:
    classes, share = case.cv.layout.classes, case.cv.y[inside].mean()
    mixed = ""
    if len(classes) == 2 and 0.25 < share < 0.75:
        mixed = f" the classes are mixed ({share:.0%} are {classes[1]!r}), and"
    return f"Looks noisy:{mixed} no model that was tried does much better here."


def _read(assessment: Assessment, found: Found, loss: Array) -> ReadSlice:
    case, inside = assessment.case, found.inside
    readings: tuple[tuple[str | None, Need], ...] = (
        (_cure(assessment, inside, loss), None),
        (_shift(case, inside), "features"),
        (_shortage(assessment, inside), "rows"),
        (_scale(case, inside), None),
        (_noise(case, inside), "features"),
    )
    reading, needs = next(pair for pair in readings if pair[0])
    error = {"rmse": "squared error", "f1": "error rate"}.get(case.metric.name, case.metric.label)
    error = "log loss" if case.metric.name in ("roc_auc", "average_precision") else error
    size = f"Its {error} is {found.ratio:.1f} times the other rows'."
    detail = f"{size if found.ratio < 1000 else 'Nearly all the error is here.'} {reading}"
    return ReadSlice(replace(found, slice=replace(found.slice, detail=detail)), needs)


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
