"""Some rows of a table, which are copied only when they are read."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.stored import Stored
from trynext.contracts.table import Column, Table, joined_qualifiers


def compact(column: Column) -> Column:
    """Without the levels that only other rows hold."""
    if column.kind != "string":
        return column
    used, codes = np.unique(np.append(column.values, -1), return_inverse=True)
    levels = tuple(column.levels[code] for code in used[1:].tolist())
    return replace(column, values=(codes[:-1] - 1).astype(np.int32), levels=levels)


def join_tables(chunks: Sequence[Table]) -> Table:
    """The rows of tables that have the same columns, in order."""
    columns = {}
    for name, first in chunks[0].columns.items():
        code: dict[str, int] = {}
        values = []
        for column in (chunk[name] for chunk in chunks):
            codes = np.array([*(code.setdefault(level, len(code)) for level in column.levels), -1], np.int32)
            values.append(codes[column.values] if column.kind == "string" else column.values)
        qualifiers = joined_qualifiers([chunk[name] for chunk in chunks])
        columns[name] = Column(first.format, np.concatenate(values), tuple(code), qualifiers)
    return Table(columns)


@dataclass(frozen=True)
class TableView(Stored):
    table: Table
    index: Array

    @classmethod
    def of(cls, table: Table) -> "TableView":
        return cls(table, np.arange(len(table)))

    @property
    def names(self) -> list[str]:
        return list(self.table.columns)

    def __getitem__(self, index: Array | slice) -> "TableView":
        return TableView(self.table, self.index[index])

    def select(self, names: Iterable[str]) -> "TableView":
        return TableView(Table({name: self.table[name] for name in names}), self.index)

    def column(self, name: str) -> Column:
        return compact(self.table[name].take(self.index))

    def copy(self) -> "TableView":
        """A view that holds no other rows."""
        return TableView(Table({name: self.column(name) for name in self.names}), np.arange(len(self.index)))


def join_views(views: Sequence[TableView | None]) -> TableView | None:
    """Their rows in order, or None unless each has them."""
    present = [view for view in views if view is not None]
    if len(present) < len(views):
        return None
    if all(view.table is present[0].table for view in present):
        return TableView(present[0].table, np.concatenate([view.index for view in present]))
    return TableView.of(join_tables([view.copy().table for view in present]))
