"""Back-tests of the verdict on real tables, through `trynext.diagnose` with default settings.

    python -m benchmarks.truth_on_tables [rows] [seeds] [labels] [--half tuning] [--tables NAME ...]

Each run is recorded under .peers/verdicts/, with its `FitSummary`, so that a rule can be tried without
fitting again. Delete that folder to measure afresh.
"""

import argparse
import pickle
from collections import Counter
from dataclasses import replace
from unittest.mock import patch

import numpy as np

import trynext
from benchmarks.harness import ROOT, print_table
from benchmarks.inputs import truth_tables
from benchmarks.inputs.generated_problems import flipped
from trynext.report.supervised import diagnose as wording
from trynext.tasks.supervised.assessment import flexible_lead

RECORDS = ROOT / ".peers" / "verdicts"
SIZES, FEWEST_FRESH_ROWS, SEEDS = (1500, 1000, 500), 900, range(5)
HELPS, DOES_NOT = 0.06, 0.02
# These leave the model as it is, and skip work on a diagnosis that is not used.
MODEL_ONLY = ("diagnose.search=0", "diagnose.effort=0.001", "curves.points=2", "curves.repeats=1")
VARIANCE = ("high_variance", "both")


def share(hits):
    hits = list(hits)
    return f"{sum(hits)} of {len(hits)} ({np.mean(hits):.0%})" if hits else "none"


def _loss(result, frame, table):
    """RMSE or log loss of the saved model."""
    answers, y = result.model.predict(frame.drop(columns=table.target)), frame[table.target]
    if table.task == "regression":
        return float(np.sqrt(np.mean((answers["prediction"].to_numpy() - y.to_numpy()) ** 2)))
    chances = answers.filter(regex="^p").drop(columns="prediction")
    chances.columns = [name.partition("_")[2] for name in chances]
    given = chances.reindex(columns=y.astype(str).unique(), fill_value=0.0)
    return float(-np.log(given.to_numpy()[np.arange(len(y)), y.astype(str).factorize()[0]].clip(1e-6)).mean())


def recorded(table, rows, *keys, fresh_from=None, flips=0.0):
    """A run on the table's first rows, with its loss on those from `fresh_from`."""
    path = RECORDS / f"{' '.join([table.name, str(rows), *keys])} {flips:g}.pickle"
    if not path.exists():
        frame = table.frame()
        sample = frame[:rows].copy()
        if flips:
            labels = sample[table.target].astype(str)
            sample[table.target] = flipped(np.random.default_rng(0), labels, flips)[0]
        with patch.object(wording, "present", wraps=wording.present) as present:
            result = trynext.diagnose(sample, table.target, overrides=[f"task={table.task}", *keys])
        found = present.call_args.args[0].assessment
        record = {
            "verdict": result.verdict,
            "findings": [each.message for each in result.findings if each.kind == "label_noise"],
            "fit": replace(found.fit, remedies=tuple(replace(r, finalist=None) for r in found.fit.remedies)),
            "curve": found.curves.curve,
            "flexible_lead": flexible_lead(found.experiment),
            "unseen": (found.unseen.y, found.unseen.predictions),
            "loss": None if fresh_from is None else _loss(result, frame[fresh_from:][:5000], table),
        }
        RECORDS.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps(record))
    return pickle.loads(path.read_bytes())


def size_of(table):
    """The rows of its first run, by the length of its name; None if it has too few for four times as many."""
    most = (len(table.frame()) - FEWEST_FRESH_ROWS) / 4
    return next((size for size in SIZES[len(table.name) % len(SIZES) :] if size <= most), None)


def rows(tables):
    found = []
    for table in filter(size_of, tables):
        size = size_of(table)
        small = recorded(table, size, fresh_from=4 * size)
        large = recorded(table, 4 * size, *MODEL_ONLY, fresh_from=4 * size)
        gain, fit = 1 - large["loss"] / small["loss"], small["fit"]
        right = "" if DOES_NOT <= gain <= HELPS else (gain > HELPS) == (small["verdict"] in VARIANCE)
        shares = {"forecast": f"{fit.more_rows.value / fit.cv.value:.1%}", "true gain": f"{gain:.1%}"}
        found.append(
            {"table": table.name, "rows": size, "verdict": small["verdict"], **shares, "right": right}
        )
    hits = share(each["right"] for each in found if each["right"] != "")
    print_table(f"The verdict foretells what four times the rows gain: {hits}", found)


def _over_seeds(table):
    size = size_of(table)
    first = recorded(table, size, fresh_from=4 * size) if size else recorded(table, SIZES[1])
    return [first, *(recorded(table, size or SIZES[1], f"split.seed={seed}") for seed in SEEDS[1:])]


def seeds(tables):
    found, usual = [], []
    for table in tables:
        said = Counter(run["verdict"] for run in _over_seeds(table))
        usual += [name == said.most_common(1)[0][0] for name in said.elements()]
        found.append({"table": table.name, "verdicts": ", ".join(f"{n} {v}" for v, n in said.most_common())})
    print_table(f"Runs that give their table's usual verdict: {share(usual)}", found)


def labels(tables):
    found = [
        {"table": table.name}
        | {
            name: bool(recorded(table, 1500, *MODEL_ONLY, flips=flips)["findings"])
            for name, flips in (("alarm as it is", 0.0), ("alarm with 8% flipped", 0.08))
        }
        for table in tables
        if table.task == "classification"
    ]
    false, true = (share(each[name] for each in found) for name in list(found[0])[1:])
    print_table(f"Label noise on 1,500 rows: {false} as they are, {true} with flips", found)


CLAIMS = {"rows": rows, "seeds": seeds, "labels": labels}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("claims", nargs="*", help=", ".join(CLAIMS))
    parser.add_argument("--half", choices=["tuning", "checking"], default="checking")
    parser.add_argument("--tables", nargs="+")
    given = parser.parse_args()
    chosen = [
        each for each in getattr(truth_tables, given.half)() if each.name in (given.tables or [each.name])
    ]
    for name in given.claims or CLAIMS:
        CLAIMS[name](chosen)
