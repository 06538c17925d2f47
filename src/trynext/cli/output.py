"""What `predict` and `recommend` write."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from trynext.formatting import counted

if TYPE_CHECKING:
    from trynext.data.writing import Columns


def note(text: str) -> None:
    print(text, file=sys.stderr)


def write_chunks(out: Path, chunks: Iterable["Columns"]) -> int:
    """Returns the number of rows, and says how many cells had to be changed."""
    from trynext.data.writing import count_formulas, is_parquet, table_writer

    rows = formulas = 0
    with table_writer(out) as write:
        for chunk in chunks:
            write(chunk)
            rows += len([*chunk.values()][-1])  # type: ignore[arg-type]
            formulas += 0 if is_parquet(out) else count_formulas(chunk)
    if formulas:
        note(
            f"A leading apostrophe was given to {counted(formulas, 'cell')} that a spreadsheet would run as a"
            " formula. Remove it before a join; Parquet output has none."
        )
    return rows
