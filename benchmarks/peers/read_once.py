"""Reads one file to columns of floats, dates and category codes, and prints what that took.

Usage: read_once.py (trynext | pandas | pyarrow) FILE. pandas and PyArrow are told the file's conventions.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np


def with_trynext(path):
    from trynext.data.readers.reading import read_table
    from trynext.settings.reading import ReadSettings

    yield
    columns = read_table(path, ReadSettings()).columns.values()
    yield [len(column.levels) if column.kind == "string" else column.values for column in columns]


def with_pandas(path):
    import pandas as pd

    yield
    if path.suffix in (".parquet", ".xlsx"):
        frame = pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_excel(path, engine="calamine")
    else:
        told = {"sep": ";", "decimal": ",", "encoding": "cp1252"} if path.stem == "european" else {}
        frame = pd.read_csv(path, **told)
    if "day" in frame:
        day = pd.to_datetime(frame["day"], format="%d/%m/%Y" if path.stem == "european" else "ISO8601")
        frame["day"] = day.dt.as_unit("s").astype("int64")
    yield [
        cells.to_numpy(float) if cells.dtype.kind in "if" else len(cells.factorize()[1])
        for _, cells in frame.items()
    ]


def with_pyarrow(path):
    import pyarrow as pa
    from pyarrow import csv, parquet

    pa.array([0]).to_numpy()  # imports pandas, which is not part of reading
    yield
    if path.suffix == ".parquet":
        table = parquet.read_table(path)
    elif path.stem == "european":
        convert = csv.ConvertOptions(decimal_point=",", timestamp_parsers=["%d/%m/%Y"])
        table = csv.read_csv(
            path, csv.ReadOptions(encoding="cp1252"), csv.ParseOptions(delimiter=";"), convert
        )
    else:
        table = csv.read_csv(path)

    def converted(cells):
        if pa.types.is_temporal(cells.type):
            cells = cells.cast(pa.timestamp("s")).cast(pa.int64())
        if pa.types.is_primitive(cells.type):
            return cells.to_numpy().astype(float, copy=False)
        return len(cells.combine_chunks().dictionary_encode().dictionary)

    yield [converted(cells) for cells in table.columns]


if __name__ == "__main__":
    steps = {"trynext": with_trynext, "pandas": with_pandas, "pyarrow": with_pyarrow}[sys.argv[1]](
        Path(sys.argv[2])
    )
    next(steps)
    start = time.perf_counter()
    columns = next(steps)
    seconds = time.perf_counter() - start
    peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
    print(json.dumps({"seconds": seconds, "mb": peak, "sums": [float(np.sum(cells)) for cells in columns]}))
