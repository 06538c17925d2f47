"""The published results of the course's exercises on linear (1, 5) and logistic regression (2, 3, 6)."""

import json
from functools import partial

import numpy as np
import pytest
from made_up import settings_for, unscaled
from scipy.io import loadmat

from trynext.data.engines.memory import in_memory
from trynext.features.encoder import rows_from_arrays
from trynext.features.polynomial import Polynomial
from trynext.models.linear.cost import design_of, regularised_cost
from trynext.models.linear.learners import LinearRegression, LogisticRegression
from trynext.models.linear.losses import Sigmoid, Squared
from trynext.models.optimisers.batch import gradient_descent
from trynext.report.models.figures import model_figures

PLAIN = {"degree": 1, "lambda": 0.0}


@pytest.fixture(scope="module")
def expected(reference):
    checks = {c["id"]: c for c in json.loads((reference / "course" / "expected.json").read_text())["checks"]}
    return lambda name: pytest.approx(checks[name]["published"], abs=checks[name]["atol"])


@pytest.fixture(scope="module")
def text(reference):
    def columns(name):
        table = np.loadtxt(reference / "course" / f"{name}.txt", delimiter=",")
        return table[:, :-1], table[:, -1]

    return columns


def objective(x, y, loss, penalty=0.0):
    """The product's cost on features that are taken as they are."""
    rows = unscaled(x, y, 0)
    designs = in_memory(rows).prepare(partial(design_of, Polynomial(rows.schema, 1, 1), loss, np.float64))
    return lambda theta: regularised_cost(designs, loss, penalty, np.atleast_2d(np.array(theta, float)))


def coefficients(model, rows):
    figure = next(each for each in model_figures(model, rows) if each.name == "coefficients")
    return figure.table["coefficient"]


def at(rows, *values):
    one = rows[np.array([0])]
    one.numbers[0] = values
    return one


def sextic(x):
    return np.column_stack([x[:, 0] ** (i - j) * x[:, 1] ** j for i in range(1, 7) for j in range(i + 1)])


def test_linear_cost_and_gradient_descent(text, expected):
    cost = objective(*text("ex1data1"), Squared())
    assert cost([0, 0])[0] == expected("ex1.cost_at_0_0")
    assert cost([-1, 2])[0] == expected("ex1.cost_at_-1_2")
    optimizer = settings_for(optimizer__learning_rate=0.01, optimizer__iterations=1500).optimizer
    assert gradient_descent(cost, np.zeros((1, 2)), optimizer).theta[0] == expected("ex1.gd_theta")


def test_normal_equation(text, expected):
    rows = rows_from_arrays(*text("ex1data2"))
    model = LinearRegression(settings_for()).fit_one(rows, PLAIN)
    assert coefficients(model, rows) == expected("ex1.normal_equation_theta")
    assert model.predict(at(rows, 1650, 3))[0] == expected("ex1.price_1650_3")


@pytest.mark.parametrize(("theta", "name"), [([0, 0, 0], "zero"), ([-24, 0.2, 0.2], "test_theta")])
def test_logistic_cost(text, expected, theta, name):
    cost, gradient = objective(*text("ex2data1"), Sigmoid(1))(theta)
    assert cost == expected(f"ex2.cost_{name}") and gradient[0] == expected(f"ex2.grad_{name}")


@pytest.mark.parametrize("method", ["auto", "conjugate_gradient", "bfgs", "lbfgs"])
def test_logistic_fit(text, expected, method):
    x, y = text("ex2data1")
    rows = rows_from_arrays(x, y, 2)
    model = LogisticRegression(settings_for(optimizer__method=method, optimizer__tolerance=1e-8)).fit_one(
        rows, PLAIN
    )
    assert coefficients(model, rows) == expected("ex2.fit_theta")
    assert objective(x, y, Sigmoid(1))(coefficients(model, rows))[0] == expected("ex2.fit_cost")
    assert np.mean(model.predict(rows).argmax(axis=1) == y) == expected("ex2.train_accuracy")


