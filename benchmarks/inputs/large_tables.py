"""Tables of any length: 24 correlated numeric columns, and a target that is linear or logistic in them."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

COLUMNS, GROUP_ROWS = 24, 250_000


def _chunk(kind, rows, seed):
    random = np.random.default_rng(seed)
    x = 0.8 * random.normal(size=(COLUMNS, rows)) + 0.6 * random.normal(size=rows)
    z = np.random.default_rng(0).normal(size=COLUMNS) / 2 @ x
    y = z + random.normal(size=rows) if kind == "linear" else (z + random.logistic(size=rows) > 0).astype(int)
    return {**{f"x{j}": values for j, values in enumerate(x)}, "y": y}


def table(folder, kind, rows, suffix="parquet"):
    path = folder / f"{kind}-{rows}.{suffix}"
    if not path.exists():
        chunks = (_chunk(kind, min(GROUP_ROWS, rows - at), [rows, at]) for at in range(0, rows, GROUP_ROWS))
        schema, is_text = pa.table(_chunk(kind, 1, 0)).schema, suffix == "csv"
        parquet = partial(pyarrow.parquet.ParquetWriter, use_dictionary=False)
        with (pyarrow.csv.CSVWriter if is_text else parquet)(path.with_suffix(".part"), schema) as writer:
            for chunk in chunks:
                writer.write_table(pa.table({k: v.round(4) if is_text else v for k, v in chunk.items()}))
        path.with_suffix(".part").rename(path)
    return path
