"""Which columns are distributed otherwise than in the reference, and what they would be if they were not."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from trynext.arrays import Array
from trynext.data.dataset import Dataset
from trynext.data.table import Column
from trynext.diagnostics.shift.profile import ColumnProfile, sampled
from trynext.settings.thresholds.shift import ShiftLimits


@dataclass(frozen=True)
class Move:
    before: ColumnProfile
    now: ColumnProfile
    gap: float  # the largest change in the share of rows below a value, in a set of levels, or with a word
    p: float  # allowing for every column that was tested
    effect: float = 0.0  # how far it moves a prediction, on average
    matters: bool = False  # whether that is much beside the spread of the predictions

    @property
    def column(self) -> str:
        return self.before.name

    def unfamiliar(self, column: Column) -> Array:
        """Rows in a bin that the reference had next to none of."""
        if self.before.kind == "words":
            return np.zeros(len(column.values), bool)
        before, now = self.before.shares, self.now.shares
        return ((before <= ShiftLimits.RARE) & (now > ShiftLimits.SURGE * before))[self.before.bins(column)]


def _p_of_shares(first: Array, second: Array, m: float, n: float) -> Array:
    """The G test of each pair of shares, among m and n rows, with Yates's correction."""
    from scipy.special import chdtrc, rel_entr

    pooled = np.clip((m * first + n * second) / (m + n), 1e-12, 1 - 1e-12)
    statistic = np.zeros(len(pooled))
    for shares, rows in (first, m), (second, n):
        moved = np.clip(shares + np.clip(pooled - shares, -0.5 / rows, 0.5 / rows), 0, 1)
        statistic += 2 * rows * (rel_entr(moved, pooled) + rel_entr(1 - moved, 1 - pooled))
    return chdtrc(1, np.maximum(statistic, 0))


def _p_of_overall(before: ColumnProfile, now: ColumnProfile) -> list[float]:
    """Wilcoxon's and Ansari and Bradley's tests on the bins of a number; Pearson's on levels."""
    from scipy.special import chdtrc

    m, n, change = before.rows, now.rows, now.shares - before.shares
    pooled, variance = (m * before.shares + n * now.shares) / (m + n), 1 / m + 1 / n
    if before.kind == "levels":
        ample = pooled * min(m, n) >= ShiftLimits.FEWEST_ROWS
        statistic = (change[ample] ** 2 / pooled[ample]).sum() / variance
        return [float(chdtrc(max(ample.sum() - ample.all(), 1), statistic))]
    ranks, found = np.cumsum(pooled) - pooled / 2, []
    for score in (ranks, np.abs(ranks - 0.5)) if before.kind == "number" else ():
        spread = pooled @ (score - pooled @ score) ** 2
        enough = spread > 1e-12 and (1 - pooled.max()) * min(m, n) >= 2 * ShiftLimits.FEWEST_ROWS
        found.append(float(chdtrc(1, (change @ score) ** 2 / (spread * variance))) if enough else 1.0)
    return found


def _compared(before: ColumnProfile, now: ColumnProfile, columns: int) -> Move:
    first, second = before.shares, now.shares
    if before.kind == "number":
        first, second = (np.append(np.cumsum(shares[:-2]), shares[-1]) for shares in (first, second))
    each = _p_of_shares(first, second, before.rows, now.rows)
    tests = [float(each.min()) * len(each), *_p_of_overall(before, now)]
    gaps = np.abs(second - first)
    gap = float(gaps.max())
    if before.kind == "levels":  # less what chance adds to each level
        chance = np.sqrt(first * (1 - first) * (1 / before.rows + 1 / now.rows))
        gap = max(gap, float(np.maximum(gaps - chance, 0).sum()) / 2)
    return Move(before, now, gap, min(min(tests) * len(tests) * columns, 1.0))


def moved_columns(profiles: Sequence[ColumnProfile], data: Dataset) -> list[Move]:
    """Those that clearly moved, and by enough to count. The largest move comes first."""
    moves = []
    for before in profiles:
        rows = data[sampled(len(data), ShiftLimits.TEXT_ROWS)] if before.kind == "words" else data
        now = before.counted(rows.cells([before.name])[before.name], rows.group)
        moves.append(_compared(before, now, len(profiles)))
    clear = [move for move in moves if move.p < ShiftLimits.LEVEL and move.gap >= ShiftLimits.LEAST_GAP]
    return sorted(clear, key=lambda move: -move.gap)


def _restored_numbers(move: Move, column: Column, rng: np.random.Generator) -> Column:
    values, quantiles = column.values, move.before.quantiles
    if not len(quantiles):
        return replace(column, values=np.full(len(values), np.nan))
    present, place = np.flatnonzero(np.isfinite(values)), rng.random(len(values))
    order = present[np.lexsort((place[present], values[present]))]
    place[order] = (np.arange(len(order)) + 0.5) / max(len(order), 1)
    found = quantiles[(place * len(quantiles)).astype(int)]
    stays_blank = rng.random(len(values)) * move.now.shares[-1] < move.before.shares[-1]
    return replace(column, values=np.where(~np.isfinite(values) & stays_blank, np.nan, found))


def _restored_levels(move: Move, column: Column, rng: np.random.Generator) -> Column:
    before, now, labels = move.before.shares, move.now.shares, column.as_labels()
    lacking, bins = np.maximum(before - now, 0)[:-1], move.before.bins(labels)
    if not lacking.any():
        return labels
    levels = tuple(dict.fromkeys([*labels.levels, *filter(None, move.before.levels)]))
    codes = np.array([levels.index(level) if level else -1 for level in move.before.levels], np.int32)
    drawn = rng.choice(codes, len(bins), p=lacking / lacking.sum())
    stays = rng.random(len(bins)) * now[bins] < before[bins]
    return replace(labels, values=np.where(stays, labels.values, drawn), levels=levels)


def restored(move: Move, column: Column) -> Column:
    """Distributed as in the reference, by the least change: numbers keep their order, and only rows of
    levels that grew are given another. Text stays as it is."""
    restore = {"number": _restored_numbers, "levels": _restored_levels}.get(move.before.kind)
    return restore(move, column, np.random.default_rng(0)) if restore else column
