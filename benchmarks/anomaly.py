"""Test average precision beside IsolationForest, on the same splits and at each file's share of anomalies.

Both learn from the same normal rows. trynext chooses its model on the CV rows, so the forest is also shown
with its sample size and share of features chosen there.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.io import loadmat
from sklearn import datasets
from sklearn.ensemble import IsolationForest

from benchmarks.harness import ROOT, print_table, reference_data
from trynext.data.readers.frames import from_frame
from trynext.features.design import dense
from trynext.pipeline.hydra.composition import compose
from trynext.pipeline.params import as_params
from trynext.pipeline.stages import compute
from trynext.settings import Settings
from trynext.tasks.anomaly import select
from trynext.tasks.anomaly.scoring import evaluate
from trynext.tasks.job import Job

SEEDS = range(3)
FORESTS = [{}, {"max_samples": 0.5}, {"max_samples": 64}, {"max_features": 0.5}]


def thinned(frame, strange, share=0.05):
    """A table of classes as one of anomalies: all the normal rows, and a few of the others."""
    count = round(share / (1 - share) * np.sum(~strange))
    kept = ~np.asarray(strange)
    kept[np.random.default_rng(0).choice(np.flatnonzero(strange), count, replace=False)] = True
    return frame.assign(label=np.asarray(strange, int))[kept]


def tables():
    """Each table, and whether the transforms were developed on it."""
    folder = reference_data() / "tables"
    yield "cardio", True, pd.read_csv(folder / "cardio.csv")
    yield (
        "mammography",
        True,
        pd.read_csv(folder / "mammography.csv").rename(columns={"calcification": "label"}),
    )
    yield "shuttle", True, pd.read_csv(ROOT / "data" / "shuttle.csv.gz").rename(columns={"anomaly": "label"})
    cancer = datasets.load_breast_cancer(as_frame=True)
    yield "breast cancer", True, thinned(cancer.data, cancer.target == 0, 0.1)
    servers = loadmat(reference_data() / "course" / "ex8data2.mat")
    frame = pd.DataFrame(np.vstack([servers["X"], servers["Xval"]])).add_prefix("x")
    yield "servers", False, frame.assign(label=np.append(np.zeros(len(servers["X"]), int), servers["yval"]))
    digits = datasets.load_digits(as_frame=True)
    yield "digits, 0 among 1-9", False, thinned(digits.data, digits.target == 0)
    letter = pd.read_csv(folder / "letter.csv")
    yield "letters, others among A-C", False, thinned(letter.drop(columns="letter"), letter["letter"] > "C")
    bank = pd.read_csv(folder / "bank_marketing.csv", sep=";")
    yield "bank, subscribers", False, thinned(bank.drop(columns="y"), bank["y"] == "yes")
    homes = pd.read_csv(folder / "california_housing.csv")
    dearest = homes.pop("median_house_value") > 500_000
    yield "california, dearest", False, thinned(homes, dearest, 0.03)


def compare(frame, seed):
    settings = compose(as_params(Settings()), ["task=anomaly", "data.target=label", f"split.seed={seed}"])
    parts = compute("split", Job(settings, {}, Path(), table=from_frame(frame)))
    selection = select.run(Job(settings, {"split": parts}, Path()))
    x = dense(parts.train)
    forests = [IsolationForest(random_state=seed, **each).fit(x) for each in FORESTS]

    def precision(rows, score):
        return evaluate(rows.data, score, parts.share).score().value

    def of_forest(rows, forest):
        return precision(rows, -forest.score_samples(dense(rows)))

    tuned = max(forests, key=lambda forest: of_forest(parts.cv, forest))
    return {
        "trynext": precision(parts.test, selection.density.predict(parts.test)),
        "IsolationForest": of_forest(parts.test, forests[0]),
        "IsolationForest, tuned": of_forest(parts.test, tuned),
    }


if __name__ == "__main__":
    rows = [
        {"table": name, "developed on": seen, **pd.DataFrame([compare(frame, seed) for seed in SEEDS]).mean()}
        for name, seen, frame in tables()
    ]
    results = pd.DataFrame(rows).set_index("table")
    fresh = results[~results["developed on"]]
    for name, part in (("mean", results), ("mean of the rest", fresh)):
        rows.append({"table": name, "developed on": "", **part.drop(columns="developed on").mean()})
    print_table(f"Anomalies: test average precision, mean of {len(SEEDS)} splits", rows)
