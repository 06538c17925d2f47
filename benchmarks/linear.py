"""A grid of degrees and 12 lambdas, then a 10-point learning curve, beside scikit-learn.

    python -m benchmarks.linear [--threads N] [TABLE ...]

Both sides start from encoded rows, build the same polynomial features, choose on the same CV rows, and score
the curve on its training rows and the CV rows.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import tracemalloc
import warnings
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.harness import print_table, timed
from benchmarks.inputs.linear_tables import AWKWARD, ORDINARY
from benchmarks.peers import sklearn_linear as peer
from trynext.evaluation.metrics import METRICS
from trynext.features.polynomial import product_count
from trynext.models.linear import learners
from trynext.models.linear.model import LinearModel
from trynext.settings import Settings

# A route counts if its best CV error is no more than this share above that of scikit-learn's best route.
SAME = 0.005
# GridSearchCV is timed where the fastest route takes less than this.
AFFORDABLE_SECONDS = 2.5

OUR_FIRST_FIT = """
import numpy as np
from trynext.settings import Settings
from trynext.features.encoder import rows_from_arrays
from trynext.models.linear.learners import LogisticRegression
rows = rows_from_arrays(np.arange(99.0)[:, None], np.arange(99) % 2, 2)
learner = LogisticRegression(Settings().changed({"optimizer.method": "METHOD"}))
learner.fit_one(rows, {"degree": 1, "lambda": 1.0})
"""
THEIR_FIRST_FIT = """
import numpy as np
from sklearn.linear_model import LogisticRegression
LogisticRegression().fit(np.arange(99.0)[:, None], np.arange(99) % 2)
"""


def ours(train, cv, degrees):
    """The best CV error, and the curve's CV errors."""
    settings = Settings().changed({"select.degrees": degrees, "select.lambdas": peer.LAMBDAS})
    classes = train.schema.classes
    family = learners.LogisticRegression if classes else learners.LinearRegression
    learner, metric = family(settings), METRICS["log_loss" if classes else "rmse"]
    grid = [{"degree": degree, "lambda": penalty} for degree in degrees for penalty in peer.LAMBDAS]
    models = learner.fit(train, grid, [len(train)])[0]
    errors = [metric(cv.y, predicted).value for predicted in LinearModel.predict_each(models, cv)]
    sizes = peer.curve_sizes(train)
    models = [each[0] for each in learner.fit(train, [grid[np.argmin(errors)]], sizes)]
    for size, predicted in zip(sizes, LinearModel.predict_each(models, train), strict=True):
        metric(train.y[:size], predicted[:size])
    return min(errors), [metric(cv.y, each).value for each in LinearModel.predict_each(models, cv)]


def peak_megabytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return round(peak / 2**20)


def best_of_a_few(work):
    """Quick work is repeated, up to five times in about a second, and its least time counts."""
    seconds, result = timed(work)
    repeats = min(int(0.8 / seconds), 4)
    return min(seconds, timed(work, repeats)[0]) if repeats else seconds, result


def fastest(routes, problem):
    """The name and seconds of the quickest route that finds the answer, and the first route's result."""
    runs = [(name, *best_of_a_few(partial(route, *problem))) for name, route in routes.items()]
    least = min(found[0] for _, _, found in runs)
    name, seconds, _ = min((run for run in runs if run[2][0] <= (1 + SAME) * least), key=lambda run: run[1])
    return name, seconds, runs[0][2]


def compare(name, train, cv):
    # Products are compared in full; 26 classes with them would keep scikit-learn busy for many minutes.
    classes = train.schema.classes
    most = Settings().linear.max_products / max(len(classes) - 1, 1)
    degrees = [d for d in (1, 2, 3) if d == 1 or 0 < product_count(train.schema, d) <= most]
    problem = train, cv, degrees
    megabytes = peak_megabytes(partial(ours, *problem))
    seconds, (error, curve) = best_of_a_few(partial(ours, *problem))
    route, peer_seconds, exact = fastest(peer.logistic_routes(train) if classes else peer.RIDGE_CV, problem)
    row = {"table": name, "training rows": len(train), "degrees": len(degrees), "trynext s": seconds}
    row |= {"MB": megabytes, "route": route, "its s": peer_seconds, "ratio": f"{peer_seconds / seconds:.1f}x"}
    if not classes:
        # RidgeCV chooses by leaving one out. This route chooses on the CV rows, so its answer is comparable.
        _, at_once, exact = fastest(peer.RIDGE_AT_ONCE, problem)
        row["Ridge on copies of y"] = f"{at_once / seconds:.1f}x"
    row["GridSearchCV"] = ""
    if peer_seconds < AFFORDABLE_SECONDS:
        row["GridSearchCV"] = f"{timed(partial(peer.usual_route(train), *problem))[0] / seconds:.0f}x"
    return row | {
        "CV error": f"{error / exact[0] - 1:+.2%}",
        "curve": f"{np.nanmedian(curve / exact[1]) - 1:+.2%}",
    }


def start_up():
    scripts = {
        "scikit-learn": THEIR_FIRST_FIT,
        "default": OUR_FIRST_FIT.replace("METHOD", "auto"),
        "sgd, first ever": OUR_FIRST_FIT.replace("METHOD", "sgd"),
        "sgd, from Numba's cache": OUR_FIRST_FIT.replace("METHOD", "sgd"),
    }
    with tempfile.TemporaryDirectory() as cache:
        run = partial(subprocess.run, env={**os.environ, "NUMBA_CACHE_DIR": cache}, check=True)
        return {name: timed(partial(run, [sys.executable, "-c", code]))[0] for name, code in scripts.items()}


def main():
    tables = ORDINARY | AWKWARD
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=", ".join([*tables, "start_up"]))
    parser.add_argument("--threads", type=int, default=1, help="for both sides")
    arguments = parser.parse_args()
    names = arguments.tables or [*tables, "start_up"]
    threadpool_limits(arguments.threads)
    warnings.filterwarnings("ignore", module="sklearn|scipy")  # a route that fails shows in its CV error
    results = {"Linear regression (target: 10x)": [], "Logistic regression (target: 4x)": []}
    for name in names:
        if name == "start_up":
            results["Seconds from starting Python to the end of a small fit"] = [start_up()]
        else:
            train, cv = tables[name]()
            list(results.values())[bool(train.schema.classes)].append(compare(name, train, cv))
    for title, rows in results.items():
        if rows:
            print_table(title, rows)


if __name__ == "__main__":
    main()
