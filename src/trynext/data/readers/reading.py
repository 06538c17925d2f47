"""From a file, a folder or standard input ("-") to a `Table`, whole or in chunks."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain
from pathlib import Path

import pyarrow as pa

from trynext.data.readers import arrow
from trynext.data.readers.cells import Cells, Size, as_text, join
from trynext.data.readers.columns import apply_formats, infer_columns
from trynext.data.readers.conventions import check_same_order
from trynext.data.readers.delimited import DelimitedFile
from trynext.data.readers.files import Part, open_parts
from trynext.data.readers.limits import check_cells
from trynext.data.readers.names import locate
from trynext.data.table import Column, ColumnFormat, Table
from trynext.errors import InputError
from trynext.settings.reading import ReadSettings

_PIECE_BYTES = 8 << 20


def column_names(path: str | Path, options: ReadSettings) -> list[str]:
    return list(open_parts(path, options)[0].names)


def size_of(parts: Sequence[Part]) -> Size:
    return Size(sum(part.file.size().rows for part in parts), len(parts[0].names))


def _has_names(part: Part, options: ReadSettings) -> bool:
    return part.file.has_header or bool(options.names)


def copy_of(name: str) -> str:
    """The key of a column that is read as spelled, beside the same column as a model reads it."""
    return f"\0{name}"


def cells_for(
    part: Part,
    formats: Sequence[ColumnFormat],
    options: ReadSettings,
    lenient: bool = False,
    copied: Sequence[str] = (),
) -> Iterator[Cells]:
    """The columns that `formats` describe, under the names that they had in training, and `copied` ones."""
    has_names = _has_names(part, options)
    # A model that uses no column still answers once for each row.
    found = locate(formats, part.names, has_names) if formats else {"": part.names[0]}
    # Arrow's own number parser would take the 1.234 of a file with decimal commas for a decimal.
    points = "comma" not in {options.decimal, *(format.convention for format in formats)}
    numeric = {format.name for format in formats if points and format.kind == "number"}
    for name in copied:
        there = found if name in found else locate([ColumnFormat(name, "string")], part.names, has_names)
        found[copy_of(name)] = there[name]
    for cells in part.cells({there: name in numeric for name, there in found.items()}, lenient):
        yield replace(cells, columns={name: cells.columns[there] for name, there in found.items()})


def _whole(chunks: Iterable[Cells], names: Iterable[str], columns: int) -> Cells:
    kept, rows = [], 0
    for chunk in chunks:
        kept.append(chunk)
        rows += len(chunk)
        check_cells(rows, columns)
    return join(kept or [Cells({name: pa.nulls(0, arrow.TEXT) for name in names})])


def infer_table(
    parts: Sequence[Part], chunks: Iterable[Cells], options: ReadSettings, as_text: Collection[str]
) -> Table:
    """The table that some or all `chunks` of these parts make."""
    first = parts[0]
    cells = _whole(chunks, first.names, len(first.names))
    if not len(cells):
        raise InputError(
            f"{Path(first.path).name} has no rows of data. Give a file with rows below its header."
        )
    notes = dict.fromkeys([*(note for part in parts for note in part.file.notes), *cells.notes])
    return infer_columns(replace(cells, notes=tuple(notes)), options, as_text, first.file.has_header)


def _side_by_side(read: Callable[[Part], Iterator[Cells]], parts: Sequence[Part]) -> Iterator[Cells]:
    # Each piece costs a little for each column, so wide tables take larger ones.
    size = max(_PIECE_BYTES, 4000 * (len(parts[0].names) - 100))
    pieces = parts if pa.cpu_count() == 1 else [piece for part in parts for piece in part.split(size)]
    if len(pieces) <= len(parts):
        yield from chain.from_iterable(map(read, parts))
        return
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        yield from chain.from_iterable(pool.map(lambda piece: list(read(piece)), pieces))


def read_table(
    path: str | Path,
    options: ReadSettings,
    formats: Sequence[ColumnFormat] = (),
    as_text: Collection[str] = (),
) -> Table:
    """Every column, with those in `as_text` kept as spelled; or those of `formats`, read as before."""
    return read_parts(open_parts(path, options, formats), options, formats, as_text)


def read_parts(
    parts: Sequence[Part],
    options: ReadSettings,
    formats: Sequence[ColumnFormat] = (),
    as_text: Collection[str] = (),
) -> Table:
    """`read_table`, of files that are open."""
    size = size_of(parts)
    check_cells(size.rows, len(formats) or size.columns)
    if not formats:
        # In a folder, one file's decimal points say nothing of the next one's.
        file = parts[0].file
        decimals = set(file.decimals if isinstance(file, DelimitedFile) and len(parts) == 1 else ())
        decimals.difference_update(as_text, options.text)
        wanted = {name: name in decimals for name in parts[0].names}
        return infer_table(parts, _side_by_side(lambda part: part.cells(wanted), parts), options, as_text)
    chunks = _side_by_side(lambda part: cells_for(part, formats, options), parts)
    cells = _whole(chunks, (format.name for format in formats), len(formats))
    return apply_formats(replace(cells, notes=parts[0].file.notes + cells.notes), formats, options, "refuse")


def _as_spelled(name: str, cells: Cells) -> Column:
    texts, codes = arrow.distinct(as_text(cells.columns[name]))
    return Column(ColumnFormat(name, "string"), codes, tuple(texts.to_pylist()))


def read_chunks(
    path: str | Path,
    options: ReadSettings,
    formats: Sequence[ColumnFormat],
    lenient: bool = False,
    copied: Sequence[str] = (),
) -> Iterator[Table]:
    """The columns of `formats`, a few at a time or, from a pipe, as they arrive. Each note is given once.

    With `lenient`, malformed rows are left out and counted in `Table.skipped`, so a chunk may have no rows.
    Otherwise `copied` columns may be asked for, which are found under `copy_of` their names.
    """
    first_row, given = 0, set[str]()
    for part in open_parts(path, options, formats):
        used = list(formats) or [ColumnFormat("", "string")]
        for index, cells in enumerate(cells_for(part, formats, options, lenient, copied)):
            table = apply_formats(cells, used, options, "skip" if lenient else "refuse", first_row)
            earlier, used = used, [column.format for column in table.columns.values()]
            if index and not lenient:
                check_same_order(earlier, used)
            notes = tuple(note for note in (*part.file.notes, *table.notes) if note not in given)
            if len(given) < 100:
                given.update(notes)
            first_row += len(cells) + cells.skipped
            if len(table) or table.skipped:
                copies = {key: _as_spelled(key, cells) for key in map(copy_of, copied)}
                yield replace(table, columns=table.columns | copies, notes=notes)
