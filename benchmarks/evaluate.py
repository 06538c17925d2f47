"""`trynext.evaluate` on faults planted in real tables, and on a million predictions beside Evidently.

Each table's model is LightGBM, fitted to half of its rows. Trials draw from the other half.
"""

import argparse
import json
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import trynext
from benchmarks.harness import ROOT, peer_python, print_table, reference_data, timed_process

TUNING = ("computers", "movies", "robot_arm", "health_insurance", "satellite")
UNSEEN = ("computer_activity", "wages", "flights", "check_times", "remote_work", "chess_endgame", "insurance")
ROWS = 2000
EVIDENTLY = "evidently==0.7.23", "pandas<3"


class Problem:
    def __init__(self, name):
        from lightgbm import LGBMClassifier, LGBMRegressor

        folder = reference_data() / "suite"
        manifest = json.loads((folder / "manifest.json").read_text())
        entry = next(each for each in manifest if each["file"].startswith(f"{name}."))
        table, self.target = pd.read_csv(folder / entry["file"]), entry["target"]
        table = table.astype(
            {c: "category" for c in table if c != self.target and table[c].dtype.kind not in "if"}
        )
        table["noise"] = np.random.default_rng(0).normal(size=len(table))
        self.inputs, half = [c for c in table if c not in (self.target, "noise")], len(table) // 2
        self.is_classes = entry["task"] != "regression"
        kind = LGBMClassifier if self.is_classes else LGBMRegressor
        self.model = kind(n_estimators=40, n_jobs=1, verbose=-1, importance_type="gain", min_child_samples=40)
        self.model.fit(table[self.inputs][:half], table[self.target][:half])
        self.rows = table[half:].reset_index(drop=True)
        self.predicted = (self.model.predict_proba if self.is_classes else self.model.predict)(
            self.rows[self.inputs]
        )
        self.keys = {"task": "classification" if self.is_classes else "regression"}

    def halves(self, rng):
        order = rng.permutation(len(self.rows))
        size = min(ROWS, len(order) // 2)
        return order[:size], order[size : 2 * size]

    def evaluate(self, frame, predicted):
        labels = list(self.model.classes_) if self.is_classes else ()
        return trynext.evaluate(frame, self.target, predictions=predicted, labels=labels, **self.keys)


def _some_rows(frame, column, low, high, rng):
    """A level or a tail that holds between these shares of the rows, if the column has one."""
    values = frame[column]
    if values.dtype == "category":
        options = [values == level for level in values.cat.categories]
    else:
        cuts = values.quantile(np.linspace(0.05, 0.95, 19))
        options = [side for cut in cuts for side in (values <= cut, values > cut)]
    options = [rows.to_numpy() for rows in options if low <= rows.mean() <= high]
    return options[rng.integers(len(options))] if options else None


def planted_slice(problem, rng):
    """5% to 15% of the rows, by one condition or two, get noise of 3 RMSEs or shuffled classes."""
    rows = rng.permutation(len(problem.rows))[:ROWS]
    frame, predicted = problem.rows.iloc[rows], problem.predicted[rows].copy()
    while True:
        columns = rng.choice(problem.inputs, rng.integers(1, 3), replace=False).tolist()
        sides = [_some_rows(frame, c, *((0.05, 0.15), (0.15, 0.5))[len(columns) - 1], rng) for c in columns]
        if (
            all(side is not None for side in sides)
            and 0.05 <= (inside := np.all(sides, axis=0)).mean() <= 0.15
        ):
            break
    if problem.is_classes:
        predicted[inside] = np.roll(predicted[inside], 1, axis=1)
    else:
        predicted[inside] += 3 * np.std(frame[problem.target] - predicted) * rng.normal(size=inside.sum())
    slices = problem.evaluate(frame, predicted).slices
    return bool(slices) and _overlap(slices[0].rule, frame, inside) >= 0.5


def _overlap(rule, frame, inside):
    """Jaccard's, of the rows that a rule names and the planted ones."""
    named = np.ones(len(frame), bool)
    for words in rule.split(" and "):
        if " < " in words:
            low, words = words.split(" < ")
            named &= frame[words.split(" <= ")[0]].astype(float) > float(low)
        sign = next(sign for sign in (" <= ", " > ", " != ", " = ", " is ") if sign in words)
        column, value = words.split(sign)
        cells = frame[column] if column in frame else pd.Series(np.nan, frame.index)
        cells, value = (
            (cells.astype(str), value)
            if cells.dtype == "category"
            else (cells, pd.to_numeric(value, "coerce"))
        )
        tests = {
            " <= ": cells.le,
            " > ": cells.gt,
            " != ": cells.ne,
            " = ": cells.eq,
            " is ": None,
        }
        named &= tests[sign](value) if tests[sign] else cells.isna()
    return (named & inside).sum() / (named | inside).sum()


def false_slice(problem, rng):
    """The inputs are dealt to other rows, so that no kind of row has more error than another."""
    rows = rng.permutation(len(problem.rows))[:ROWS]
    frame = problem.rows.iloc[rng.permutation(rows)].assign(
        **{problem.target: problem.rows[problem.target].to_numpy()[rows]}
    )
    result = problem.evaluate(frame, problem.predicted[rows])
    return bool(result.slices), any(step.action.startswith("Correct the residuals") for step in result.advice)


def _named(result):
    return next((finding.columns for finding in result.findings if finding.kind == "shift"), ())


def planted_shift(problem, rng):
    """One of the model's five main columns moves by half a deviation, or a quarter of rows take one level.

    A column that the model does not use moves by two deviations.
    """
    old, new = (problem.rows.iloc[rows].copy() for rows in problem.halves(rng))
    column = problem.inputs[rng.choice(np.argsort(-problem.model.feature_importances_)[:5])]
    if new[column].dtype == "category":
        new.loc[rng.random(len(new)) < 0.25, column] = rng.choice(new[column].value_counts().index[1:3])
    else:
        new[column] = new[column] + rng.choice([-0.5, 0.5]) * new[column].std()
    new["noise"] += 2
    result = trynext.evaluate(
        new.drop(columns=problem.target), problem.target, problem.model, reference=old, **problem.keys
    )
    return _named(result)[:1] == (column,)


def false_shift(problem, rng):
    """Whether a column is named, and whether the estimate's interval holds the actual score."""
    from trynext.evaluation.metrics import find_metric

    before, after = problem.halves(rng)
    old, new = problem.rows.iloc[before], problem.rows.iloc[after]
    result = trynext.evaluate(
        new.drop(columns=problem.target), problem.target, problem.model, reference=old, **problem.keys
    )
    ((metric, estimate),) = result.intervals["estimated"].items()
    y = new[problem.target].to_numpy()
    y = np.searchsorted(problem.model.classes_, y) if problem.is_classes else y
    return bool(_named(result)), estimate.low <= find_metric(metric)(
        y, problem.predicted[after]
    ).value <= estimate.high


def trials(names, count):
    table, totals = [], []
    for name in names:
        problem, rng = Problem(name), np.random.default_rng(1)
        found = np.array(
            [
                [
                    planted_slice(problem, rng),
                    *false_slice(problem, rng),
                    planted_shift(problem, rng),
                    *false_shift(problem, rng),
                ]
                for _ in range(count)
            ]
        )
        totals.append(found)
        table.append((name, found))
    headings = "slice first", "false slice", "false signal", "shift first", "false shift", "estimate holds"
    rows = [
        {"table": name, "trials": len(found), **dict(zip(headings, found.sum(axis=0).tolist(), strict=True))}
        for name, found in (*table, ("all", np.vstack(totals)))
    ]
    print_table("Planted faults and false alarms", rows)


def _write_predictions(path, rows, seed):
    from pyarrow import Table, csv

    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 16)).round(3)
    levels = {
        f"c{j}": np.array([f"v{k}" for k in range(4 + 4 * j)])[rng.integers(4 + 4 * j, size=rows)]
        for j in range(4)
    }
    known = x[:, 0] + x[:, 1] * x[:, 2] - 1
    y = rng.random(rows) < 1 / (1 + np.exp(-known - 2 * (levels["c1"] == "v3") * x[:, 3]))
    columns = {f"x{j}": x[:, j] + 0.3 * seed * (j == 0) for j in range(16)} | levels
    columns["x0"] = columns["x0"].round(3)
    csv.write_csv(Table.from_pydict(columns | {"y": 1 * y, "p": (1 / (1 + np.exp(-known))).round(6)}), path)


