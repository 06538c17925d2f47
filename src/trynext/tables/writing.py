"""Writing tables."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from trynext.contracts.table import Column


@contextmanager
def table_writer(path: str | Path) -> Iterator[Callable[[Mapping[str, Any]], None]]:
    parts = []
    yield lambda columns: parts.append(
        pa.table({name: c.texts() if isinstance(c, Column) else c for name, c in columns.items()})
    )
    write = pyarrow.parquet.write_table if Path(path).suffix == ".parquet" else pyarrow.csv.write_csv
    write(pa.concat_tables(parts), path)


def write_table(path: str | Path, columns: Mapping[str, Any]) -> None:
    with table_writer(path) as write:
        write(columns)
