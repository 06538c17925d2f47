"""Inputs past a limit are refused by a process that may take little memory and little CPU time."""

import gzip
import json
import subprocess
import sys
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.io
import scipy.sparse
import xlsxwriter
from saved_tables import read

from trynext.tables import limits

CAPPED = """
import json, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (1_500_000_000,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
from trynext.tables.reading import InputError, Read, read_table
try:
    read_table(sys.argv[1], Read())
except InputError as error:
    status = open("/proc/self/status").read()
    print(json.dumps([str(error), int(status.split("VmHWM:")[1].split()[0]) / 1000]))
"""


def too_many_columns(path):
    path.write_text(("1," * limits.MOST_COLUMNS + "1\n") * 3)


def too_long_a_cell(path):
    path.write_text("a,b\n" + "1,x\n" * 30 + "2," + "y" * (limits.MOST_CELL_BYTES + 1) + "\n")


def a_row_without_end(path):
    path.write_text('a,b\n1,"' + "y" * 2 * limits.MOST_ROW_BYTES)


def gzip_of_ten_gigabytes(path):
    path.write_bytes(gzip.compress(b"a,b\n") + gzip.compress(b"0,0\n" * 2_500_000) * 1000)


def workbook_with_a_far_cell(path):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "a")
        sheet.write(1_048_575, 16_383, 1)


def workbook_that_swells(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("[Content_Types].xml", "")
        archive.writestr("xl/sharedStrings.xml", b" " * 70_000_000)


def parquet_of_too_many_cells(path):
    column = pa.nulls(510_000)
    pq.write_table(pa.table({f"x{j}": column for j in range(1000)}), path)


def vast_sparse_matrix(path):
    matrix = scipy.sparse.csc_array((np.ones(1), ([0], [0])), shape=(1_000_000, 10_000))
    scipy.io.savemat(path, {"X": matrix}, appendmat=False)


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap and its measure are Linux's")
@pytest.mark.parametrize(
    ("make", "message"),
    [
        (too_many_columns, "100,001 columns, and the limit is 100,000"),
        (too_long_a_cell, "A cell of 'b' holds 10,000,001 bytes"),
        (a_row_without_end, "past the limit of 32,000,000 bytes"),
        (gzip_of_ten_gigabytes, "limit"),
        (workbook_with_a_far_cell, "1,048,576 rows and 16,384 columns"),
        (workbook_that_swells, "over 500 times its size"),
        (parquet_of_too_many_cells, "engine=stream"),
        (vast_sparse_matrix, "1,000,000 rows and 10,000 columns"),
    ],
)
def test_refused_under_a_cap(tmp_path, make, message):
    make(tmp_path / "table")
    ended = subprocess.run([sys.executable, "-c", CAPPED, tmp_path / "table"], capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    error, peak_megabytes = json.loads(ended.stdout)
    assert message in error
    assert peak_megabytes < 400


def test_wide_tables_and_long_cells_within_the_limits_are_read(tmp_path):
    header = ",".join(f"gene{j}" for j in range(3000))
    assert len(read(tmp_path, header + ("\n" + ",".join(["1.5"] * 3000)) * 3).columns) == 3000
    book = "word, and\n" * 100_000 + "end"
    assert read(tmp_path, f'n,text\n1,"{book}"\n2,short\n')["text"].levels == (book, "short")
