"""Fits beside scikit-learn's, and on inputs that are hard for them."""

import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from made_up import mixed_rows, settings_for
from sklearn import linear_model as peers
from sklearn.datasets import load_digits
from sklearn.multiclass import OneVsRestClassifier

from trynext.data.engines import memory
from trynext.errors import InputError
from trynext.features.encoder import rows_from_arrays
from trynext.models.linear import curvature, newton, normal_equation
from trynext.models.linear.learners import LinearRegression, LogisticRegression
from trynext.models.linear.model import LinearModel
from trynext.report.models.figures import model_figures

GRID = [{"degree": degree, "lambda": penalty} for degree in (1, 3, 2) for penalty in (0.3, 30.0)]
EVERY_LAMBDA = [{"degree": degree, "lambda": penalty} for degree in (1, 2) for penalty in (0.0, 0.01, 10.0)]


def learner_for(rows, **overrides):
    return (LogisticRegression if rows.schema.classes else LinearRegression)(settings_for(**overrides))


def features(model, rows):
    dense = model.polynomial.expand(rows)[1:].T
    return dense if rows.words is None else np.hstack([dense, rows.words.toarray()])


def predictions(rows, grid, **overrides):
    models = learner_for(rows, **overrides).fit(rows, grid, [len(rows)])[0]
    return np.array(list(LinearModel.predict_each(models, rows)))


def exact_logistic(penalty):
    return peers.LogisticRegression(C=1 / penalty, solver="newton-cholesky", tol=1e-9)


@pytest.mark.parametrize("text", [False, True])
@pytest.mark.parametrize(
    ("classes", "multiclass"), [(0, "softmax"), (2, "softmax"), (3, "softmax"), (3, "one_vs_all")]
)
def test_every_size_degree_and_lambda_has_its_own_minimum(classes, multiclass, text):
    rows, sizes = mixed_rows(400, classes, text=text), [150, 400]
    fitted = learner_for(rows, linear__multiclass=multiclass, optimizer__tolerance=1e-10).fit(
        rows, GRID, sizes
    )
    for size, models in zip(sizes, fitted, strict=True):
        for params, model in zip(GRID, models, strict=True):
            x, y = features(model, rows[:size]), rows.y[:size]
            if classes:
                peer = exact_logistic(params["lambda"])
                wanted = (
                    (peer if multiclass == "softmax" else OneVsRestClassifier(peer))
                    .fit(x, y)
                    .predict_proba(x)
                )
            else:
                wanted = peers.Ridge(params["lambda"]).fit(x, y).predict(x)
            np.testing.assert_allclose(model.predict(rows[:size]), wanted, atol=5e-4)


@pytest.mark.parametrize("classes", [0, 2, 8])
def test_terms_are_standardised_and_the_default_tolerance_is_close(classes):
    rows = mixed_rows(15_000, classes)
    model = learner_for(rows).fit(rows, GRID[2:3], [14_000])[0][0]
    terms = features(model, rows)[:, -model.polynomial.terms :]
    np.testing.assert_allclose([terms.mean(axis=0) + 1, terms.std(axis=0, ddof=1)], 1)
    exact = learner_for(rows, optimizer__tolerance=1e-11).fit(rows, GRID[2:3], [14_000])[0][0]
    assert np.abs(model.predict(rows) - exact.predict(rows)).mean() < 2e-4


@pytest.mark.parametrize("text", [False, True])
@pytest.mark.parametrize("classes", [0, 2, 3])
def test_the_lasso_meets_the_conditions_for_a_minimum(classes, text):
    rows = mixed_rows(300, classes, text=text)
    grid = [{"degree": 2, "lambda": penalty} for penalty in (0.0, 1.0, 10.0)]
    models = learner_for(rows, linear__penalty="l1", optimizer__tolerance=1e-10).fit(rows, grid, [300])[0]
    for params, model in zip(grid[1:], models[1:], strict=True):
        predicted, weights = model.predict(rows), model.theta[:, 1:]
        if classes:
            errors = (predicted - np.eye(classes)[rows.y]).T[-len(weights) :]
        else:
            errors = (predicted - rows.y)[None] / rows.y.std()
        pull = -errors @ features(model, rows) / params["lambda"]
        np.testing.assert_allclose(pull[weights != 0], np.sign(weights[weights != 0]), atol=0.01)
        assert 0 < (weights == 0).sum() < weights.size and np.abs(pull).max() < 1.01


@pytest.mark.parametrize(
    "method", ["gradient_descent", "conjugate_gradient", "bfgs", "lbfgs", "sgd", "minibatch"]
)
@pytest.mark.parametrize("classes", [0, 2, 3])
def test_every_optimiser_nears_the_same_answer_and_shows_its_cost(method, classes):
    rows, params = mixed_rows(1000, classes), {"degree": 2, "lambda": 30.0}
    model = learner_for(rows, optimizer__method=method).fit_one(rows, params)
    assert np.abs(model.predict(rows) - predictions(rows, [params])[0]).mean() < 0.02
    *_, figure = model_figures(model, rows)
    assert figure.name.startswith("cost_per") and figure.table["cost"][-1] < figure.table["cost"][0]


