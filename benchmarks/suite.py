"""Error and CPU time beside AutoGluon's medium preset, each on one core and through its user's commands.

    python -m benchmarks.suite --tables held_out further --effort standard thorough --refit no yes

AutoGluon runs once for each table, and its results are kept in .peers/suite/autogluon.json.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import ROOT, peer_python, print_table
from benchmarks.inputs import suite_tables

PEER = ("torch==2.13.0", "autogluon.tabular[lightgbm,catboost,xgboost,fastai]==1.6.3")
CACHE = suite_tables.FOLDER / "autogluon.json"
TRYNEXT = (sys.executable, "-m", "trynext")


@dataclass(frozen=True)
class Result:
    error: float
    cpu: float  # seconds, of the process and its children
    megabytes: float  # at the peak
    models: dict | str


def _measured(command):
    """A command's output, CPU seconds and peak MB, with its libraries held to one thread."""
    with tempfile.TemporaryFile("w+") as output:
        env = os.environ | {"OMP_NUM_THREADS": "1"}
        process = subprocess.Popen(list(map(str, command)), stdout=output, env=env)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        output.seek(0)
        return output.read(), usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def _cached():
    return json.loads(CACHE.read_text()) if CACHE.exists() else {}


def autogluon(table):
    if table.name not in _cached():
        script, out = ROOT / "benchmarks/peers/autogluon_medium.py", table.test.with_name("autogluon.csv")
        arguments = table.train, table.test, table.target, table.task, out
        output, _, megabytes = _measured([peer_python("autogluon", *PEER), script, *arguments])
        fitted = json.loads(output.splitlines()[-1])
        result = Result(table.error(pd.read_csv(out)), fitted["cpu"], megabytes, fitted["models"])
        CACHE.write_text(json.dumps(_cached() | {table.name: asdict(result)}, indent=1))
    return Result(**_cached()[table.name])


def ours(table, command, keys):
    with tempfile.TemporaryDirectory() as folder:
        run, out = Path(folder, "run"), Path(folder, "predicted.csv")
        words = table.train, "--target", table.target, "--out", run, f"task={table.task}", *keys
        _, cpu, megabytes = _measured([*TRYNEXT, command, *words])
        _measured([*TRYNEXT, "predict", run, table.test, "--out", out])
        predicted = pd.read_csv(out)
        chosen = json.loads((run / "metrics.json").read_text()).get("model", "")
    if table.task == "regression":
        return Result(table.error(predicted["prediction"]), cpu, megabytes, chosen)
    by_class = predicted.filter(regex="^probability_").rename(columns=lambda name: name.partition("_")[2])
    return Result(table.error(by_class), cpu, megabytes, chosen)


def compare(table, command, keys):
    theirs, result = autogluon(table), ours(table, command, keys)
    row = {
        "table": table.name,
        "error": result.error,
        "AutoGluon's": theirs.error,
        "ratio": result.error / theirs.error,
        "CPU seconds": result.cpu,
        "CPU ratio": result.cpu / theirs.cpu,
        "MB": result.megabytes,
    }
    print(*(f"{cell:.4g}" if isinstance(cell, float) else cell for cell in row.values()), file=sys.stderr)
    return row


def summary(rows):
    errors, times = (np.array([row[key] for row in rows]) for key in ("ratio", "CPU ratio"))
    return (
        f"error ratio {np.exp(np.log(errors).mean()):.3f} (geometric mean), median {np.median(errors):.3f},"
        f" worst {errors.max():.3f}, better on {(errors < 1).sum()} of {len(rows)};"
        f" CPU ratio {np.exp(np.log(times).mean()):.2f}; peak {max(row['MB'] for row in rows):.0f} MB"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tables", nargs="+", default=["held_out", "further"], help="or tuning, or names")
    parser.add_argument("--command", nargs="+", default=["run"], choices=["run", "improve"])
    parser.add_argument("--effort", nargs="+", default=["standard"])
    parser.add_argument("--refit", nargs="+", default=["no"], choices=["no", "yes"])
    parser.add_argument("--keys", nargs="+", default=[], metavar="KEY=VALUE", help="further settings")
    parser.add_argument("--peer-only", action="store_true", help="only fill AutoGluon's cache")
    asked = parser.parse_args()
    tables = suite_tables.named(asked.tables)
    if asked.peer_only:
        for table in tables:
            print(table.name, autogluon(table), flush=True)
        return
    for command, effort, refit in product(asked.command, asked.effort, asked.refit):
        keys = [f"effort={effort}", *(["select.refit=true"] if refit == "yes" else []), *asked.keys]
        rows = [compare(table, command, keys) for table in tables]
        print_table(f"trynext {command} {' '.join(keys)}: {summary(rows)}", rows)


if __name__ == "__main__":
    main()
