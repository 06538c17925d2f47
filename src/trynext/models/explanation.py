"""Each column's part in a prediction, for any model: Shapley values, from sampled orders of the columns.

A typical row becomes the row in question one column at a time, and each column is credited with the change
that it brings. The credits add up to the prediction, less the mean prediction of the typical rows. For a
model without interactions they are exact.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from trynext.arrays import Array
from trynext.data.dataset import Dataset
from trynext.data.table import Column, Table, compact
from trynext.features.encoder import is_free_text
from trynext.persistence.stored import Stored
from trynext.settings.thresholds.decisions import ExplanationLimits

BATCH_CELLS = 2_000_000
SUMMARISED_ROWS, SUMMARISED_TEXTS, MOST_WORDS = 20_000, 2000, 200
MOST_DISCRETE = 30  # a number with no more values takes only those


@dataclass(frozen=True)
class TypicalRows(Stored):
    """Each column's spread in training, shuffled on its own, so that no row of the user's is saved."""

    numbers: dict[str, Array]
    texts: dict[str, tuple[str, ...]]  # "" is a blank

    def __len__(self) -> int:
        return max([*map(len, self.numbers.values()), *map(len, self.texts.values())], default=0)


def _typical_sentences(column: Column, count: int) -> list[str]:
    """Common words, drawn by their frequency. A blank would not do: a model may take it for a sign."""
    sentences = [text.split()[:MOST_WORDS] for text in column.take(slice(SUMMARISED_TEXTS)).texts()]
    holders = Counter(word for sentence in set(map(frozenset, sentences)) for word in sentence)
    common = [[w for w in words if holders[w] >= ExplanationLimits.FEWEST_OF_A_LEVEL] for words in sentences]
    pool = [word for words in common for word in words]
    lengths = np.quantile([len(words) for words in common], (np.arange(count) + 0.5) / count).astype(int)
    ends = np.cumsum(lengths)
    # Evenly spaced through the sorted words, so that each has its due share.
    places = ((np.arange(ends[-1]) + 0.5) / max(ends[-1], 1) * len(pool)).astype(int)
    drawn = np.array(sorted(pool), object)[np.random.default_rng(0).permutation(places)]
    return [" ".join(words) for words in np.split(drawn, ends[:-1])]


def _typical_texts(column: Column, count: int) -> list[str]:
    if is_free_text(column):
        return _typical_sentences(column, count)
    levels = (*column.levels, "")
    counts = np.bincount(column.values % len(levels), minlength=len(levels))
    counts[counts < min(ExplanationLimits.FEWEST_OF_A_LEVEL, max(counts.max(), 2))] = 0
    if not counts.any():
        return [""] * count
    order = sorted(np.flatnonzero(counts).tolist(), key=lambda code: (-counts[code], levels[code]))
    places = np.searchsorted(np.cumsum(counts[order]), (np.arange(count) + 0.5) / count * counts.sum())
    return [levels[order[place]] for place in places]


def _typical_numbers(column: Column, count: int) -> Array:
    """The means of equal slices of the sorted values, which keep the column's mean; or else their middles."""
    ordered = np.sort(column.local)  # blanks come last
    middles = ordered[((np.arange(count) + 0.5) / count * len(ordered)).astype(int)]
    present, filled = ordered[~np.isnan(ordered)], np.count_nonzero(~np.isnan(middles))
    if column.kind == "number" and filled and len(np.unique(present)) > MOST_DISCRETE:
        means = np.array([part.mean() for part in np.array_split(present, filled)])
        middles[:filled] = means.round() if (present == present.round()).all() else means
    return middles


def typical_rows(data: Dataset, names: Sequence[str]) -> TypicalRows:
    count = ExplanationLimits.MOST_PREDICTIONS // max(len(names), 1) // 2 * 2
    count = min(max(count, 4), ExplanationLimits.TYPICAL_ROWS)
    data, generator = data[:: -(-len(data) // SUMMARISED_ROWS)], np.random.default_rng(0)
    numbers, texts = {}, {}
    for name, column in data.cells(names).columns.items():
        order = generator.permutation(count)
        if column.kind == "string":
            found = _typical_texts(column, count)
            texts[name] = tuple(found[k] for k in order)
        else:
            numbers[name] = _typical_numbers(column, count)[order]
    return TypicalRows(numbers, texts)


def _mixed(column: Column, typical: TypicalRows, is_own: Array) -> Column:
    """[rows, typical rows, steps], flattened: the row's cell where `is_own`, and else the typical row's."""
    column = compact(column)
    if column.kind == "string":
        texts = typical.texts[column.name]
        levels = tuple(dict.fromkeys([*column.levels, *filter(None, texts)]))
        others = np.array([levels.index(text) if text else -1 for text in texts], np.int32)
        column = replace(column, levels=levels)
    else:
        others = typical.numbers[column.name]
    values = np.where(is_own, column.values[:, None, None], others[:, None]).ravel()
    qualifiers = None if column.qualifiers is None else (is_own * column.qualifiers[:, None, None]).ravel()
    return replace(column, values=values, qualifiers=qualifiers)


def contributions(
    predict: Callable[[Table], Array], table: Table, typical: TypicalRows, outputs: Array
) -> tuple[list[str], Array]:
    """The columns, and [m, columns]. `predict` gives [m, outputs], of which `outputs` picks each row's."""
    names = [name for name in table.columns if name in typical.numbers or name in typical.texts]
    width, count, found = len(names), len(typical), np.zeros((len(table), len(names)))
    if not names:
        return names, found
    # turn[k, j] is when column j changes in typical row k. Each order is also taken backwards.
    turn = np.random.default_rng(0).permuted(np.tile(np.arange(width), (count // 2, 1)), axis=1)
    turn = np.concatenate([turn, width - 1 - turn])
    is_own = turn[:, :, None] < np.arange(width + 1)
    step = max(1, BATCH_CELLS // is_own.size)
    for start in range(0, len(table), step):
        batch = slice(start, start + step)
        rows = table.take(batch)
        mixed = Table({name: _mixed(rows[name], typical, is_own[:, j]) for j, name in enumerate(names)})
        answers = predict(mixed).reshape(len(rows), count, width + 1, -1)
        changes = np.diff(answers[np.arange(len(rows)), :, :, outputs[batch]], axis=2)
        found[batch] = np.take_along_axis(changes, turn[None], axis=2).mean(axis=1)
    return names, found


def main_reasons(names: Sequence[str], effects: Array) -> dict[str, Array]:
    """`reason_1`, `effect_1` and so on, largest first. A column that changed nothing is no reason."""
    order = np.argsort(-np.abs(effects), axis=1, kind="stable")[:, : ExplanationLimits.REASONS]
    rounding = 1e-9 * np.abs(effects).max(axis=1, initial=0)
    columns = {}
    for place, chosen in enumerate(order.T, 1):
        effect = effects[np.arange(len(effects)), chosen]
        matters = np.abs(effect) > rounding
        columns[f"reason_{place}"] = np.where(matters, np.array(names, object)[chosen], "")
        columns[f"effect_{place}"] = np.where(matters, effect, 0.0)
    return columns
