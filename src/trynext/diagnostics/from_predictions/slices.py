"""Where a model fails: slices that are found on some predictions and confirmed on others."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from trynext.data.features import Features
from trynext.diagnostics.from_predictions.conditions import Condition, conditions_on
from trynext.diagnostics.from_predictions.margin_baseline import expected_losses
from trynext.diagnostics.from_predictions.slice_search import Errors, FoundSlice, confirmed_slices
from trynext.evaluation import scores
from trynext.evaluation.evaluation import Evaluation
from trynext.features.encoder import fit_encoder
from trynext.settings.thresholds.errors import SliceLimits


def _of_classes(
    searched: Evaluation, confirming: Evaluation, conditions: Sequence[Condition]
) -> list[FoundSlice]:
    """Every classifier errs most near its boundary, so a slice must be more than that.

    First come slices of the error that closeness to the boundary leaves unexplained, then hard segments.
    """
    seen, cv, limits = Errors.of(searched), Errors.of(confirming), SliceLimits
    if not searched.metric.uses_threshold:
        # Log loss would carve out, from a slice that is wrong throughout, the part where the model is surest.
        seen, cv = (replace(each, signal=-np.expm1(-each.loss)) for each in (seen, cv))
    usual, usual_cv = expected_losses(seen.rows, searched.predictions, seen.signal, cv.rows)
    beyond, beyond_cv = replace(seen, signal=seen.signal - usual), replace(cv, signal=cv.signal - usual_cv)
    y, called = confirming.y, confirming.predictions
    shares = np.bincount(searched.y, minlength=len(searched.classes)) / len(searched)
    guessing = confirming.metric.losses(y, np.tile(shares, (len(y), 1)))
    paid = scores.cross_entropy(y, called)
    foreseen = -(called * np.log(np.maximum(called, scores.LEAST_PROBABILITY))).sum(axis=1)

    def is_notable(each: FoundSlice) -> bool:
        loss, inside = cv.loss[each.inside].mean(), each.inside
        surprises = limits.SURPRISE * usual_cv[inside].mean() <= cv.signal[inside].mean()
        # It could be a mere bend in the boundary, unless one of these holds too.
        overconfident = paid[inside].mean() >= limits.SURPRISE * foreseen[inside].mean()
        hopeless = loss >= limits.GUESSING * guessing[inside].mean()
        return surprises and (overconfident or each.ratio >= limits.FAR_HARDER or hopeless)

    found = list(filter(is_notable, confirmed_slices(beyond, beyond_cv, conditions, limits.CLASS_LEVEL)))
    segments = [condition for condition in conditions if condition.names_a_segment]
    covered = np.any([np.zeros(len(y), bool), *(each.inside for each in found)], axis=0)
    for each in confirmed_slices(seen, cv, segments, limits.CLASS_LEVEL):
        within, without = each.inside & ~covered, ~each.inside & ~covered
        fresh = within.sum() > each.inside.sum() / 2 and without.any()
        if (
            fresh
            and each.ratio >= limits.HARDER
            and cv.loss[within].mean() >= limits.HARDER * cv.loss[without].mean()
        ):
            found.append(each)
    return found[: limits.MOST_SLICES]


def error_slices(searched: Evaluation, confirming: Evaluation) -> list[FoundSlice]:
    """The two must share no group and, if both come with features, their encoder."""
    if len(searched) < 3 * SliceLimits.FEWEST_ROWS:
        return []
    searched = searched[: SliceLimits.SEARCHED_ROWS]
    if not (isinstance(searched.rows, Features) and isinstance(confirming.rows, Features)):
        encoder = fit_encoder(searched.data)  # one for both, or a condition would mean different rows in each
        searched, confirming = (
            replace(each, rows=encoder.transform(each.data)) for each in (searched, confirming)
        )
    columns = searched.data.table.columns
    conditions = conditions_on(searched.features, [name for name in columns if columns[name].kind == "date"])
    if searched.classes:
        return _of_classes(searched, confirming, conditions)
    return confirmed_slices(Errors.of(searched), Errors.of(confirming), conditions)
