"""The error after `trynext improve`: beside AutoGluon's medium preset, and over time beside each city's mean.

python -m benchmarks.improve --tables held_out further
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import print_table
from benchmarks.inputs import suite_tables
from benchmarks.suite import TRYNEXT, compare

# One table whose target a formula nearly gives would otherwise decide the mean.
FLOOR = 0.5


def beside_autogluon(names):
    rows = [compare(table, "improve", ["track.enabled=false"]) for table in suite_tables.named(names)]
    ratios = np.maximum([row["ratio"] for row in rows], FLOOR)
    print_table(
        f"Error ratio, floored at {FLOOR}: {np.exp(np.log(ratios).mean()):.3f} (geometric mean)", rows
    )


def beside_city_means(path):
    with tempfile.TemporaryDirectory() as folder:
        words = path, "--target", "sales", "--out", folder, "split.time=month", "track.enabled=false"
        subprocess.run([*TRYNEXT, "improve", *words], check=True, stdout=subprocess.DEVNULL)
        ours = json.loads(Path(folder, "metrics.json").read_text())["test"]["rmse"]
        sales = pd.read_csv(path).assign(part=pd.read_csv(Path(folder, "split.csv"))["part"])
    test, rows = sales[sales["part"] == "test"], [{"model": "trynext improve", "test RMSE": ours}]
    for parts in (["train"], ["train", "cv"]):
        past = sales[sales["part"].isin(parts)]
        means = test["city"].map(past.groupby("city")["sales"].mean()).fillna(past["sales"].mean())
        error = float(np.sqrt(np.mean((means - test["sales"]) ** 2)))
        rows.append({"model": f"each city's mean over {' and '.join(parts)}", "test RMSE": error})
    print_table("Texas house sales, split by time", rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tables", nargs="*", default=["held_out", "further"], help="or tuning, or names")
    parser.add_argument("--no-time", action="store_true", help="leave out the table that is split by time")
    asked = parser.parse_args()
    if asked.tables:
        beside_autogluon(asked.tables)
    if not asked.no_time:
        beside_city_means(Path(os.environ["TRYNEXT_REFERENCE_DATA"], "tables", "texas_sales.csv"))


if __name__ == "__main__":
    main()
