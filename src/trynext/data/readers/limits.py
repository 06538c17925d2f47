"""The largest inputs that are read. Anything larger is refused before it takes memory."""

from trynext.arrays import Array
from trynext.errors import InputError

MOST_COLUMNS = 100_000
MOST_CELL_BYTES = 10_000_000
MOST_ROW_BYTES = 32_000_000
# Read whole. A table that is streamed may have any number of cells.
MOST_CELLS = 500_000_000
# Workbooks and .mat files can only be read whole, and at several times the memory for each cell.
MOST_SHEET_CELLS = 50_000_000
MOST_WORKBOOK_BYTES = 2_000_000_000
# JSON, ARFF and libsvm are read whole too, and their values take about ten times the memory of their text.
MOST_TEXT_BYTES = 250_000_000
# Real tables pack 3 to 100 times smaller; the ratio is not held against small files.
MOST_EXPANSION = 500
FREE_EXPANSION_BYTES = 64_000_000
# Learners square their inputs and add up the squares, which must stay within a float's 1e308.
LARGEST_NUMBER = 1e100


def check_columns(columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise InputError(
            f"The table has {columns:,} columns, and the limit is {MOST_COLUMNS:,}. Keep fewer columns or, if"
            " each column is an example, transpose the table."
        )


def check_cells(rows: int, columns: int) -> None:
    if rows * columns > MOST_CELLS:
        raise InputError(
            f"The table has about {rows:,} rows of {columns:,} columns, and the limit in memory is"
            f" {MOST_CELLS:,} cells. Set engine=stream, or use a sample."
        )


def check_sheet(rows: int, columns: int) -> None:
    check_columns(columns)
    if rows * columns > MOST_SHEET_CELLS:
        raise InputError(
            f"The data spans {rows:,} rows and {columns:,} columns, and the limit for this kind of file is"
            f" {MOST_SHEET_CELLS:,} cells. Delete any stray cells, or save it as CSV or Parquet."
        )


def check_expansion(packed: int, unpacked: int) -> None:
    if unpacked > max(FREE_EXPANSION_BYTES, MOST_EXPANSION * packed):
        raise InputError(
            f"The file unpacks to over {MOST_EXPANSION} times its size, which is the limit. If it really"
            " is a table, unpack it first, or save it as CSV."
        )


def check_numbers(name: str, values: Array) -> None:
    if len(huge := values[abs(values) > LARGEST_NUMBER]):
        raise InputError(
            f"{name!r} holds {huge[0]}, and the limit is {LARGEST_NUMBER}. If that stands for a blank, add it"
            " to read.missing; otherwise rescale the column."
        )
