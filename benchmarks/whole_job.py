"""From a file to a finished report, as whole processes: trynext with MLflow, beside skore and mljar.

python -m benchmarks.whole_job [ROWS ...]
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.harness import ROOT, peer_python, print_table, timed_process

SKORE = """
import sys, pandas as pd, skore, skrub
from sklearn import ensemble, linear_model
x = pd.read_csv(sys.argv[1])
y = x.pop(sys.argv[2])
classes = y.nunique() == 2
line, kind = (linear_model.LogisticRegression, "Classifier") if classes else (linear_model.Ridge, "Regressor")
models = line, *(getattr(ensemble, name + kind) for name in ("RandomForest", "HistGradientBoosting"))
pipelines = [skrub.tabular_pipeline(m(n_jobs=-1) if "Forest" in m.__name__ else m()) for m in models]
comparison = skore.evaluate(pipelines, x, y)
print(comparison.metrics.summarize().frame(), list(comparison.reports_.values())[-1].checks.summarize())
"""
MLJAR = """
import sys, pandas as pd
from supervised import AutoML
x = pd.read_csv(sys.argv[1])
y = x.pop(sys.argv[2])
AutoML(mode="Explain", results_path="mljar").fit(x, y)
"""


def census(rows):
    """Adult has too few rows for the larger size, so there each column is drawn anew within classes."""
    frame = pd.read_csv(ROOT / "data" / "adult.csv.gz")
    if rows <= len(frame):
        return frame.sample(rows, random_state=0), "income"
    rng = np.random.default_rng(0)
    extra = frame.sample(rows - len(frame), replace=True, random_state=0).reset_index(drop=True)
    for column in frame.columns.drop("income"):
        extra[column] = extra.groupby("income")[column].transform(rng.permutation)
    return pd.concat([frame, extra]).sample(frac=1, random_state=0), "income"


def friedman(rows):
    """Friedman's first regression problem, with 15 columns."""
    from sklearn.datasets import make_friedman1

    x, y = make_friedman1(rows, 15, noise=1, random_state=0)
    return pd.DataFrame(x).add_prefix("x").assign(y=y).round(5), "y"


def measure(make, rows, peers):
    frame, target = make(rows)
    with TemporaryDirectory() as folder:
        frame.to_csv(Path(folder, "table.csv"), index=False)
        ours = [sys.executable, "-m", "trynext", "run", "table.csv", "--target", target]
        (first, memory), (later, _) = timed_process(ours, folder), timed_process(ours, folder)
        theirs = {
            name: timed_process([python, "-W", "ignore", "-c", script, "table.csv", target], folder)[0]
            for name, (python, script) in peers.items()
        }
    return {
        "table": make.__name__,
        "rows": rows,
        "trynext, new database (s)": first,
        "trynext, existing (s)": later,
        "peak MB": round(memory),
        **{f"{name} (s)": seconds for name, seconds in theirs.items()},
        "faster peer / trynext, new database": min(theirs.values()) / first,
    }


def main():
    peers = {
        "skore": (peer_python("skore", "skore", "matplotlib"), SKORE),
        "mljar": (peer_python("mljar", "mljar-supervised"), MLJAR),
    }
    for rows in map(int, sys.argv[1:] or (5_000, 50_000)):
        print_table(
            f"The whole job, {rows:,} rows", [measure(make, rows, peers) for make in (census, friedman)]
        )


if __name__ == "__main__":
    main()
