"""Writes tables as CSV or Parquet, chunk by chunk. A file appears whole or not at all."""

import gzip
import os
import re
import sys
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trynext.arrays import Array
from trynext.data.readers import arrow
from trynext.data.readers.cells import as_text
from trynext.data.table import Column
from trynext.errors import InputError

Columns = Mapping[str, Column | Array | Sequence[Any]]
STANDARD_OUTPUT = "-"
_OTHER_FORMATS = (".xlsx", ".xls", ".ods", ".json", ".jsonl", ".mat", ".zip", ".bz2", ".xz", ".zst")
# A number, or an id such as -A1 or -x_9-b, which can call nothing.
_HARMLESS = re.compile(r"[-+]?[\d.,]+([eE][-+]?\d+)?|-[\w.-]*")
# After a sign, a spreadsheet acts on a call, a link to another program or sheet, a cell, or arithmetic.
_FORMULA = re.compile(r"[=@].|[-+].*([(|!=@]|\b[A-Za-z]{1,3}\$?\d+\b|[\w\"%] *[-+*/^&] *[\w\"])", re.DOTALL)


def is_formula(text: str) -> bool:
    """Whether a spreadsheet would run the text."""
    bare = text.lstrip()
    return bool(_FORMULA.match(bare)) and not _HARMLESS.fullmatch(bare)


def count_formulas(columns: Columns) -> int:
    """How many cells CSV gives a leading apostrophe."""
    texts = (array for array in map(_array, columns.values()) if array.type == arrow.TEXT)
    signed = (array.filter(arrow.from_numpy(arrow.matches(array, r"^\s*[-+=@]"))) for array in texts)
    return sum(is_formula(text) for array in signed for text in array.to_pylist())


def _field(text: str, separator: str) -> str:
    text = "'" + text if is_formula(text) else text
    # A semicolon is quoted too: where a spreadsheet splits at those, a formula could follow one.
    needs_quotes = separator in text or re.search('["\r\n;]', text)
    return '"' + text.replace('"', '""') + '"' if needs_quotes else text


def _array(column: Column | Array | Sequence[Any]) -> pa.Array:
    if isinstance(column, Column):
        if column.kind == "number":
            return _array(column.values)
        labels = column.as_labels()
        return arrow.from_strings(labels.levels).take(arrow.from_numpy(labels.values, labels.values >= 0))
    is_text = not isinstance(column, np.ndarray) and any(isinstance(cell, str) for cell in column)
    values = np.array(column, object) if is_text else np.asarray(column)
    if values.dtype.kind in "biuf":
        return arrow.from_numpy(values, values == values)
    return arrow.from_cells(["" if cell is None or cell != cell else str(cell) for cell in values.tolist()])


def _fields(array: pa.Array, separator: str) -> pa.Array:
    if array.type != arrow.TEXT:
        return as_text(array) if pa.types.is_boolean(array.type) else array.cast(arrow.TEXT)
    if not arrow.matches(array, r'^\s*[-+=@]|[",;\t\r\n]').any():
        return array
    texts, codes = arrow.distinct(array)
    fields = arrow.from_strings([_field(text, separator) for text in texts.to_pylist()])
    return fields.take(arrow.from_numpy(codes, codes >= 0))


def _csv_writer(file: Any, separator: str) -> Callable[[Columns], None]:
    between, line_end, nothing = arrow.from_strings([separator, "\n", ""])
    has_begun = False

    def write(columns: Columns) -> None:
        nonlocal has_begun
        if not has_begun:
            file.write((separator.join(_field(name, separator) for name in columns) + "\n").encode())
            has_begun = True
        fields = [_fields(_array(column), separator) for column in columns.values()]
        # An empty line would not count as a row.
        blank = '""' if len(fields) == 1 else ""
        rows = pc.binary_join_element_wise(*fields, between, null_handling="replace", null_replacement=blank)
        file.write(arrow.text_bytes(pc.binary_join_element_wise(rows, nothing, line_end))[0].data)
        file.flush()

    return write


def _parquet_writer(file: Any, stack: ExitStack) -> Callable[[Columns], None]:
    import pyarrow.parquet

    writer = None

    def write(columns: Columns) -> None:
        nonlocal writer
        table = pa.Table.from_arrays([_array(column) for column in columns.values()], list(columns))
        texts = [field.name for field in table.schema if field.type == arrow.TEXT]
        writer = writer or stack.enter_context(
            pyarrow.parquet.ParquetWriter(file, table.schema, use_dictionary=texts)
        )
        writer.write_table(table)

    return write


@contextmanager
def _whole_file(path: Path) -> Iterator[Any]:
    if path.is_dir():
        raise InputError(f"{str(path)!r} is a folder. Name a file to write, ending in .csv or .parquet.")
    if path.exists() and not path.is_file():  # a device or a pipe, which must not be replaced
        with path.open("wb") as file:
            yield file
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            yield file
        if path.exists():
            partial.chmod(path.stat().st_mode)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def is_parquet(path: str | Path) -> bool:
    return Path(path).suffix.lower() in (".parquet", ".pq")


@contextmanager
def table_writer(path: str | Path) -> Iterator[Callable[[Columns], None]]:
    """Gives a function to call with each chunk. The suffix chooses Parquet, TSV or gzip; otherwise CSV."""
    name = Path(path).name.lower()
    if name.endswith(_OTHER_FORMATS):
        raise InputError(f"{Path(path).suffix} files cannot be written. End the name with .csv or .parquet.")
    with ExitStack() as stack:
        is_output = os.fspath(path) == STANDARD_OUTPUT
        file: Any = sys.stdout.buffer if is_output else stack.enter_context(_whole_file(Path(path)))
        if name.endswith(".gz"):
            file = stack.enter_context(gzip.GzipFile("", "wb", compresslevel=1, fileobj=file, mtime=0))
        if is_parquet(path):
            yield _parquet_writer(file, stack)
        else:
            yield _csv_writer(file, "\t" if name.removesuffix(".gz").endswith(".tsv") else ",")


def write_table(path: str | Path, columns: Columns) -> None:
    with table_writer(path) as write:
        write(columns)
