"""Generated tables, saved as people save them."""

import gzip
import shutil

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv


def numbers(rows, columns=20):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(rows, columns)).round(4)).add_prefix("x")


def orders(rows):
    """Four columns of numbers, three of categories and one of dates."""
    rng = np.random.default_rng(0)
    days = pd.date_range("2020-01-01", periods=1500)
    frame = numbers(rows, 2).assign(
        price=rng.lognormal(6, 1.5, rows).round(2),
        count=rng.integers(0, 500, rows),
        day=pd.Categorical.from_codes(rng.integers(0, len(days), rows), days.strftime("%Y-%m-%d")),
    )
    for name, levels in {"plan": 3, "region": 40, "town": 2000}.items():
        frame[name] = pd.Categorical.from_codes(
            rng.integers(0, levels, rows), [f"{name} é{level}" for level in range(levels)]
        )
    return frame


def messages(rows):
    rng = np.random.default_rng(0)
    words = np.array([f"word{n}" + "," * (n % 9 == 0) for n in range(5000)], object)
    texts = [" ".join(row) for row in words[rng.integers(0, len(words), (rows, 30))].tolist()]
    return pd.DataFrame({"x0": rng.integers(0, 2, rows), "text": texts})


def save_csv(frame, path):
    table = pa.Table.from_pandas(frame)
    quoting = "needed" if "text" in frame else "none"
    pyarrow.csv.write_csv(table, path, pyarrow.csv.WriteOptions(quoting_style=quoting))


def save_gzip(frame, path):
    save_csv(frame, path.with_suffix(""))
    with path.with_suffix("").open("rb") as plain, gzip.open(path, "wb", compresslevel=1) as packed:
        shutil.copyfileobj(plain, packed)


def save_european(frame, path):
    """Semicolons, decimal commas and day-first dates, in Windows-1252."""
    day_first = frame["day"].cat.rename_categories(lambda day: "/".join(reversed(day.split("-"))))
    save_csv(frame.assign(day=day_first), path)
    path.write_text(path.read_text("utf-8").replace(",", ";").replace(".", ","), "cp1252")


def save_parquet(frame, path):
    frame.assign(day=pd.to_datetime(frame["day"].astype(str))).to_parquet(path)


def save_workbook(frame, path):
    frame.to_excel(path, index=False, engine="xlsxwriter")
