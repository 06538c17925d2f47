"""How much each moved column changes a model's predictions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from trynext.arrays import Array
from trynext.data.dataset import Dataset
from trynext.data.table import Column
from trynext.diagnostics.shift.moves import Move, restored
from trynext.diagnostics.shift.profile import ColumnProfile, sampled
from trynext.settings.thresholds.shift import ShiftLimits

ASKED_ROWS, FITTED_ROWS, MOST_COLUMNS, PENALTY = 2000, 8000, 40, 10.0

# The model's predictions for some rows, with these columns in place of their own.
Ask = Callable[[Dataset, Mapping[str, Column]], Array]


def distance(change: Array) -> float:
    """The mean size of a change in predictions: for classes, the probability that changes hands."""
    return float(np.abs(change).sum(axis=1).mean() / 2 if change.ndim > 1 else np.abs(change).mean())


def targets_as_outputs(data: Dataset) -> Array:
    return np.eye(len(data.classes), dtype=np.float32)[data.y] if data.classes else data.y


@dataclass(frozen=True)
class Surrogate:
    """An additive model of a model's outputs, which stands in where the model cannot be asked."""

    weights: dict[str, Array]  # by column: [bins] or [bins, classes]
    spread: float

    def effect(self, move: Move, column: Column) -> float:
        if (weights := self.weights.get(move.column)) is None:
            return 0.0
        if move.before.kind == "words":
            return distance(((move.now.shares - move.before.shares) @ weights)[None])
        now, before = (move.before.bins(each, clip=True) for each in (column, restored(move, column)))
        return distance(weights[now] - weights[before])


def fit_surrogate(profiles: Sequence[ColumnProfile], data: Dataset, outputs: Array) -> Surrogate:
    """Ridge regression on the bins."""
    rows = sampled(len(data), FITTED_ROWS)
    cells, centred = data[rows].cells([each.name for each in profiles]), outputs[rows] - outputs[rows].mean(0)
    x = np.hstack([each.indicators(cells[each.name]) for each in profiles]).astype(np.float32)
    seen = x.any(axis=0)
    x -= x.mean(axis=0)
    weights = np.linalg.solve((x.T @ x).astype(float) + PENALTY * np.eye(x.shape[1]), x.T @ centred)
    ends = np.cumsum([each.width for each in profiles])[:-1]
    # A bin that these rows never reach, such as a new level, is taken to predict the average.
    weights[~seen] = 0
    by_column = dict(zip((each.name for each in profiles), np.split(weights, ends), strict=True))
    return Surrogate(by_column, distance(x @ weights))


def by_effect(
    moves: Sequence[Move],
    profiles: Sequence[ColumnProfile],
    data: Dataset,
    examples: tuple[Dataset, Array],
    ask: Ask | None = None,
) -> list[Move]:
    """The moves with their effects, greatest first: how far each alone takes the predictions from those
    with every column `restored`.

    Without `ask`, and for text, a surrogate is fitted to `examples`, which are rows and their outputs.
    """
    if not moves:
        return []
    data, surrogate = data[sampled(len(data), ASKED_ROWS)], None
    if ask is None or any(move.before.kind == "words" for move in moves):
        used = {each.name: each for each in (*(move.before for move in moves), *profiles)}
        surrogate = fit_surrogate(list(used.values())[:MOST_COLUMNS], *examples)
    cells = data.cells([move.column for move in moves])
    before = {move.column: restored(move, cells[move.column]) for move in moves}
    usual, found = ask(data, before) if ask else None, []
    for move in moves:
        if ask and usual is not None and move.before.kind != "words":
            alone = ask(data, {name: column for name, column in before.items() if name != move.column})
            effect, spread = distance(alone - usual), distance(usual - usual.mean(axis=0))
        else:
            assert surrogate
            effect, spread = surrogate.effect(move, cells[move.column]), surrogate.spread
        found.append(replace(move, effect=effect, matters=effect > ShiftLimits.LEAST_EFFECT * spread))
    return sorted(found, key=lambda move: -move.effect)
