"""Rows of the user's table, with what is known of each besides its cells."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

import numpy as np

from trynext.arrays import Array
from trynext.data.origin import Value
from trynext.data.table import Column, Table, compact, join_tables
from trynext.persistence.stored import Stored

NO_CELLS = Table({})


class RowSet(Protocol):
    """Rows in any form that a learner takes: a `Dataset`, its `Features`, or ratings."""

    @property
    def data(self) -> "Dataset": ...

    def __len__(self) -> int: ...

    def __getitem__(self, index: Array | slice, /) -> Self: ...


@dataclass(frozen=True)
class Dataset(Stored):
    """m rows. Subsets share the table, so taking one copies no cells.

    Of two classes, index 1 is the positive one. Training rows are ordered so that every prefix is a
    representative subset: shuffled and stratified with each group together, or newest first under `time`.
    """

    table: Table
    columns: tuple[str, ...]  # those of the table that a model may use, in its order
    y: Array  # [m] float64, or int64 indices into `classes`; zeros where there is no target
    row: Array  # [m] position among the file's data rows
    group: Array  # [m] rows that share a group (the user's, duplicates, a span of time) are not independent
    classes: tuple[str, ...] = ()
    time: Array | None = None  # [m] where the split is by time
    weight: Array | None = None  # [m] None counts every row once
    labels: tuple[Value, ...] = ()  # the classes in the user's own type, where that is known
    identifiers: tuple[
        str, ...
    ] = ()  # those of `columns` that make no features, and are for a user's estimator
    table_rows: Array | None = None  # the file's rows that `table` holds, ascending, unless it holds all
    target: str | None = None  # the name of the column that `y` comes from

    @property
    def data(self) -> Self:
        return self

    def __len__(self) -> int:
        return len(self.y)

    def _per_row(self) -> dict[str, Array]:
        names = "y", "row", "group", "time", "weight"
        return {name: values for name in names if (values := getattr(self, name)) is not None}

    def __getitem__(self, index: Array | slice) -> Self:
        taken: dict[str, Any] = {name: values[index] for name, values in self._per_row().items()}
        return replace(self, **taken)

    def cells(self, columns: Sequence[str] | None = None) -> Table:
        """These rows of the named columns, or of all that the table has."""
        table = self.table if columns is None else Table({name: self.table[name] for name in columns})
        if not table.columns:
            return table
        return table.take(self.row if self.table_rows is None else np.searchsorted(self.table_rows, self.row))

    def column(self, name: str) -> Column:
        """Without the levels that only other rows hold."""
        return compact(self.cells([name])[name])

    def detached(self) -> Self:
        """With a table of only these rows and `columns`, so that it can be stored or sent alone."""
        if not self.columns:
            return replace(self, table=NO_CELLS, table_rows=None)
        own = self[np.argsort(self.row)]
        return replace(
            self, table=Table({name: own.column(name) for name in self.columns}), table_rows=own.row
        )

    def with_cells(self, table: Table) -> Self:
        """The same targets beside other cells, one row of `table` for each. Rows are numbered afresh."""
        return replace(self, table=table, row=np.arange(len(self)), table_rows=None)

    def without(self, columns: Collection[str]) -> Self:
        return replace(self, columns=tuple(name for name in self.columns if name not in columns))

    @property
    def group_count(self) -> int:
        return len(np.unique(self.group))

    def boundary(self, size: int) -> int:
        """The shortest prefix of at least `size` rows that cuts no group."""
        ends = np.append(np.flatnonzero(np.diff(self.group)) + 1, len(self))
        return int(ends[np.searchsorted(ends, min(size, len(self)))])

    def joined(self, *others: Self) -> Self:
        """These rows and then the others'."""
        every = [self, *others]
        arrays: dict[str, Any] = {
            name: np.concatenate([getattr(each, name) for each in every]) for name in self._per_row()
        }
        if self.table.columns and any(each.table is not self.table for each in others):
            order = np.argsort(arrays["row"])
            table = join_tables([each.cells(self.columns) for each in every]).take(order)
            arrays |= {"table": table, "table_rows": arrays["row"][order]}
        return replace(self, **arrays)