def million(peer):
    with TemporaryDirectory() as folder:
        _write_predictions(Path(folder, "new.csv"), 1_000_000, 1)
        _write_predictions(Path(folder, "old.csv"), 100_000, 0)
        ours = [sys.executable, "-m", "trynext", "evaluate", "new.csv", "--target", "y", "--prediction", "p"]
        commands = {"trynext": ours, "trynext, with a reference": [*ours, "--reference", "old.csv"]}
        if peer:
            theirs = [
                peer_python("evidently", *EVIDENTLY),
                ROOT / "benchmarks/peers/evidently_report.py",
                "new.csv",
            ]
            commands |= {"Evidently": theirs, "Evidently, with a reference": [*theirs, "old.csv"]}
        quiet = os.environ | {"DO_NOT_TRACK": "1"}
        rows = [
            {"tool": name, **dict(zip(("seconds", "MB"), timed_process(command, folder, quiet), strict=True))}
            for name, command in commands.items()
        ]
    print_table("A million probabilities beside 20 columns, from a CSV file to an HTML report", rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["trials", "million"])
    parser.add_argument(
        "--tables", nargs="+", default=UNSEEN, help=f"defaults were set on {', '.join(TUNING)}"
    )
    parser.add_argument("--trials", type=int, default=15, help="of each kind, for each table")
    parser.add_argument("--no-peer", action="store_true")
    arguments = parser.parse_args()
    if "trials" in arguments.parts:
        trials(arguments.tables, arguments.trials)
    if "million" in arguments.parts:
        million(not arguments.no_peer)


if __name__ == "__main__":
    main()