@pytest.mark.parametrize("method", ["sgd", "minibatch"])
def test_the_rate_that_is_found_suits_many_classes(method):
    rows, grid = rows_from_arrays(*load_digits(return_X_y=True), 10), [{"degree": 1, "lambda": 1.0}]
    found, exact = (predictions(rows, grid, optimizer__method=each) for each in (method, "auto"))
    assert np.abs(found - exact).mean() < 0.008


@pytest.mark.parametrize("method", ["gradient_descent", "sgd", "minibatch"])
@pytest.mark.parametrize("classes", [0, 2])
def test_too_large_a_rate_is_named(method, classes):
    rows = mixed_rows(300, classes)
    rows = rows.with_target(np.concatenate([rows.y[:200], rows.y[:100]]))  # not separable
    with pytest.raises(InputError, match=r"diverged.*optimizer\.learning_rate=300"):
        predictions(rows, GRID[:1], optimizer__method=method, optimizer__learning_rate=300.0)


def test_a_good_rate_survives_large_lambdas_high_degrees_and_few_rows():
    rows, grid = mixed_rows(100), [{"degree": d, "lambda": v} for d in (1, 5) for v in (0.0, 1e4)]
    learner = learner_for(rows, optimizer__method="gradient_descent", optimizer__learning_rate=1.0)
    rates = [model.trace.rate for model in learner.fit(rows, grid, [3, 100])[1]]
    assert rates[:2] == [1, 1] and rates[2] < 1


def test_a_diverging_run_saves_no_model(cli, tmp_path):
    rows = mixed_rows(100)
    np.savetxt("t.csv", np.c_[rows.numbers[:, 0], rows.y], delimiter=",", header="a,y", comments="")
    keys = (
        "model=linear",
        "optimizer.method=gradient_descent",
        "optimizer.learning_rate=5",
        "track.enabled=false",
    )
    assert (
        "optimizer.learning_rate=5"
        in cli("run", "t.csv", "--target", "y", "--out", "run", *keys, status=2).err
    )
    assert not (tmp_path / "run" / "model").exists()


def test_an_exact_sum_is_exact_though_its_mean_dwarfs_its_spread():
    x = 1e9 + np.random.default_rng(0).normal(size=(500, 3))
    rows = rows_from_arrays(x, x.sum(axis=1))
    assert np.abs(predictions(rows, [EVERY_LAMBDA[0], EVERY_LAMBDA[3]]) - rows.y).max() < 1e-5


@pytest.mark.parametrize("penalty", ["l2", "l1"])
@pytest.mark.parametrize("classes", [0, 2, 3])
def test_copies_of_columns_and_fewer_rows_than_columns(classes, penalty):
    x = np.random.default_rng(0).normal(size=(12, 15))
    rows = rows_from_arrays(np.c_[x, x[:, :3], np.ones(12)], np.arange(12) % (classes or 12), classes)
    found = predictions(rows, EVERY_LAMBDA, linear__penalty=penalty)
    assert np.isfinite(found).all()
    np.testing.assert_allclose(found[0], np.eye(classes)[rows.y] if classes else rows.y, atol=1e-3)


def correlated_rows(m, columns, classes=0):
    generator = np.random.default_rng(0)
    x = generator.normal(size=(m, columns)) + generator.normal(size=(m, 5)) @ generator.normal(
        size=(5, columns)
    )
    y = x @ generator.normal(size=columns) / columns**0.5 + generator.normal(size=m)
    return rows_from_arrays(x, y > 0 if classes else y + 50, classes)


@pytest.mark.parametrize("m", [40, 150])
@pytest.mark.parametrize("grid", [GRID, GRID[2:3], EVERY_LAMBDA])
def test_wide_normal_equations_are_exact_with_fewer_or_more_rows(m, grid, monkeypatch):
    monkeypatch.setattr(normal_equation, "WIDE", 20)
    rows, sizes = correlated_rows(m, 7), [12, m - 5]
    for size, models in zip(sizes, learner_for(rows).fit(rows, grid, sizes), strict=True):
        for params, model in zip(grid, models, strict=True):
            x = features(model, rows)
            peer = peers.Ridge(params["lambda"] or 1e-10, solver="svd").fit(x[:size], rows.y[:size])
            np.testing.assert_allclose(model.theta[0], [peer.intercept_, *peer.coef_], atol=1e-5)
            np.testing.assert_allclose(x.std(axis=0, ddof=1), 1)


