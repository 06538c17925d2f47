"""Columns that moved, in words."""

from collections.abc import Sequence

import numpy as np

from trynext.data.dataset import Dataset
from trynext.diagnostics.shift.check import moves_between
from trynext.diagnostics.shift.gross import GrossShift
from trynext.diagnostics.shift.moves import Move
from trynext.formatting import counted, number
from trynext.tasks.outcomes import Finding

NAMED = 3


def _shares(what: str, move: Move, place: int) -> str:
    return f"{what} in {move.now.shares[place]:.0%} of rows, against {move.before.shares[place]:.0%}"


def _of_numbers(move: Move) -> str:
    before, now = move.before, move.now
    if not (len(before.quantiles) and len(now.quantiles)) or (
        abs(now.shares[-1] - before.shares[-1]) >= move.gap / 2
    ):
        return _shares("blank", move, -1)
    new, old = (np.quantile(each.quantiles, [0.1, 0.5, 0.9], method="nearest") for each in (now, before))
    if (new == old).all():
        changes = np.cumsum(now.shares - before.shares)[:-2]
        cut = int(np.abs(changes).argmax())
        below = (f"{each.shares[: cut + 1].sum():.0%}" for each in (now, before))
        return f"at most {number(before.edges[cut])} in {next(below)} of rows, against {next(below)}"
    if abs(new[1] - old[1]) >= abs(np.ptp(new) - np.ptp(old)) / 4:
        return f"median {number(new[1])}, against {number(old[1])}"
    spans = (f"{number(low)} to {number(high)}" for low, _, high in (new, old))
    return f"mostly {next(spans)}, against {next(spans)}"


def move_in_words(move: Move) -> str:
    """Such as "median 52, against 40"."""
    if move.before.kind == "number":
        return _of_numbers(move)
    changes, levels = move.now.shares - move.before.shares, move.before.levels
    if move.before.kind == "words":
        place = int(np.abs(changes).argmax())
        return _shares(f"the word {levels[place]!r}", move, place)
    place = int(changes.argmax())
    what = (
        "a rare or new value" if place == len(levels) else repr(levels[place]) if levels[place] else "blank"
    )
    return _shares(what, move, place)


def shift_finding(moves: Sequence[Move], between: str, ending: str = "", urgent: bool = False) -> Finding:
    """`moves` come in the order of their effects."""
    named = "; ".join(f"{move.column!r} ({move_in_words(move)})" for move in moves[:NAMED])
    order = ", greatest effect on the model first" if len(moves) > 1 else ""
    message = f"{counted(len(moves), 'column')} moved {between}{order}: {named}"
    message += f"; and {len(moves) - NAMED:,} more." if len(moves) > NAMED else "."
    if not any(move.matters for move in moves):
        ending = "That hardly changes the predictions."
    return Finding("shift", tuple(move.column for move in moves), f"{message} {ending}".strip(), urgent)


def part_shift(train: Dataset, other: Dataset, part: str) -> list[Finding]:
    """For a CV or test part that the user gave."""
    ending = f"The {part} score then measures the model on other rows than it learned from."
    moves = moves_between(train, other)
    return [shift_finding(moves, f"between the training and {part} rows", ending)] if moves else []


def gross_shift_warning(shifts: Sequence[GrossShift]) -> str:
    named = "; ".join(
        f"{each.column!r} is far {each.sign} (about {number(each.now, 3)}, against {number(each.before, 3)})"
        for each in shifts[: 2 * NAMED]
    )
    more = f"; and {counted(len(shifts) - 2 * NAMED, 'more column')}" if len(shifts) > 2 * NAMED else ""
    return (
        f"Gross shift from the training rows: {named}{more}. The predictions may be far off. Check the units,"
        " or measure the shift with `trynext evaluate FILE --model RUN`."
    )
