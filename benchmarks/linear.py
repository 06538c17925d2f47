"""A grid of degrees and 12 lambdas, then a 10-point learning curve, beside scikit-learn.

    python -m benchmarks.linear [--usual] [--threads N] [TABLE ...]

Both sides start from encoded rows, build the same polynomial features, choose on the same CV rows, and score
the curve on its training rows and the CV rows. `--usual` also times GridSearchCV, which takes minutes.
Both get one thread by default: on two cores scikit-learn is no faster with two, and often far slower.
"""

import argparse
import warnings
from functools import partial

import numpy as np
from sklearn.datasets import make_classification, make_friedman1
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV, Ridge, RidgeCV
from sklearn.model_selection import GridSearchCV, PredefinedSplit, learning_curve
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from threadpoolctl import threadpool_limits

from benchmarks import score_tables
from benchmarks.harness import print_table, timed
from trynext.contracts.settings import Settings
from trynext.features.design import dense
from trynext.features.encoder import rows_from_arrays
from trynext.features.polynomial import MARGIN, product_count
from trynext.models.linear import learners
from trynext.models.linear.model import LinearModel
from trynext.models.linear.scaling import OVERSHOOT
from trynext.numerics.metrics import METRICS

# The default list, but for 0, which scikit-learn's cross-validating estimators do not take.
LAMBDAS = [0.003, *Settings().select.lambdas[1:]]
# A route counts if its best CV error is no more than this share above that of scikit-learn's best route.
SAME = 0.005


