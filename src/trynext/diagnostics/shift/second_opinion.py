"""Whether a changed relation is real, or the model had merely learned from the reference's rows.

Both make the new rows' errors larger than the reference's. Trees that are fitted to part of the reference
tell them apart: only a real change makes those do worse on the new rows than on the rest of the reference.
"""

from dataclasses import replace

from trynext.data.dataset import Dataset
from trynext.diagnostics.from_predictions.conditions import describing_encoder
from trynext.diagnostics.from_predictions.residual_trees import fit_afresh
from trynext.diagnostics.shift.check import Cause, Shift, check_shift
from trynext.diagnostics.shift.expected_score import reference_score
from trynext.diagnostics.shift.profile import sampled
from trynext.evaluation.metrics import LOG_LOSS, RMSE
from trynext.settings.thresholds.evaluating import CorrectionLimits

FITTED_ROWS, FEWEST_GROUPS = 10_000, 20


def second_opinion(shift: Shift, old: Dataset, new: Dataset) -> Cause:
    """`old` holds the reference's rows, with their targets."""
    assert shift.change and shift.reference.score
    most = min(FITTED_ROWS, max(CorrectionLimits.BOOSTED_CELLS // max(len(old.classes), 1), 2000))
    old, new = (rows[sampled(len(rows), most)] for rows in (old.without(shift.retyped), new))
    encoder = describing_encoder(old)
    if not encoder.formats or old.group_count < FEWEST_GROUPS:
        return "either"
    metric = LOG_LOSS if old.classes else RMSE
    before, now = fit_afresh(encoder.transform(old), encoder.transform(new), metric)
    reference = replace(shift.reference, score=reference_score(before, shift.reference.columns))
    if (change := check_shift(reference, now, has_labels=True).change) is None:
        return "either"
    if change.relation.low > 0:
        return "relation"
    # The metrics may differ, so the two are compared as shares of their scores.
    own = shift.change.relation.value / max(shift.reference.score.value, 1e-300)
    return "overfitting" if change.relation.high < own * before.score().value else "either"
