"""The tables on which we meet AutoGluon. Each tool gets the first 80% of a file, and predicts the rest."""

import json
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from benchmarks.harness import ROOT, reference_data

FOLDER = ROOT / ".peers" / "suite"
# Defaults were chosen on these alone.
TUNING = (
    *("computers", "sacramento", "movies", "airfoil", "robot_arm"),
    *("cells", "health_insurance", "resumes", "satellite", "fishing"),
)
# Small tables from outside the suite, with the task of each.
FURTHER = {
    **dict.fromkeys(("boston", "college", "wage"), "regression"),
    **dict.fromkeys(("oj", "segment", "phishing"), "classification"),
}
LEAST_PROBABILITY = 1e-15


@dataclass(frozen=True)
class SuiteTable:
    name: str
    target: str
    task: str

    @property
    def train(self):
        return FOLDER / self.name / "train.csv"

    @property
    def test(self):
        return FOLDER / self.name / "test.csv"

    def written(self, cells):
        self.train.parent.mkdir(parents=True, exist_ok=True)
        cut = int(0.8 * len(cells))
        cells[:cut].to_csv(self.train, index=False)
        cells[cut:].to_csv(self.test, index=False)
        return self

    def error(self, predicted):
        """RMSE of a column of values, or log loss of a frame with a column for each class."""
        y = pd.read_csv(self.test, dtype=str, keep_default_na=False)[self.target]
        if self.task == "regression":
            return float(np.sqrt(np.mean((y.astype(float).to_numpy() - np.ravel(predicted)) ** 2)))
        given = [predicted[label].iloc[i] if label in predicted else 0.0 for i, label in enumerate(y)]
        return float(-np.log(np.maximum(given, LEAST_PROBABILITY)).mean())


def _cells(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


@cache
def _manifest():
    entries = json.loads((reference_data() / "suite" / "manifest.json").read_text())
    return {entry["file"].partition(".")[0]: entry for entry in entries}


def _further(name):
    """Prepared as the suite's are: shuffled, without copies or leaks, and with a letter before each class."""
    from benchmarks.inputs import score_tables

    [problem] = score_tables.named([name])
    table = SuiteTable(name, problem.target, FURTHER[name])
    cells = _cells(problem.path).drop(columns=list(problem.leaks))
    cells = cells.loc[:, ~cells.columns.str.startswith("Unnamed")].drop_duplicates()
    if table.task == "classification":
        cells[table.target] = "c" + cells[table.target]
    return table.written(cells.sample(frac=1, random_state=0))


def _prepared(name):
    record = FOLDER / name / "table.json"
    if record.exists():
        return SuiteTable(name, **json.loads(record.read_text()))
    if name in FURTHER:
        table = _further(name)
    else:
        entry = _manifest()[name]
        table = SuiteTable(name, entry["target"], entry["task"])
        table.written(_cells(reference_data() / "suite" / entry["file"]))
    record.write_text(json.dumps({"target": table.target, "task": table.task}))
    return table


def groups():
    held_out = tuple(name for name in _manifest() if name not in TUNING)
    return {"tuning": TUNING, "held_out": held_out, "further": tuple(FURTHER)}


def named(names):
    """Tables by their own names, or by those of `groups`."""
    return [_prepared(each) for name in names for each in groups().get(name, [name])]
