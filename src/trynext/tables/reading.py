"""From a file to a `Table`."""

import csv
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from trynext.contracts.errors import InputError
from trynext.contracts.settings.reading import Read
from trynext.contracts.table import ColumnFormat, Table
from trynext.tables.columns import typed_table


def _cells(path: Path) -> pa.Table:
    if not path.is_file():
        raise InputError(f"There is no file {str(path)!r}. Check the path.")
    if path.suffix == ".parquet":
        return pyarrow.parquet.ParquetFile(path).read()
    with pa.input_stream(path) as stream:
        line = stream.read(1 << 20).decode(errors="replace").splitlines()[0]
    separator = max(",;\t|", key=line.count)
    names = [name or f"column{j + 1}" for j, name in enumerate(next(csv.reader([line], delimiter=separator)))]
    return pyarrow.csv.read_csv(
        path,
        pyarrow.csv.ReadOptions(column_names=names, skip_rows=1),
        pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )


def column_names(path: str | Path, options: Read) -> list[str]:
    return list(_cells(Path(path)).column_names)


def read_table(
    path: str | Path, options: Read, formats: Sequence[ColumnFormat] = (), as_text: Collection[str] = ()
) -> Table:
    return typed_table(_cells(Path(path)), formats, as_text)


def read_chunks(path: str | Path, options: Read, formats: Sequence[ColumnFormat]) -> Iterator[Table]:
    yield read_table(path, options, formats)
