"""Which columns a model relies on: how much its CV score suffers when each is shuffled."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.exhibit import Bars, Exhibit
from trynext.contracts.learner import Model
from trynext.contracts.numerals import number
from trynext.contracts.outcomes import Estimate
from trynext.contracts.rows import Rows
from trynext.contracts.table import Column, Table
from trynext.contracts.table_view import TableView
from trynext.contracts.wording import listed
from trynext.numerics.metrics import Metric
from trynext.numerics.threads import side_by_side

SHOWN = 15
BATCH_CELLS = 1_000_000


def _shuffled(rows: Rows, columns: Sequence[str], order: Array) -> Rows:
    """A copy of the rows for each column, in which everything derived from that column is out of order."""
    layout, m = rows.layout, len(rows)
    copies = rows[np.tile(np.arange(m), len(columns))]
    texts = []
    blocks = [
        (copies.numbers, rows.numbers[order], [number.column for number in layout.numbers]),
        (copies.codes, rows.codes[order], [category.column for category in layout.categories]),
    ]
    for k, column in enumerate(columns):
        for block, disordered, sources in blocks:
            own = [j for j, source in enumerate(sources) if source == column]
            block[k * m : (k + 1) * m, own] = disordered[:, own]
        if rows.words is not None:
            own_words = np.concatenate(
                [np.full(len(v.words), v.column == column) for v in layout.vocabularies]
            )
            texts.append(rows.words.multiply(~own_words) + rows.words[order].multiply(own_words))
    if not texts:
        return copies
    from scipy.sparse import vstack

    return replace(copies, words=vstack(texts, format="csr"))


def _shuffled_source(source: TableView, columns: Sequence[str], order: Array) -> TableView:
    """The user's own columns for the rows of `_shuffled`."""

    def copies(name: str) -> Column:
        index = [source.index[order] if column == name else source.index for column in columns]
        return source.table[name].take(np.concatenate(index))

    return TableView.of(Table({name: copies(name) for name in source.names}))


@dataclass(frozen=True)
class Importance:
    costs: dict[str, Estimate]  # by column, greatest first
    rows: int

    def exhibit(self, label: str, columns: int) -> Exhibit:
        """`columns` is how many the model has, of which only some may have been shuffled."""
        clear = [column for column, cost in self.costs.items() if cost.low > 0]
        caption = f"Shuffling no single column clearly worsens the {label} of {self.rows:,} CV rows."
        if clear:
            caption = (
                f"The model relies most on {listed(clear[:3])}: shuffling the first worsens the {label} of"
                f" {self.rows:,} CV rows by {number(self.costs[clear[0]].value, 3)}. Check that each is known"
                " at the time of prediction. Columns that repeat each other share the credit."
            )
        if len(self.costs) < columns:
            caption += f" Of {columns:,} columns, the {len(self.costs)} most promising were tried."
        shown = dict(list(self.costs.items())[:SHOWN])
        table = {
            "column": list(shown),
            **{key: [getattr(cost, key) for cost in shown.values()] for key in ("value", "low", "high")},
        }
        axis = f"How much worse the {label} is with the column shuffled"
        chart = Bars(label="column", value="value", low="low", high="high", x_label=axis)
        return Exhibit("importance", "Which columns matter", caption, dict(table), chart)


def importance(
    model: Model,
    rows: Rows,
    columns: Sequence[str],
    metric: Metric,
    threshold: float,
    rng: np.random.Generator,
) -> Importance:
    order, intact = rng.permutation(len(rows)), metric(rows.y, model.predict(rows), threshold)
    width = rows.numbers.shape[1] + rows.codes.shape[1] + 1
    step = max(min(BATCH_CELLS // (width * len(rows)), (len(columns) + 1) // 2), 1)

    def costs(batch: Sequence[str]) -> list[Estimate]:
        copies = _shuffled(rows, batch, order)
        if rows.source is not None and (read := model.source_formats()):
            source = rows.source.select(format.name for format in read)
            copies = replace(copies, source=_shuffled_source(source, batch, order))
        each = np.split(model.predict(copies), len(batch))
        return [metric.gain(intact, metric(rows.y, predicted, threshold), rows.unit) for predicted in each]

    batches = side_by_side(costs, [columns[start : start + step] for start in range(0, len(columns), step)])
    found = zip(columns, (cost for batch in batches for cost in batch), strict=True)
    return Importance(dict(sorted(found, key=lambda pair: -pair[1].value)), len(rows))