def test_correlated_columns_need_few_passes_with_only_a_diagonal(passes, monkeypatch):
    rows, grid = correlated_rows(200, 200, 2), [{"degree": 1, "lambda": v} for v in (1.0, 10.0, 100.0)]
    exact = predictions(rows, grid)
    monkeypatch.setattr(curvature, "MOST_ENTRIES", 0)
    passes.clear()
    np.testing.assert_allclose(predictions(rows, grid), exact, atol=0.01)
    assert len(passes) < 100


def test_a_singular_normal_equation_gives_the_smallest_weights():
    x = np.random.default_rng(0).normal(size=(30, 1))
    rows = rows_from_arrays(np.c_[x, 5 * x], x[:, 0] / x.std(ddof=1))
    np.testing.assert_allclose(learner_for(rows).fit_one(rows, EVERY_LAMBDA[0]).theta[0, 1:], 0.5)


@pytest.fixture
def passes(monkeypatch):
    """The rows of each pass of Newton's method."""
    seen, point_at = [], newton.point_at
    monkeypatch.setattr(
        newton, "point_at", lambda train, *rest: seen.append(len(train)) or point_at(train, *rest)
    )
    return seen


@pytest.mark.parametrize("classes", [2, 4])
def test_separable_classes_end_promptly_without_a_penalty(classes, passes):
    x = np.random.default_rng(0).normal(size=(300, 2))
    rows = rows_from_arrays(x, (x[:, 0] > 0) + 2 * (x[:, 1] > 0) * (classes == 4), classes)
    assert (predictions(rows, EVERY_LAMBDA[:1])[0].argmax(axis=1) == rows.y).all() and len(passes) < 100


def test_a_samples_model_saves_passes_and_changes_nothing(passes):
    rows, grid = mixed_rows(40_000, 2), [{"degree": 2, "lambda": 1.0}]
    learner = learner_for(rows)
    cold, start = learner.fit_one(rows, grid[0]), learner.fit_one(rows[:20_000], grid[0])
    passes.clear()
    warm = learner.fit_source(memory.in_memory(rows), grid, [len(rows)], start)[0][0]
    assert len(passes) <= 4
    np.testing.assert_allclose(warm.predict(rows), cold.predict(rows), atol=5e-3)


@pytest.mark.parametrize(("classes", "text"), [(0, False), (0, True), (3, True)])
def test_chunks_change_nothing_and_their_functions_can_be_sent_away(classes, text, monkeypatch):
    rows = mixed_rows(300, classes, text=text)
    whole = predictions(rows, GRID, optimizer__tolerance=1e-12)
    monkeypatch.setattr(memory, "CHUNK_ROWS", 77)

    def sending(method):
        return lambda source, function, **options: method(
            source, pickle.loads(pickle.dumps(function)), **options
        )

    for name in ("map_reduce", "prepare"):
        monkeypatch.setattr(memory.InMemory, name, sending(getattr(memory.InMemory, name)))
    np.testing.assert_allclose(predictions(rows, GRID, optimizer__tolerance=1e-12), whole, atol=1e-5)


def test_lines_go_on_where_polynomials_level_off():
    x = np.random.default_rng(0).uniform(10, 20, size=(200, 1))
    rows = rows_from_arrays(x, x[:, 0] ** 3)
    line, cubic = learner_for(rows).fit(rows, [{"degree": d, "lambda": 0.0} for d in (1, 3)], [200])[0]
    new = replace(rows[:3], numbers=np.array([[20.5], [200.0], [-1e9]]))
    assert line.predict(new)[1] > 10 * rows.y.max()
    np.testing.assert_allclose(cubic.predict(new), [20.5**3, 21**3, 9**3], rtol=0.02)


def test_a_polynomial_stays_plausible_between_far_apart_rows():
    x = np.random.default_rng(0).lognormal(0, 2, size=(500, 1))
    rows = rows_from_arrays(x, np.log(x[:, 0]))
    model = learner_for(rows).fit_one(rows, {"degree": 12, "lambda": 0.0})
    assert np.abs(model.predict(replace(rows, numbers=np.linspace(0, x.max(), 500)[:, None]))).max() < 15


def test_the_default_path_needs_no_slow_import():
    script = (
        "import sys, numpy as np\n"
        "from trynext.settings import Settings\n"
        "from trynext.features.encoder import rows_from_arrays\n"
        "from trynext.models.linear.learners import LogisticRegression\n"
        "rows = rows_from_arrays(np.arange(9.0)[:, None], np.arange(9) % 2, 2)\n"
        "for penalty in 'l1', 'l2':\n"
        "    learner = LogisticRegression(Settings().changed({'linear.penalty': penalty}))\n"
        "    learner.fit_one(rows, {'degree': 2, 'lambda': 1.0}).predict(rows)\n"
        "assert not {'scipy', 'sklearn', 'numba'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
