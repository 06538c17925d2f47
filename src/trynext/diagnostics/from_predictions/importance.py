"""Permutation importance: how much the score suffers when each column is shuffled."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from trynext.arrays import Array
from trynext.data.dataset import Dataset
from trynext.data.table import Table
from trynext.errors import InputError
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.scores import Estimate
from trynext.numerics.threads import thread_map

BATCH_CELLS = 1_000_000


def _shuffled(data: Dataset, columns: Sequence[str], order: Array) -> Dataset:
    """A copy of the rows for each of `columns`, in which that column is out of order."""
    cells, in_order = data.cells(data.columns), np.arange(len(data))
    copies = {
        name: column.take(np.concatenate([order if shuffled == name else in_order for shuffled in columns]))
        for name, column in cells.columns.items()
    }
    return data[np.tile(in_order, len(columns))].with_cells(Table(copies))


@dataclass(frozen=True)
class Importance:
    costs: dict[str, Estimate]  # by column, greatest first
    rows: int


def importance(evaluation: Evaluation, columns: Sequence[str], rng: np.random.Generator) -> Importance:
    data, predict = evaluation.data, evaluation.predict
    if predict is None:
        raise InputError("Shuffling a column needs the model itself, and not only its predictions.")
    order = rng.permutation(len(data))
    step = max(min(BATCH_CELLS // ((len(data.columns) + 1) * len(data)), (len(columns) + 1) // 2), 1)

    def costs(batch: Sequence[str]) -> list[Estimate]:
        each = np.split(predict(_shuffled(data, batch, order)), len(batch))
        return [evaluation.gain_over(replace(evaluation, predictions=predicted)) for predicted in each]

    batches = thread_map(costs, [columns[start : start + step] for start in range(0, len(columns), step)])
    found = zip(columns, (cost for batch in batches for cost in batch), strict=True)
    return Importance(dict(sorted(found, key=lambda pair: -pair[1].value)), len(data))
