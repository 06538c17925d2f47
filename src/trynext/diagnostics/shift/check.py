"""New rows against a reference: what moved, what that does to the model, and what becomes of the score."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from trynext.arrays import Array
from trynext.data.dataset import Dataset
from trynext.diagnostics.shift.effects import ASKED_ROWS, Ask, by_effect, targets_as_outputs
from trynext.diagnostics.shift.expected_score import ScoreChange, estimated_score, score_change
from trynext.diagnostics.shift.moves import Move, moved_columns, restored
from trynext.diagnostics.shift.profile import profile, sampled
from trynext.diagnostics.shift.reference import Reference
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.scores import Estimate
from trynext.settings.thresholds.shift import ShiftLimits

SCORED_CELLS = 400_000  # rows times classes

Cause = Literal["relation", "overfitting", "either"]


@dataclass(frozen=True)
class Shift:
    reference: Reference
    metric: str
    compared: int  # columns
    retyped: list[str]  # columns of numbers that now hold text
    moves: list[Move]  # by effect
    unfamiliar: float  # the share of rows with a value that the reference all but lacked, where it matters
    suspect: list[Move]  # those with so many such rows that a fault of the file is likely
    repair: Estimate | None = None  # with labels: the gain from restoring the suspect columns
    change: ScoreChange | None = None  # with labels
    estimate: Estimate | None = None  # without
    cause: Cause = "relation"  # of the part of a fall that the inputs do not explain


def check_shift(
    reference: Reference,
    new: Evaluation,
    has_labels: bool,
    ask: Ask | None = None,
    examples: tuple[Dataset, Array] | None = None,
) -> Shift:
    """`new` is scored in the metric of the reference. `examples` are its rows and outputs, if at hand."""
    columns, score = new.data.table.columns, reference.score
    shared = [each for each in reference.columns if each.name in columns]
    profiles = [each for each in shared if each.fits(columns[each.name])]
    some = new[sampled(len(new), min(ShiftLimits.ROWS, SCORED_CELLS // max(len(new.classes), 1)))]
    data = some.data
    moves = by_effect(
        moved_columns(profiles, data), profiles, data, examples or (data, some.predictions), ask
    )
    marked = [
        (move, move.unfamiliar(data.cells([move.column])[move.column])) for move in moves if move.matters
    ]
    unfamiliar = np.any([np.zeros(len(data), bool), *(rows for _, rows in marked)], axis=0)
    suspect = [move for move, rows in marked if rows.mean() >= ShiftLimits.MOST_UNFAMILIAR]
    retyped = [each.name for each in shared if not each.fits(columns[each.name])]
    found = Shift(reference, new.metric.name, len(shared), retyped, moves, float(unfamiliar.mean()), suspect)

    few, mended = some, None
    if ask and suspect:
        few = some[sampled(len(some), 5 * ASKED_ROWS)]
        cells = few.data.cells([move.column for move in suspect])
        mended = ask(few.data, {move.column: restored(move, cells[move.column]) for move in suspect})
        if has_labels:
            found = replace(found, repair=replace(few, predictions=mended).gain_over(few))
    usable = {each.name for each in profiles}
    if (
        score is None
        or score.metric != new.metric.name
        or any(c.name not in usable for c in score.model.columns)
    ):
        return found
    if not has_labels:
        return replace(
            found, estimate=estimated_score(score, replace(few, threshold=score.threshold), mended)
        )
    some, actual = replace(some, threshold=score.threshold), replace(new, threshold=score.threshold).score()
    if np.isnan(actual.value + some.score().value):
        return found
    return replace(found, change=score_change(score, some, unfamiliar, actual))


def moves_between(train: Dataset, other: Dataset) -> list[Move]:
    """Between two parts of a split, by their effect on the training targets. No other target is read."""
    profiles, other = profile(train), other[sampled(len(other), ShiftLimits.ROWS)]
    examples = train[sampled(len(train), ShiftLimits.SUMMARISED_ROWS)]
    return by_effect(
        moved_columns(profiles, other), profiles, other, (examples, targets_as_outputs(examples))
    )
