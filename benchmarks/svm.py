"""A 4 x 4 grid of C and sigma beside GridSearchCV on SVC, on one thread each. Its one fold is our CV rows.

Ours also calibrates each candidate and scores it on the training rows. The peer does not, and refits nothing.
"""

import os

import numpy as np
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from benchmarks.harness import print_table, timed
from benchmarks.inputs import score_tables
from trynext.models.svm.learner import SupportVectorMachine
from trynext.models.svm.model import points

COSTS, WIDTHS = (0.3, 1.0, 3.0, 10.0), (0.35, 0.7, 1.4, 2.8)
TABLES = ("bank_marketing", "telco_churn", "letter", "digits", "segment", "caravan")
MOST_ROWS = 5000


def accuracies(trials, cv):
    """Of each machine's own decisions, before calibration, which is what SVC predicts."""
    decisions = (trial.model.margins(trial.model.machine.scores(cv)).argmax(axis=1) for trial in trials)
    return np.array([np.mean(decided == cv.y) for decided in decisions])


def theirs(train, cv, grid):
    candidates = [{"C": [params["C"]], "gamma": [0.5 / params["sigma"] ** 2]} for params in grid]
    fold = PredefinedSplit(np.repeat([-1, 0], [len(train), len(cv)]))
    search = GridSearchCV(SVC(), candidates, cv=fold, refit=False)
    search.fit(np.vstack([points(train), points(cv)]), np.concatenate([train.y, cv.y]))
    return search.cv_results_["mean_test_score"]


def compare(problem):
    settings, split = problem.prepared()
    train = split.train[:MOST_ROWS]
    cv, spread = split.cv[:: len(split.train) // len(train)], points(train).var(axis=0).sum() ** 0.5
    keys = {"svm.kernel": "gaussian", "svm.C": COSTS, "svm.sigmas": [float(w * spread) for w in WIDTHS]}
    learner = SupportVectorMachine(settings.changed(keys))
    grid = learner.grid(train)
    seconds, trials = timed(lambda: list(learner.trials(train, cv, grid)))
    peer_seconds, peer = timed(lambda: theirs(train, cv, grid))
    own = accuracies(trials, cv)
    return {
        "table": problem.name,
        "training rows": len(train),
        "features": points(cv).shape[1],
        "ours (s)": seconds,
        "peer (s)": peer_seconds,
        "ratio": peer_seconds / seconds,
        "best CV accuracy": own.max(),
        "peer's": peer.max(),
        "largest difference in the grid": np.abs(own - peer).max(),
    }


def main():
    os.environ["OMP_NUM_THREADS"] = "1"
    with threadpool_limits(1):
        print_table("SVM, 4 x 4 grid (target: 3x)", [*map(compare, score_tables.named(TABLES))])


if __name__ == "__main__":
    main()
