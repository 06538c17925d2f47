"""Slices: one or two conditions under which a model's error is higher.

Slices are searched for on one set of rows and confirmed on another, so the p-values need correcting only
for the few that reach the second set, however many were searched.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from trynext.arrays import Array
from trynext.data.features import Features
from trynext.diagnostics.from_predictions.conditions import Condition, rule_of
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.intervals import standard_error
from trynext.persistence.stored import Stored
from trynext.settings.thresholds.errors import SliceLimits

SEARCHED_CELLS = 6_000_000  # rows times conditions
KEPT_CONDITIONS = 600
BEAM = 48


@dataclass(frozen=True)
class Slice(Stored):
    columns: tuple[str, ...]
    rule: str
    rows: int
    share_of_error: float
    p: float
    examples: tuple[int, ...] = ()
    detail: str = ""  # whether it looks fixable or merely noisy


@dataclass(frozen=True)
class Errors:
    """Each row's error on rows that the model was not fitted on.

    `signal` is what is searched and tested. It may be a tamer form of `loss`, such as the absolute error
    where the loss is the squared error, or the loss less what was to be expected of the row.
    """

    rows: Features
    loss: Array
    signal: Array
    signed: Array  # the target less its prediction; zeros for classes

    @classmethod
    def of(cls, evaluation: Evaluation) -> Self:
        signed = np.zeros(len(evaluation)) if evaluation.classes else evaluation.y - evaluation.predictions
        return cls(
            evaluation.features, evaluation.losses, evaluation.metric.row_signal(evaluation.losses), signed
        )

    def __getitem__(self, index: Array | slice) -> "Errors":
        return Errors(self.rows[index], self.loss[index], self.signal[index], self.signed[index])


@dataclass(frozen=True)
class FoundSlice:
    slice: Slice
    conditions: tuple[Condition, ...]
    inside: Array  # over the confirming rows
    ratio: float  # of the mean loss inside to the mean loss outside


def _inside(conditions: Sequence[Condition], rows: Features) -> Array:
    return np.logical_and.reduce([condition.holds(rows) for condition in conditions])


def _z(sums: Array, counts: Array, total: float, fewest: float) -> Array:
    """The two-sample z of slices whose standardised signals add up to `sums`."""
    allowed = (counts >= fewest) & (counts <= SliceLimits.LARGEST_SHARE * total)
    return np.where(allowed, sums / np.sqrt(np.maximum(counts * (1 - counts / total), 1)), -np.inf)


def _best(holds: Array, signal: Array, left: Array, fewest: float) -> tuple[float, tuple[int, ...]]:
    """The z and the conditions of the best slice of the rows that are `left`. `holds` is [conditions, m]."""
    weight = left.astype(np.float32)
    centred = (weight * (signal - signal[left].mean()) / (signal[left].std() or 1)).astype(np.float32)
    total, sums, counts = float(weight.sum()), holds @ centred, holds @ weight
    singles = _z(sums, counts, total, fewest)
    beam = np.argsort(-sums / np.sqrt(np.maximum(counts * (1 - counts / total), fewest)))[:BEAM]
    pairs = _z((holds[beam] * centred) @ holds.T, (holds[beam] * weight) @ holds.T, total, fewest)
    if pairs.max() <= max(
        SliceLimits.SECOND_SHARE * singles.max(), np.hypot(max(singles.max(), 0), SliceLimits.SECOND_Z)
    ):
        return float(singles.max()), (int(singles.argmax()),)
    first, second = np.unravel_index(pairs.argmax(), pairs.shape)
    return float(pairs.max()), (int(beam[first]), int(second))


def _worse_side(holds: Array, errors: Errors, inside: Array, fewest: float) -> tuple[int, ...]:
    """A condition, if any, that parts the rows `inside` by the sign of their errors.

    A model that knows one condition of a shifted slice spreads the shift over all of that condition's rows.
    The size of the errors then hides the second condition, but their sign shows it.
    """
    holds, signed, signal = holds[:, inside], errors.signed[inside], errors.signal[inside]
    if not signed.std():
        return ()
    z = _z(holds @ (signed - signed.mean()) / signed.std(), holds.sum(axis=1), len(signed), fewest)
    squares = np.where(np.isfinite(z) & (holds @ (signal - signal.mean()) > 0), z**2, 0)
    return (
        (int(squares.argmax()),)
        if squares.max() > max(SliceLimits.SIGNED_SHARE * len(signed), SliceLimits.SECOND_Z**2)
        else ()
    )


def _search(
    errors: Errors, conditions: Sequence[Condition], fewest_share: float
) -> list[tuple[Condition, ...]]:
    """Slices in turn, each among the rows outside the earlier ones, which rules out near-duplicates."""
    rows = replace(errors.rows, numbers=np.asfortranarray(errors.rows.numbers))
    # One wild row must not make a slice of whatever surrounds it.
    signal = np.minimum(errors.signal, np.quantile(errors.signal, SliceLimits.WINSORISED, method="higher"))
    holds = np.array([condition.holds(rows) for condition in conditions])
    counts = holds.sum(axis=1)
    promise = np.einsum("km,m->k", holds, signal - signal.mean()) / np.sqrt(
        1 + counts * (1 - counts / len(rows))
    )
    kept = np.sort(np.argsort(-promise)[:KEPT_CONDITIONS])
    matrix, left = holds[kept].astype(np.float32), np.ones(len(rows), bool)
    found: list[tuple[Condition, ...]] = []
    columns, fewest = (
        np.array([conditions[k].name for k in kept]),
        max(fewest_share * len(rows), SliceLimits.FEWEST_ROWS),
    )
    while len(found) < SliceLimits.MOST_SLICES and left.mean() > 1 - SliceLimits.LARGEST_SHARE:
        z, members = _best(matrix, signal, left, fewest)
        if z < SliceLimits.LEAST_Z:
            break
        if len(members) == 1:
            others = matrix * (columns != columns[members[0]])[:, None]
            members += _worse_side(others, errors, left & (matrix[members[0]] > 0), fewest)
        found.append(tuple(conditions[kept[member]] for member in members))
        left &= ~matrix[list(members)].all(axis=0)
    return found


def p_of_higher(signal: Array, inside: Array, group: Array) -> float:
    """The one-sided p-value of a higher mean inside than outside, with rows of one unit taken together."""
    from scipy.special import stdtr

    share, groups = inside.mean(), min(len(np.unique(group[side])) for side in (inside, ~inside))
    if groups < 2:
        return 1.0
    within, without = signal[inside].mean(), signal[~inside].mean()
    influence = np.where(inside, (signal - within) / share, (without - signal) / (1 - share))
    # A small slice may show no spread by luck, so it is given at least that of all the rows.
    pooled = signal.std() / np.sqrt(len(signal) * share * (1 - share))
    error = max(standard_error(influence, group)[0], pooled)
    return float(stdtr(groups - 1, (without - within) / error)) if error > 0 else 1.0


def confirmed_slices(
    searched: Errors, confirming: Errors, conditions: Sequence[Condition], level: float = SliceLimits.LEVEL
) -> list[FoundSlice]:
    """Slices of `searched` that hold on `confirming` with a corrected p under `level`.

    They come in the order of the search, strongest first, and each is tested on the rows outside the earlier
    ones. The two sets must share no unit. Every figure describes the confirming rows.
    """
    rows, loss = confirming.rows, confirming.loss
    if not conditions or min(len(searched.rows), len(rows)) < 3 * SliceLimits.FEWEST_ROWS or loss.sum() <= 0:
        return []
    searched = searched[: max(SEARCHED_CELLS // len(conditions), 2000)]
    candidates = _search(searched, conditions, 1.2 * SliceLimits.FEWEST_ROWS / len(rows))
    found, covered = [], np.zeros(len(rows), bool)
    for members in candidates:
        inside = _inside(members, rows)
        fresh = inside & ~covered
        repeats = fresh.sum() < inside.sum() / 2 or loss[fresh].sum() < loss[inside].sum() / 2
        if repeats or fresh.sum() < SliceLimits.FEWEST_ROWS or inside.all():
            continue
        ratio = float(loss[inside].mean() / max(loss[~inside].mean(), 1e-12 * loss.mean()))
        p = len(candidates) * p_of_higher(confirming.signal[~covered], inside[~covered], rows.group[~covered])
        if p < level and ratio >= SliceLimits.LEAST_RATIO:
            examples = rows.row[inside][np.argsort(-loss[inside], kind="stable")[:5]]
            described = Slice(
                columns=tuple(dict.fromkeys(condition.column for condition in members)),
                rule=rule_of(members),
                rows=int(inside.sum()),
                share_of_error=float(loss[inside].sum() / loss.sum()),
                p=p,
                examples=tuple(examples.tolist()),
            )
            found.append(FoundSlice(described, members, inside, ratio))
            covered |= inside
    return found
