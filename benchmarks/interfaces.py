"""Each way of using trynext, as a whole process, on generated tables of several shapes.

python -m benchmarks.interfaces [commands | serving | shapes]
"""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import Request, urlopen

import numpy as np
import pandas as pd

from benchmarks.harness import print_table, timed, timed_process
from tests.browsing import server

BIN = Path(sys.executable).parent
ENVIRONMENT = {**os.environ, "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}", "DVC_NO_ANALYTICS": "1"}
DIAGNOSE = "import sys, pandas, trynext; trynext.diagnose(pandas.read_csv(sys.argv[1]), target='y')"


def table(rows, columns=10, classes=0, text=False):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, columns))
    frame = pd.DataFrame(x.round(4)).add_prefix("x").assign(kind=rng.choice(list("abcdef"), rows))
    y = x[:, :5].sum(axis=1) + x[:, 0] * x[:, 1] + (frame["kind"] == "a") + rng.normal(size=rows)
    if text:
        words = np.array([a + b + c for a in "bdfgklmnprstvz" for b in "aeiou" for c in "bdfgklmnprstvz"])
        drawn = rng.choice(words, (rows, 15))
        frame["note"] = [" ".join(line) for line in drawn]
        y += np.isin(drawn, words[:60]).sum(axis=1)
    return frame.assign(
        y=pd.qcut(y, classes, labels=[f"c{k}" for k in range(classes)]) if classes else y.round(4)
    )


def seconds(line, folder, repeats=1):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return timed(
        lambda: subprocess.run(line.split(), cwd=folder, env=ENVIRONMENT, check=True, **quiet), repeats
    )[0]


def commands(folder):
    table(1000, classes=2).to_csv(folder / "small.csv", index=False)
    for name, rows in (("train", 5000), ("hundred", 100), ("million", 1_000_000)):
        table(rows).to_csv(folder / f"{name}.csv", index=False)
    seconds("trynext run train.csv --target y --out auto", folder)
    seconds("trynext run train.csv --target y --out linear model=linear", folder)
    seconds("trynext init project train.csv --target y", folder)
    sweep = "trynext run small.csv --target y model=logistic -m split.seed=range(20)"
    results = [
        ("trynext --help", 0.3, seconds("trynext --help", folder, 3)),
        (
            "predict, 100 rows, model=auto",
            1,
            seconds("trynext predict auto hundred.csv --out p.csv", folder, 3),
        ),
        (
            "predict, a million rows, linear",
            5,
            seconds("trynext predict linear million.csv --out p.csv", folder),
        ),
        ("each of 20 jobs of a sweep, with MLflow", 1.5, seconds(sweep, folder) / 20),
        ("dvc repro, 5,000 rows", "", seconds("dvc repro", folder / "project")),
        ("dvc repro with nothing to do", 2, seconds("dvc repro", folder / "project", 3)),
        (
            "diagnose(), 5,000 rows",
            "",
            timed_process([sys.executable, "-c", DIAGNOSE, "train.csv"], folder)[0],
        ),
    ]
    print_table(
        "Commands", [dict(zip(("what", "target (s)", "seconds"), row, strict=True)) for row in results]
    )


def serving(folder):
    table(5000).to_csv(folder / "train.csv", index=False)
    seconds("trynext run train.csv --target y", folder)
    (logged,) = folder.rglob("MLmodel")
    command = [BIN / "mlflow", "models", "serve", "-m", logged.parent, "--env-manager", "local"]
    results = []
    with server(
        [*command, "--host", "127.0.0.1"], folder, PATH=ENVIRONMENT["PATH"], MLFLOW_DISABLE_TELEMETRY="true"
    ) as address:

        def ask(body):
            with urlopen(Request(f"{address}/invocations", body, {"Content-Type": "text/csv"})) as answer:
                return answer.read()

        for rows in (1, 100, 10_000):
            body = table(rows).to_csv(index=False).encode()
            results.append({"rows in a request": rows, "seconds": timed(partial(ask, body), 5)[0]})
    print_table("mlflow models serve, model=auto", results)


def shapes(folder):
    jobs = {
        "500 rows": (table(500, classes=2), "--target y"),
        "500,000 rows": (table(500_000), "--target y"),
        "2,000 rows, 2,000 columns": (table(2000, 2000), "--target y"),
        "20,000 rows, 100 classes": (table(20_000, classes=100), "--target y"),
        "50,000 rows with text": (table(50_000, classes=2, text=True), "--target y"),
        "clustering, 50,000 rows": (table(50_000), "task=clustering"),
        "PCA, 5,000 rows, 500 columns": (table(5000, 500), "task=pca"),
        "anomalies, 200,000 rows": (table(200_000), "task=anomaly"),
    }
    results = []
    for number, (name, (frame, words)) in enumerate(jobs.items()):
        frame.to_csv(folder / "table.csv", index=False)
        command = [BIN / "trynext", "run", "table.csv", *words.split(), "--out", number]
        run, memory = timed_process(command, folder)
        predict = seconds(f"trynext predict {number} table.csv --out p.csv", folder)
        results.append(
            {"table": name, "run (s)": run, "peak MB": round(memory), "predict all rows (s)": predict}
        )
    print_table("Shapes", results)


def main():
    for part in (commands, serving, shapes):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with TemporaryDirectory() as folder:
                part(Path(folder))


if __name__ == "__main__":
    main()
