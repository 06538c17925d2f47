"""Passes over the cells of a table, which need not fit in memory."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise
from typing import Any, Protocol

import numpy as np

from trynext.arrays import Array
from trynext.data.engines.engine import Engine, Local, Result
from trynext.data.engines.spill import Forgetful, spilled
from trynext.data.table import ColumnFormat, Table
from trynext.errors import InputError, LateTextError

HELD_CELLS = 4_000_000
_CHANGED = "The table changed after it was split. Run again, and leave it alone meanwhile."


class Piece(Protocol):
    @property
    def rows(self) -> int | None:
        """None if only parsing would tell, as for text."""
        ...

    def read(self, formats: Sequence[ColumnFormat]) -> Iterable[Table]: ...


def _narrowed(table: Table, formats: Sequence[ColumnFormat]) -> Table:
    return Table({column.name: table[column.name] for column in formats}, table.notes)


@dataclass(frozen=True)
class HeldPiece:
    table: Table

    @property
    def rows(self) -> int:
        return len(self.table)

    def read(self, formats: Sequence[ColumnFormat]) -> list[Table]:
        return [_narrowed(self.table, formats)]


@dataclass
class PieceReader(Forgetful):
    """A piece where it is worked on. Counting the rows of text parses it, so the result is kept."""

    piece: Piece
    formats: tuple[ColumnFormat, ...]
    scratch: str | None

    def count(self) -> int:
        kept = [(len(table), spilled(table, self.scratch)) for table in self.piece.read(self.formats)]
        self.kept = [load for _, load in kept]
        return sum(rows for rows, _ in kept)

    def numbered(self, rows: int, names: Sequence[str] | None = None) -> Iterator[tuple[int, Table]]:
        """The piece's chunks, each with the count of the piece's rows before it. `rows` are expected."""
        wanted = set(names or ())
        formats = [column for column in self.formats if names is None or column.name in wanted]
        start = 0
        for table in self.piece.read(formats) if self.kept is None else (load() for load in self.kept):
            start += len(table)
            if len(table) and start <= rows:
                yield start - len(table), _narrowed(table, formats)
        if start != rows:
            raise InputError(_CHANGED)


def _mapped(
    function: Callable[..., Result],
    names: Sequence[str] | None,
    reader: PieceReader,
    span: range,
    *per_row: Array,
) -> list[Result]:
    results = []
    for start, table in reader.numbered(len(span), names):
        part = slice(start, start + len(table))
        row = np.arange(span[part].start, span[part].stop)
        results.append(function(table, row, *(values[part] for values in per_row)))
    return results


@dataclass(frozen=True)
class Scan:
    engine: Engine
    formats: tuple[ColumnFormat, ...]
    readers: list[Any]  # held by the engine, one for each piece
    starts: tuple[int, ...]  # the first row of each piece, then the number of rows
    notes: tuple[str, ...] = ()
    table: Table | None = None  # all of it, if it is in memory

    def __len__(self) -> int:
        return self.starts[-1]

    def format_of(self, name: str) -> ColumnFormat:
        return {column.name: column for column in self.formats}[name]

    def cut(self, per_row: Array) -> list[Array]:
        return [per_row[start:stop] for start, stop in pairwise(self.starts)]

    def map(
        self, doing: str, function: Callable[..., Result], names: Sequence[str] | None, *per_row: Array
    ) -> Iterator[Result]:
        """`function(cells, their rows, *their entries of per_row)` for each chunk, in the file's order.

        The cells are those of the named columns, or of all. Levels may differ from chunk to chunk.
        """
        self.engine.doing = doing
        spans = [range(start, stop) for start, stop in pairwise(self.starts)]
        arguments = self.readers, spans, *map(self.cut, per_row)
        for results in self.engine.map(partial(_mapped, function, names), *arguments):
            yield from results


def scan_of(
    engine: Engine,
    pieces: Sequence[Piece],
    formats: tuple[ColumnFormat, ...],
    starts: tuple[int, ...] | None = None,
    **rest: Any,
) -> Scan:
    """Rows are counted unless `starts`, from an earlier scan of the same pieces, is given.

    Counting reads every cell, and starts again if a column of few numbers turns out to hold words too.
    """
    if starts and len(starts) != len(pieces) + 1:
        raise InputError(_CHANGED)
    readers = engine.hold(partial(PieceReader, formats=formats, scratch=engine.scratch), pieces)
    if not starts:
        stated = [piece.rows for piece in pieces if piece.rows is not None]
        is_settled = len(stated) == len(pieces) and not any(format.few_values for format in formats)
        try:
            starts = tuple(
                accumulate(stated if is_settled else engine.map(PieceReader.count, readers), initial=0)
            )
        except LateTextError as late:
            text = late.args[1]
            revised = tuple(text if format.name == text.name else format for format in formats)
            return scan_of(engine, pieces, revised, **rest)
    return Scan(engine, formats, readers, starts, **rest)


def held(table: Table, engine: Engine | None = None, cells: int = HELD_CELLS) -> Scan:
    """A scan of a table that is in memory, in pieces of about `cells`."""
    step = max(1, cells // max(1, len(table.columns)))
    firsts = range(0, max(len(table), 1), step)
    pieces = [HeldPiece(table.take(slice(first, first + step))) for first in firsts]
    formats = tuple(column.format for column in table.columns.values())
    engine = engine or Local()
    return scan_of(engine, pieces, formats, (*firsts, len(table)), notes=table.notes, table=table)