def test_logistic_probability_with_default_settings(text, expected):
    rows = rows_from_arrays(*text("ex2data1"), 2)
    model = LogisticRegression(settings_for()).fit_one(rows, PLAIN)
    assert model.predict(at(rows, 45, 85))[0, 1] == expected("ex2.probability_45_85")


@pytest.mark.parametrize(("value", "penalty", "name"), [(0, 1, "zeros"), (1, 10, "ones")])
def test_regularised_logistic_cost(text, expected, value, penalty, name):
    x, y = text("ex2data2")
    cost, gradient = objective(sextic(x), y, Sigmoid(1), penalty)([value] * 28)
    assert cost == expected(f"ex2.reg_cost_{name}") and gradient[0, :5] == expected(f"ex2.reg_grad_{name}")


def test_regularised_logistic_fit(text, expected):
    x, y = text("ex2data2")
    rows = unscaled(sextic(x), y, 2)
    model = LogisticRegression(settings_for()).fit_one(rows, {"degree": 1, "lambda": 1.0})
    assert np.mean(model.predict(rows).argmax(axis=1) == y) == expected("ex2.reg_train_accuracy")


def test_small_logistic_cost(expected):
    x, y = np.arange(1, 16).reshape(3, 5).T / 10, np.array([1, 0, 1, 0, 1])
    cost, gradient = objective(x, y, Sigmoid(1), 3)([-2, -1, 1, 2])
    assert cost == expected("ex3.small_cost") and gradient[0] == expected("ex3.small_grad")


def test_one_vs_all_reads_digits(reference):
    """The course's 94.9% comes from an optimiser that stops early, so the minimum does at least as well."""
    data = loadmat(reference / "course" / "ex3data1.mat")
    rows = unscaled(data["X"], data["y"].ravel() % 10, 10)
    learner = LogisticRegression(settings_for(linear__multiclass="one_vs_all"))
    predicted = learner.fit_one(rows, {"degree": 1, "lambda": 0.1}).predict(rows).argmax(axis=1)
    assert 0.949 <= np.mean(predicted == rows.y) < 0.97


def test_regularised_linear_cost(reference, expected):
    data = loadmat(reference / "course" / "ex5data1.mat")
    cost, gradient = objective(data["X"], data["y"].ravel(), Squared(), 1)([1, 1])
    assert cost == expected("ex5.cost") and gradient[0] == expected("ex5.grad")


def test_choosing_lambda(reference, expected):
    data, powers = loadmat(reference / "course" / "ex5data1.mat"), np.arange(1, 9)
    train = rows_from_arrays(data["X"] ** powers, data["y"].ravel())
    lambdas = [0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10]
    models = LinearRegression(settings_for()).fit(train, [{"degree": 1, "lambda": v} for v in lambdas], [12])[
        0
    ]

    def error(model, part):
        predicted = [model.predict(at(train, *x**powers))[0] for x in data[f"X{part}"]]
        return np.mean((predicted - data[f"y{part}"].ravel()) ** 2) / 2

    best = int(np.argmin([error(model, "val") for model in models]))
    assert lambdas[best] == expected("ex5.best_lambda")
    assert error(models[best], "test") == expected("ex5.test_error_lambda_3")


def test_a_logistic_spam_filter_does_as_well_as_the_svm(reference, expected):
    train, test = (loadmat(reference / "course" / f"spam{part}.mat") for part in ("Train", "Test"))
    rows = unscaled(np.vstack([train["X"], test["Xtest"]]), np.vstack([train["y"], test["ytest"]]).ravel(), 2)
    model = LogisticRegression(settings_for()).fit_one(rows[:4000], {"degree": 1, "lambda": 1.0})
    accuracy = np.mean(model.predict(rows[4000:]).argmax(axis=1) == rows.y[4000:])
    assert accuracy >= expected("ex6.spam_test_accuracy").expected