def generated(make, rows, classes, **options):
    x, y = make(rows, random_state=rows, **options)
    whole = rows_from_arrays(x, y, classes)
    return whole[: rows * 6 // 10], whole[rows * 6 // 10 : rows * 8 // 10]


def from_file(problems, name):
    split = next(problem for problem in problems() if problem.name == name).prepared()[1]
    return split.train, split.cv


def tables():
    made = {}
    for rows in (5_000, 50_000, 400_000):
        made[f"friedman_{rows}"] = partial(generated, make_friedman1, rows, 0, n_features=8, noise=1.0)
        made[f"clusters_{rows}"] = partial(
            generated, make_classification, rows, 2, n_features=8, n_informative=6, n_redundant=0, flip_y=0.05
        )
    reference = ("california_housing", "bikeshare", "telco_churn", "mammography", "letter")
    for problems, names in ((score_tables.reference, reference), (score_tables.demos, ["adult"])):
        made |= {name: partial(from_file, problems, name) for name in names}
    return made | {name: partial(from_file, score_tables.unseen, name) for name in ("randhie", "default")}


def curve_sizes(train):
    return np.linspace(len(train) / 10, len(train), 10).astype(int).tolist()


def ours(train, cv, degrees):
    """The best CV error, and the curve's CV errors."""
    settings = Settings().changed({"select.degrees": degrees, "select.lambdas": LAMBDAS})
    classes = train.layout.classes
    family = learners.LogisticRegression if classes else learners.LinearRegression
    learner, metric = family(settings), METRICS["log_loss" if classes else "rmse"]
    grid = [{"degree": degree, "lambda": penalty} for degree in degrees for penalty in LAMBDAS]
    models = learner.fit(train, grid, [len(train)])[0]
    errors = [metric(cv.y, predicted).value for predicted in LinearModel.predict_each(models, cv)]
    sizes = curve_sizes(train)
    models = [each[0] for each in learner.fit(train, [grid[np.argmin(errors)]], sizes)]
    for size, predicted in zip(sizes, LinearModel.predict_each(models, train), strict=True):
        metric(train.y[:size], predicted[:size])
    return min(errors), [metric(cv.y, each).value for each in LinearModel.predict_each(models, cv)]


def peer_design(train, cv, degree, dtype):
    """Training rows, then CV rows."""
    x, count = np.vstack([dense(train, dtype), dense(cv, dtype)]), len(train.layout.numbers)
    if degree == 1:
        return x
    low, high = x[: len(train), :count].min(axis=0), x[: len(train), :count].max(axis=0)
    x[:, :count] = x[:, :count].clip(low - MARGIN * (high - low), high + MARGIN * (high - low))
    terms = PolynomialFeatures((2, degree), include_bias=False).fit_transform(x[:, :count])
    return np.hstack([x, StandardScaler(copy=False).fit(terms[: len(train)]).transform(terms)])


def ridge_cv(x, y, split, m):
    search = RidgeCV(LAMBDAS).fit(x[:m], y[:m])
    return float(np.sqrt(np.mean((search.predict(x[m:]) - y[m:]) ** 2))), Ridge(search.alpha_)


def ridge_at_once(x, y, split, m):
    """One copy of y for each lambda makes Ridge form X'X only once."""
    predicted = Ridge(np.array(LAMBDAS)).fit(x[:m], np.tile(y[:m, None], len(LAMBDAS))).predict(x[m:])
    margin = OVERSHOOT * np.ptp(y[:m])
    predicted = predicted.clip(y[:m].min() - margin, y[:m].max() + margin)
    errors = np.sqrt(np.mean((predicted - y[m:, None]) ** 2, axis=0))
    return errors.min(), Ridge(LAMBDAS[errors.argmin()])


def logistic_cv(solver, x, y, split, m):
    cs = sorted(1 / penalty for penalty in LAMBDAS)
    search = LogisticRegressionCV(Cs=cs, cv=split, solver=solver, scoring="neg_log_loss", refit=False)
    losses = -search.set_params(l1_ratios=(0,), use_legacy_attributes=False).fit(x, y).scores_.ravel()
    return losses.min(), LogisticRegression(C=cs[losses.argmin()], solver=solver)


def grid_search(estimator, grid, scoring, x, y, split, m):
    search = GridSearchCV(estimator, grid, scoring=scoring, cv=split, refit=False).fit(x, y)
    return -search.best_score_, estimator.set_params(**search.best_params_)


def scoring_for(train):
    return "neg_log_loss" if train.layout.classes else "neg_root_mean_squared_error"


def peer(search, dtype, train, cv, degrees):
    y, best = np.concatenate([train.y, cv.y]), (np.inf,)
    split = PredefinedSplit(np.repeat([-1, 0], [len(train), len(cv)]))
    for degree in degrees:
        x = peer_design(train, cv, degree, dtype)
        best = min(best, (*search(x, y, split, len(train)), x), key=lambda found: found[0])
    error, estimator, x = best
    curve = learning_curve(
        estimator, x, y, train_sizes=curve_sizes(train), cv=split, scoring=scoring_for(train)
    )
    return float(error), -curve[2].ravel()


def in_each_precision(searches):
    return {
        f"{name}, {dtype.__name__}": partial(peer, search, dtype)
        for name, search in searches.items()
        for dtype in (np.float64, np.float32)
    }


def routes(train):
    """The most exact first: L-BFGS may stop at its 100 iterations, short of the minimum."""
    solvers = {solver: partial(logistic_cv, solver) for solver in ("newton-cholesky", "lbfgs")}
    return in_each_precision(solvers if train.layout.classes else {"RidgeCV": ridge_cv})


def fastest(routes, problem, repeats):
    """The name and seconds of the quickest route that finds the answer, and the first route's result."""
    runs = [(name, *timed(partial(route, *problem), repeats)) for name, route in routes.items()]
    least = min(found[0] for _, _, found in runs)
    name, seconds, _ = min((run for run in runs if run[2][0] <= (1 + SAME) * least), key=lambda run: run[1])
    return name, seconds, runs[0][2]


def usual_route(train):
    if train.layout.classes:
        search = LogisticRegression(), {"C": [1 / penalty for penalty in LAMBDAS]}
    else:
        search = Ridge(), {"alpha": LAMBDAS}
    return partial(peer, partial(grid_search, *search, scoring_for(train)), np.float64)


def compare(name, train, cv, usual):
    # Products are compared in full; 26 classes with them would keep scikit-learn busy for many minutes.
    most = Settings().linear.max_products / max(len(train.layout.classes) - 1, 1)
    degrees = [degree for degree in (1, 2, 3) if product_count(train.layout, degree) <= most]
    problem, repeats = (train, cv, degrees), 3 if len(train) < 10_000 else 1
    seconds, (error, curve) = timed(partial(ours, *problem), 2 * repeats)
    route, peer_seconds, exact = fastest(routes(train), problem, repeats)
    row = {"table": name, "training rows": len(train), "degrees": len(degrees), "trynext s": seconds}
    row |= {"fastest route": route, "its s": peer_seconds, "ratio": f"{peer_seconds / seconds:.1f}x"}
    if not train.layout.classes:
        # RidgeCV chooses by leaving one out. This route chooses on the CV rows, so its answer is comparable.
        _, at_once, exact = fastest(in_each_precision({"Ridge": ridge_at_once}), problem, repeats)
        row["Ridge on copies of y"] = f"{at_once / seconds:.1f}x"
    row |= {"CV error": f"{error / exact[0] - 1:+.2%}", "curve": f"{np.median(curve / exact[1]) - 1:+.2%}"}
    if usual:
        row["GridSearchCV"] = f"{timed(partial(usual_route(train), *problem))[0] / seconds:.0f}x"
    return row


def main():
    available = tables()
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=", ".join(available))
    parser.add_argument("--usual", action="store_true", help="also time GridSearchCV")
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    threadpool_limits(arguments.threads)
    warnings.filterwarnings("ignore", module="sklearn|scipy")  # a route that fails shows in its CV error
    results = {"Linear regression (target: 10x)": [], "Logistic regression (target: 4x)": []}
    for name in arguments.tables or available:
        train, cv = available[name]()
        list(results.values())[bool(train.layout.classes)].append(compare(name, train, cv, arguments.usual))
    for title, rows in results.items():
        if rows:
            print_table(title, rows)


if __name__ == "__main__":
    main()
