"""Where predictions come from: columns, arrays, a run's model or the user's own."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from trynext.arrays import Array
from trynext.data.table import Column, ColumnFormat, Table
from trynext.diagnostics.shift.reference import Reference
from trynext.settings import Settings
from trynext.tasks.evaluating.outputs import Output


@dataclass(frozen=True)
class Answers:
    """A table, and what each model says of its rows."""

    table: Table  # without the columns of `outputs`
    outputs: list[Output]
    # The first model's answers for some of the rows, with other columns in place of theirs.
    ask: Callable[[Array, Mapping[str, Column]], Output] | None = None
    decisions: Output | None = None  # its labels, if it has a threshold of its own
    warnings: tuple[str, ...] = ()


class Source(ABC):
    classes: tuple[str, ...] | None = None  # where the model fixes them and their order; empty for a quantity
    labels: tuple[str, ...] = ()  # classes that the target may lack
    threshold: float = 0.5
    reference: Reference | None = None

    def adapted(self, settings: Settings, columns: Sequence[str]) -> Settings:
        """With what the model itself says of how a table of these columns is to be scored."""
        return settings

    @abstractmethod
    def read(self, data: Any, settings: Settings, is_reference: bool = False) -> Answers:
        """`data` is a file or a DataFrame. A reference need not hold predictions."""


def is_file(data: Any) -> bool:
    return isinstance(data, str | os.PathLike)


def table_from(data: Any, settings: Settings, formats: Sequence[ColumnFormat] = ()) -> Table:
    """Every column, or those of `formats`."""
    as_text = {
        name
        for name in (settings.split.group, *settings.data.drop)
        if name not in (None, settings.split.time)
    }
    if is_file(data):
        from trynext.data.readers.reading import read_table

        table = read_table(os.fspath(data), settings.read, formats, set(map(str, as_text)))
        pa.default_memory_pool().release_unused()  # the parser's buffers, which are as large as the table
        return table
    from trynext.data.readers.frames import from_frame

    return from_frame(data, formats, set(map(str, as_text)), settings.read)


def names_in(data: Any, settings: Settings) -> list[str]:
    if is_file(data):
        from trynext.data.readers.reading import column_names

        return column_names(os.fspath(data), settings.read)
    from trynext.data.readers.names import unique_names

    if not hasattr(data, "columns"):
        return list(table_from(data, settings).columns)  # which says what to give
    return list(unique_names([str(name) for name in getattr(data, "column_names", data.columns)])[0])


def number_column(name: str, values: Array) -> Column:
    return Column(ColumnFormat(name, "number"), values.astype(float, copy=False))
