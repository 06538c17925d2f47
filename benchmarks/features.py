"""Feature advice: how often real tables get a proven step, whether it holds, and what is found by chance.

Usage: python -m benchmarks.features PART [KEY=VALUE ...]
where PART is `real [TABLE ...]`, `planted`, `null [RUNS]` or `openfe [TABLE ...]`.
"""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import pandas as pd

import trynext
from benchmarks.harness import peer_python, print_table
from benchmarks.inputs import suite_tables
from benchmarks.inputs.planted_features import PLANTED, nothing_to_find, planted
from trynext.tasks.supervised import diagnose

# Steps that any run could be given.
GENERIC = ("effort=", "select.refit=")


def timed_run(frame, target, overrides):
    """The result, and the CPU seconds of the search for features with its measurement."""
    find, seconds = diagnose.find_features, []

    def timed(*arguments):
        start = time.process_time()
        found = find(*arguments)
        seconds.append(time.process_time() - start)
        return found

    with patch.object(diagnose, "find_features", timed):
        return trynext.diagnose(frame, target, overrides=overrides), sum(seconds)


def feature_step(result):
    return next((step for step in result.advice if "features." in "".join(step.overrides[:1])), None)


def fresh_error(table, result):
    """On the rows that the run was not given, pooled with its test rows, which influence no choice."""
    fresh, is_number = pd.read_csv(table.test).drop(columns=table.target), table.task == "regression"
    answers = result.model.predict(fresh)
    if is_number:
        own, theirs = result.metrics["test"]["rmse"] ** 2, table.error(answers["prediction"]) ** 2
    else:
        own = result.metrics["test"]["log_loss"]
        theirs = table.error(answers.rename(columns=lambda name: name.removeprefix("probability_")))
    tested = len(result.outcomes["split"].test)
    pooled = (own * tested + theirs * len(fresh)) / (tested + len(fresh))
    return pooled**0.5 if is_number else pooled


def real(names, overrides):
    rows = []
    for table in suite_tables.named(names or ["held_out", "further"]):
        frame, keys = pd.read_csv(table.train), [f"task={table.task}", *overrides]
        result, seconds = timed_run(frame, table.target, keys)
        steps = [step for step in result.advice if step.proven and not step.overrides[0].startswith(GENERIC)]
        row = {"table": table.name, "search, CPU s": seconds, "leak": any(step.leak for step in steps)}
        row |= {"step": "", "gain": "", "low": "", "high": "", "fresh gain": ""}
        if step := next((step for step in steps if not step.leak), None):
            keys += [
                *step.overrides,
                "diagnose.search=0",
                "diagnose.effort=0.01",
            ]  # neither changes the model
            after = trynext.diagnose(frame, table.target, overrides=keys)
            row |= {"step": step.action, "gain": step.gain, "low": step.low, "high": step.high}
            row["fresh gain"] = fresh_error(table, result) - fresh_error(table, after)
        print(row, file=sys.stderr, flush=True)
        rows.append(row)
    print_table("The first proven step", rows)
    advised = [row for row in rows if row["step"]]
    gained = sum(row["fresh gain"] > 0 for row in advised)
    covered = sum(row["low"] <= row["fresh gain"] <= row["high"] for row in advised)
    print(f"\n{len(advised)} of {len(rows)} have one; {gained} gain on fresh rows; {covered} are covered.")


def planted_features(_, overrides):
    rows = []
    for kind in PLANTED:
        step = feature_step(trynext.diagnose(planted(kind, seed=1), "y", overrides=overrides))
        rows.append({"planted": kind, "advice": step.action if step else "none"})
        print(rows[-1], file=sys.stderr, flush=True)
    print_table("Planted features", rows)


def null(words, overrides):
    runs, advised = int(words[0]) if words else 200, 0
    for seed in range(runs):
        if step := feature_step(trynext.diagnose(nothing_to_find(seed), "y", overrides=overrides)):
            advised += 1
            print(seed, step.action, file=sys.stderr, flush=True)
    print(f"Feature advice in {advised} of {runs} runs with nothing to find.")


def openfe(names, overrides):
    python = peer_python("openfe", "openfe==0.0.12", "scikit-learn<1.6", "pandas<3", "matplotlib")
    script, rows = Path(__file__).parent / "peers" / "openfe_search.py", []
    for table in suite_tables.named(names or ["airfoil", "fishing"]):
        ours = timed_run(pd.read_csv(table.train), table.target, [f"task={table.task}", *overrides])[1]
        with TemporaryDirectory() as scratch:  # it writes a copy of the table where it runs
            command = [python, script, table.train, table.target]
            theirs = float(
                subprocess.run(command, cwd=scratch, capture_output=True, check=True).stdout.split()[-1]
            )
        rows.append({"table": table.name, "trynext, s": ours, "OpenFE, s": theirs, "times": theirs / ours})
    print_table("The search on one core", rows)


PARTS = {"real": real, "planted": planted_features, "null": null, "openfe": openfe}

if __name__ == "__main__":
    words = [word for word in sys.argv[1:] if "=" not in word]
    for part in words[:1] or PARTS:
        PARTS[part](words[1:], [word for word in sys.argv[1:] if "=" in word])
