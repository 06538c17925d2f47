"""A file past each limit, and `trynext run` on it in a process that has little memory and CPU time."""

import gzip
import json
import struct
import subprocess
import sys
import zipfile
import zlib

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import scipy.io
import scipy.sparse
import xlsxwriter
from saved_tables import save_ods

from trynext.data.readers import limits

_CAPPED = """
import contextlib, io, json, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (2_000_000_000,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
from trynext.cli.main import main
for arguments in json.loads(sys.argv[1]):
    with contextlib.redirect_stderr(io.StringIO()) as told, contextlib.redirect_stdout(io.StringIO()):
        status = main(["run", *arguments, "track.enabled=false"])
    peak = int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) / 1024
    print(json.dumps({"status": status, "told": " ".join(told.getvalue().split()), "mb": peak}))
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


def ods_with_a_far_cell(path):
    cell = '<table:table-cell office:value-type="float" office:value="1"/>'
    save_ods(
        path,
        f'<table:table-row>{cell}</table:table-row><table:table-row table:number-rows-repeated="99998"/>'
        f'<table:table-row><table:table-cell table:number-columns-repeated="999"/>{cell}</table:table-row>',
    )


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


def too_many_classes(path):
    path.write_text("a,b\n" + "".join(f"{n},c{n % 5000}\n" for n in range(20_000)))


def too_many_weights(path):
    rows = (f"t{n % 2000},u{n % 1999},c{n % 1000}\n" for n in range(16_000))
    path.write_text("a,c,b\n" + "".join(rows))


def photo_of_a_gigapixel(path):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 32_000, 32_000, 8, 2, 0, 0, 0))
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(bytes(10**6))))


# For each maker: the file's suffix, the settings, and a part of the refusal.
OVERSIZED = {
    too_many_columns: (".csv", ["task=pca"], "100,001 columns, and the limit is 100,000"),
    too_long_a_cell: (".csv", ["task=pca"], "A cell of 'b' holds 10,000,001 bytes"),
    a_row_without_end: (".csv", ["task=pca"], "past the limit of 32,000,000 bytes"),
    gzip_of_ten_gigabytes: (".csv.gz", ["task=pca"], "over 500 times its size"),
    workbook_with_a_far_cell: (".xlsx", ["task=pca"], "1,048,576 rows and 16,384 columns"),
    ods_with_a_far_cell: (".ods", ["task=pca"], "100,000 rows and 1,000 columns"),
    workbook_that_swells: (".xlsx", ["task=pca"], "over 500 times its size"),
    parquet_of_too_many_cells: (".parquet", ["task=pca", "engine=memory"], "engine=stream"),
    vast_sparse_matrix: (".mat", ["task=pca"], "1,000,000 rows and 10,000 columns"),
    too_many_classes: (".csv", ["data.target=b"], "over 1,000 classes"),
    too_many_weights: (".csv", ["data.target=b", "model=logistic"], "the limit is 3,000,000"),
    photo_of_a_gigapixel: (".png", ["task=clustering"], "over 120 megapixels"),
}


def arguments_for(make, folder):
    suffix, settings, _ = OVERSIZED[make]
    make(path := folder / f"{make.__name__}{suffix}")
    return [str(path), *settings]


def run_capped(runs, folder):
    """For each list of arguments, in one process: the exit status, the message and the peak memory so far."""
    command = [sys.executable, "-c", _CAPPED, json.dumps(runs)]
    printed = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True).stdout
    return [json.loads(line) for line in printed.splitlines()]
