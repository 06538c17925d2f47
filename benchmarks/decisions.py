"""Intervals, costs and promises on new rows: python -m benchmarks.decisions [intervals] [costs] [promises].

Each run has default settings. It stops once the model is saved, since later stages do not change it.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.harness import print_table, reference_data
from benchmarks.inputs import suite_tables
from trynext.api import SavedModel, prepared_run
from trynext.pipeline.stage_table import TABLE_STAGES

MOST_ROWS = 4000  # that a run is given. At least half of a table's rows are kept back.
# None of these set a constant.
QUANTITIES = ("check_times", "flights", "wages", "computer_activity", "insurance")
OTHER_QUANTITIES = {"california_housing": "median_house_value", "ames_housing": "SalePrice"}
PROMISES = {
    ("bank_marketing", "y"): {"precision": 0.5, "recall": 0.8, "share": 0.1},
    ("telco_churn", "Churn"): {"precision": 0.7},
    ("mammography", "calcification"): {"precision": 0.6, "share": 0.02},
    ("sms_spam", "type"): {"recall": 0.9},
}
# The log odds of the positive class, and what a miss costs.
KNOWN_RULES = {
    "line": (lambda x: 1.5 * x.a - x.b - 2, 5),
    "product": (lambda x: 1.5 * x.a * x.b + x.c - 1.5, 5),
    "steps": (lambda x: 2.5 * (x.a > 0.5) + 1.5 * (x.b.abs() > 1) - 3.5, 5),
    "rare": (lambda x: 1.5 * x.a + 0.7 * x.b - 4, 20),
    "cheap misses": (lambda x: 2 * x.a + np.sin(2 * x.b) - 0.3, 0.25),
}


def saved_model(frame, target, *overrides):
    run = prepared_run(frame, target, "auto", None, overrides, False, {})
    with TemporaryDirectory() as folder:
        for stage in TABLE_STAGES[:3]:
            run.outcomes[stage.name] = run.compute(stage, Path(folder))
    return SavedModel(run.outcomes["train"].predictor), run


def halves(path):
    frame = pd.read_csv(path, na_values=" ", sep=";" if "bank" in path.name else ",").sample(
        frac=1, random_state=0
    )
    cut = min(len(frame) // 2, MOST_ROWS)
    return frame[:cut], frame[cut:]


def thirds(covered, by):
    return " ".join(f"{covered[rows].mean():.1%}" for rows in np.array_split(np.argsort(by), 3))


def noise_estimate(new, predicted, errors):
    """By another method than ours: trees fitted to the sizes of the other new rows' errors."""
    from lightgbm import LGBMRegressor
    from sklearn.model_selection import cross_val_predict

    x = np.column_stack([predicted, new.apply(lambda cells: pd.factorize(cells, sort=True)[0])])
    trees = LGBMRegressor(n_estimators=40, num_leaves=6, objective="gamma", max_bin=63, verbose=-1)
    return cross_val_predict(trees, x, np.abs(errors) + 1e-9, cv=3)


def intervals():
    tables = {
        table.name: (reference_data() / "suite" / f"{table.name}.csv.gz", table.target)
        for table in suite_tables.named(QUANTITIES)
    } | {name: (reference_data() / "tables" / f"{name}.csv", y) for name, y in OTHER_QUANTITIES.items()}
    for name, (path, target) in tables.items():
        known, new = halves(path)
        found = saved_model(known, target)[0].predict(new, interval=0.9)
        covered = new[target].between(found.low, found.high).to_numpy()
        noise = noise_estimate(new.drop(columns=target), found.prediction, new[target] - found.prediction)
        yield {
            "table": name,
            "new rows": len(new),
            "covered": f"{covered.mean():.1%}",
            "by thirds of the noise": thirds(covered, noise),
            "by thirds of the width": thirds(covered, (found.high - found.low).to_numpy()),
        }


def costs():
    for seed, (name, (log_odds, miss)) in enumerate(KNOWN_RULES.items()):
        rng = np.random.default_rng(seed)
        x = pd.DataFrame(rng.normal(size=(MOST_ROWS + 50_000, 5)), columns=[*"abcde"])
        p = 1 / (1 + np.exp(-log_odds(x)))
        known = x.assign(y=1 * (rng.random(len(x)) < p))[:MOST_ROWS]
        model, run = saved_model(known, "y", f"decision.miss_cost={miss}", "data.positive='1'")
        flagged, p = model.predict(x[MOST_ROWS:]).prediction == 1, p[MOST_ROWS:]
        excess = np.where(flagged, 1 - p, miss * p).sum() / np.minimum(1 - p, miss * p).sum() - 1
        yield {
            "problem": name,
            "miss cost": miss,
            "model": run.outcomes["select"].chosen.model,
            "cost above the best rule's": f"{excess:.1%}",
        }


def promises():
    for (name, target), asked in PROMISES.items():
        known, new = halves(reference_data() / "tables" / f"{name}.csv")
        for key, value in asked.items():
            model, run = saved_model(known, target, f"decision.{key}={value}")
            positive = list(model.labels.values())[1]
            flagged, actual = model.predict(new).prediction == positive, new[target] == positive
            found = {"precision": actual[flagged], "recall": flagged[actual], "share": flagged}
            yield {
                "table": name,
                "asked": f"{key} {value}",
                "promised": not any(each.kind == "decision" for each in run.outcomes["select"].findings),
                **{score: float(cells.mean()) for score, cells in found.items()},
            }


if __name__ == "__main__":
    import warnings

    warnings.simplefilter("ignore", UserWarning)  # the notes of `predict`
    for part in (intervals, costs, promises):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            print_table(part.__name__.capitalize(), list(part()))
