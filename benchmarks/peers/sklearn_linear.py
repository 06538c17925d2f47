"""scikit-learn's routes through a grid of degrees and lambdas, and then a learning curve.

A route takes training rows, CV rows and degrees, and gives the best CV error and the curve's CV errors.
"""

from functools import partial

import numpy as np
from scipy.sparse import csr_array, hstack, vstack
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV, Ridge, RidgeCV
from sklearn.model_selection import GridSearchCV, PredefinedSplit, learning_curve
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from trynext.features.design import dense, sparse
from trynext.features.polynomial import MARGIN
from trynext.models.linear.scaling import OVERSHOOT
from trynext.settings import Settings

# The default list, but for 0, which scikit-learn's cross-validating estimators do not take.
LAMBDAS = [0.003, *Settings().select.lambdas[1:]]
# With more weights than this, newton-cg reaches the minimum sooner than newton-cholesky.
MOST_FACTORED = 400


def curve_sizes(train):
    return np.linspace(len(train) / 10, len(train), 10).astype(int).tolist()


def _design(train, cv, degree, dtype):
    """The features that trynext uses: training rows, then CV rows."""
    x, count = np.vstack([dense(train, dtype), dense(cv, dtype)]), len(train.schema.numbers)
    if degree > 1:
        low, high = x[: len(train), :count].min(axis=0), x[: len(train), :count].max(axis=0)
        x[:, :count] = x[:, :count].clip(low - MARGIN * (high - low), high + MARGIN * (high - low))
        terms = PolynomialFeatures((2, degree), include_bias=False).fit_transform(x[:, :count])
        x = np.hstack([x, StandardScaler(copy=False).fit(terms[: len(train)]).transform(terms)])
    if sparse(train) is None:
        return x
    return hstack([csr_array(x), vstack([sparse(train), sparse(cv)])], format="csr", dtype=dtype)


def _ridge_cv(x, y, split, m):
    search = RidgeCV(LAMBDAS).fit(x[:m], y[:m])
    return float(np.sqrt(np.mean((search.predict(x[m:]) - y[m:]) ** 2))), Ridge(search.alpha_)


def _ridge_at_once(x, y, split, m):
    """One copy of y for each lambda makes Ridge form X'X only once."""
    predicted = Ridge(np.array(LAMBDAS)).fit(x[:m], np.tile(y[:m, None], len(LAMBDAS))).predict(x[m:])
    margin = OVERSHOOT * np.ptp(y[:m])
    predicted = predicted.clip(y[:m].min() - margin, y[:m].max() + margin)
    errors = np.sqrt(np.mean((predicted - y[m:, None]) ** 2, axis=0))
    return errors.min(), Ridge(LAMBDAS[errors.argmin()])


def _logistic_cv(solver, x, y, split, m):
    cs = sorted(1 / penalty for penalty in LAMBDAS)
    search = LogisticRegressionCV(Cs=cs, cv=split, solver=solver, scoring="neg_log_loss", refit=False)
    losses = -search.set_params(l1_ratios=(0,), use_legacy_attributes=False).fit(x, y).scores_.ravel()
    return losses.min(), LogisticRegression(C=cs[losses.argmin()], solver=solver)


def _grid_search(estimator, grid, scoring, x, y, split, m):
    search = GridSearchCV(estimator, grid, scoring=scoring, cv=split, refit=False).fit(x, y)
    return -search.best_score_, estimator.set_params(**search.best_params_)


def _scoring(train):
    return "neg_log_loss" if train.schema.classes else "neg_root_mean_squared_error"


def _route(search, dtype, train, cv, degrees):
    y, best = np.concatenate([train.y, cv.y]), (np.inf,)
    split = PredefinedSplit(np.repeat([-1, 0], [len(train), len(cv)]))
    for degree in degrees:
        x = _design(train, cv, degree, dtype)
        best = min(best, (*search(x, y, split, len(train)), x), key=lambda found: found[0])
    error, estimator, x = best
    curve = learning_curve(estimator, x, y, train_sizes=curve_sizes(train), cv=split, scoring=_scoring(train))
    return float(error), -curve[2].ravel()


def _in_each_precision(name, search):
    return {f"{name}, {dtype.__name__}": partial(_route, search, dtype) for dtype in (np.float64, np.float32)}


RIDGE_CV = _in_each_precision("RidgeCV", _ridge_cv)
RIDGE_AT_ONCE = _in_each_precision("Ridge", _ridge_at_once)


def logistic_routes(train):
    """The most exact first: L-BFGS may stop at its 100 iterations, short of the minimum."""
    weights = _design(train[:1], train[:1], 1, np.float32).shape[1] * (len(train.schema.classes) - 1)
    solver = "newton-cholesky" if weights <= MOST_FACTORED else "newton-cg"
    lbfgs = partial(_route, partial(_logistic_cv, "lbfgs"), np.float32)
    return _in_each_precision(solver, partial(_logistic_cv, solver)) | {"lbfgs, float32": lbfgs}


def usual_route(train):
    if train.schema.classes:
        search = LogisticRegression(), {"C": [1 / penalty for penalty in LAMBDAS]}
    else:
        search = Ridge(), {"alpha": LAMBDAS}
    return partial(_route, partial(_grid_search, *search, _scoring(train)), np.float64)
