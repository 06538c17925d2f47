"""The published results of the course's exercises on networks (3, 4) and support vector machines (6)."""

import json

import numpy as np
import pytest
from made_up import settings_for, unscaled
from scipy.io import loadmat

from trynext.models.network.cost import Examples, network_cost
from trynext.models.network.layers import Architecture, as_columns, sigmoid_gradient
from trynext.models.svm.kernels import GaussianKernel
from trynext.models.svm.learner import SupportVectorMachine
from trynext.numerics.probabilities import sigmoid

DIGITS = Architecture((400, 25, 10), hidden="sigmoid", output="sigmoid")
STEPS = [0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30]


@pytest.fixture(scope="module")
def published(reference):
    checks = json.loads((reference / "course" / "expected.json").read_text())["checks"]
    return {check["id"]: check for check in checks}


@pytest.fixture
def expected(published):
    return lambda name: pytest.approx(published[name]["published"], abs=published[name]["atol"])


@pytest.fixture
def mat(reference):
    return lambda name: loadmat(reference / "course" / f"{name}.mat")


def digits_and_weights(mat, weights):
    data, layers = mat("ex3data1"), mat(weights)
    examples = Examples(as_columns(data["X"]), 1.0 * (np.arange(1, 11)[:, None] == data["y"].T))
    return examples, np.concatenate([layers["Theta1"].ravel(), layers["Theta2"].ravel()])


def test_forward_propagation(mat, expected):
    examples, theta = digits_and_weights(mat, "ex3weights")
    _, z = DIGITS.forward(DIGITS.thetas(theta), examples.x)
    assert np.mean(z.argmax(axis=0) == examples.y.argmax(axis=0)) == expected("ex3.network_accuracy")


@pytest.mark.parametrize("penalty", [0, 1, 3])
def test_network_cost(mat, expected, penalty):
    examples, theta = digits_and_weights(mat, "ex4weights")
    assert network_cost(theta, DIGITS, examples, penalty)[0] == expected(f"ex4.cost_lambda_{penalty}")


def test_sigmoid_gradient(expected):
    assert sigmoid_gradient(sigmoid(np.zeros(1)))[0] == expected("ex4.sigmoid_gradient_0")


def test_gaussian_kernel(expected):
    kernel = GaussianKernel(sigma=2)
    pairs = kernel.pairs(np.array([[1.0, 2, 1]]), np.array([[0.0, 4, -1]]))
    assert kernel.of(pairs)[0, 0] == expected("ex6.gaussian_kernel")


def rows_of(data, x="X", y="y"):
    return unscaled(data[x], data[y].ravel(), classes=2)


def accuracy(model, rows):
    return np.mean(model.margins(model.machine.scores(rows)).argmax(axis=1) == rows.y)


def trials(train, cv, **keys):
    learner = SupportVectorMachine(settings_for(**keys))
    return list(learner.trials(train, cv, learner.grid(train)))


def test_a_large_c_fits_the_outlier(mat, expected):
    rows = rows_of(mat("ex6data1"))
    soft, hard = trials(rows, rows, svm__kernel="linear", svm__C=[1, 100])
    assert accuracy(hard.model, rows) == expected("ex6.linear_C100_train_accuracy")
    assert accuracy(soft.model, rows) == 50 / 51


def test_choosing_c_and_sigma(mat, expected):
    data = mat("ex6data3")
    train, cv = rows_of(data), rows_of(data, "Xval", "yval")
    tried = trials(train, cv, svm__kernel="gaussian", svm__C=STEPS, svm__sigmas=STEPS)
    best = max(tried, key=lambda trial: (accuracy(trial.model, cv), -trial.params["C"]))
    assert accuracy(best.model, cv) == expected("ex6.best_validation_accuracy")
    assert [best.params["C"], best.params["sigma"]] == expected("ex6.best_C_sigma")


def test_spam_filter(mat, expected):
    train, test = rows_of(mat("spamTrain")), rows_of(mat("spamTest"), "Xtest", "ytest")
    (trial,) = trials(train, train, svm__kernel="linear", svm__C=[0.1])
    assert accuracy(trial.model, train) == expected("ex6.spam_train_accuracy")
    assert accuracy(trial.model, test) == expected("ex6.spam_test_accuracy")
