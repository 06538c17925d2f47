"""From a DataFrame to a `Table`."""

from collections.abc import Collection, Sequence
from typing import Any

import pyarrow as pa

from trynext.contracts.table import ColumnFormat, Table
from trynext.tables.columns import typed_table


def from_frame(frame: Any, formats: Sequence[ColumnFormat] = (), as_text: Collection[str] = ()) -> Table:
    return typed_table(pa.Table.from_pandas(frame, preserve_index=False), formats, as_text)
