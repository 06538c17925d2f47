from functools import partial

import numpy as np
import pytest
from made_up import mixed_rows

from trynext import check_gradient
from trynext.data.engines.memory import in_memory
from trynext.features.encoder import rows_from_arrays
from trynext.features.polynomial import Polynomial
from trynext.models.linear import gram
from trynext.models.linear.cost import design_of, loss_and_gradient, penalised, regularised_cost
from trynext.models.linear.curvature import HessianShape, curvature_at
from trynext.models.linear.line_search import Probe, line_search
from trynext.models.linear.losses import Sigmoid, Softmax, Squared
from trynext.models.linear.sgd_kernel import learn

LOSSES = pytest.mark.parametrize(
    ("loss", "classes"), [(Squared(), 0), (Sigmoid(1), 2), (Sigmoid(3), 3), (Softmax(3), 3)], ids=str
)


def problem(loss, classes, text=True):
    rows = mixed_rows(60, classes, text=text)
    polynomial = Polynomial(rows.schema, 2, 2)
    width = polynomial.width + (rows.words.shape[1] if text else 0)
    theta = np.random.default_rng(1).normal(0, 0.3, (loss.outputs, width))
    return rows, in_memory(rows).prepare(partial(design_of, polynomial, loss, np.float64)), theta


@LOSSES
def test_the_gradient_with_the_penalty_on(loss, classes):
    _, designs, theta = problem(loss, classes)
    assert check_gradient(partial(regularised_cost, designs, loss, 3.0), theta, tolerance=1e-7)


@LOSSES
def test_the_hessian_is_the_change_of_the_gradient(loss, classes):
    _, designs, theta = problem(loss, classes, text=False)
    shape, nudge = (
        HessianShape.of(loss, theta.shape[1]),
        np.random.default_rng(2).normal(0, 1e-6, theta.shape),
    )
    after, before = (regularised_cost(designs, loss, 0, theta + sign * nudge)[1] for sign in (1, -1))
    foreseen = np.matvec(curvature_at(designs, loss, shape, theta).blocks, 2 * nudge.reshape(shape.blocks))
    np.testing.assert_allclose(foreseen.ravel(), (after - before).ravel(), atol=1e-12)


@LOSSES
def test_huge_scores_give_finite_costs_in_float32(loss, classes):
    z = np.array([[1e4, -1e4], [-1e4, 1e4], [0, 0]], np.float32)[: loss.outputs]
    total, error = loss.total(z.copy(), loss.targets(np.array([1, 1]), np.float32))
    assert 1e4 <= total < np.inf and np.isfinite(error).all() and np.isfinite(loss.predictions(z)).all()


@LOSSES
@pytest.mark.parametrize("batch", [1, 20])
def test_the_compiled_steps_follow_the_same_gradient(loss, classes, batch):
    rows, designs, theta = problem(loss, classes)
    design, rate, shrinkage = next(iter(designs)), 0.05, 0.4
    wanted, total = theta.copy(), 0.0
    for first in range(0, 60, batch):
        cost, gradient = loss_and_gradient(loss, wanted, design[first : first + batch])
        wanted = (wanted - rate * gradient / batch) / (1 + rate * penalised(np.full_like(theta, shrinkage)))
        total += cost
    steps = np.arange(60), np.full(60, rate), batch, shrinkage
    assert learn(theta, loss, design.dense, design.sparse, rows.y, *steps, False).sum() == pytest.approx(
        total
    )
    np.testing.assert_allclose(theta, wanted, atol=1e-10)


@pytest.mark.parametrize(("degree", "product_degree"), [(3, 3), (4, 3), (4, 4)])
@pytest.mark.parametrize("two_valued", [[], [0], [2, 5]])
def test_sharing_sums_gives_the_plain_gram_matrix(degree, product_degree, two_valued, monkeypatch):
    monkeypatch.setattr(gram, "THIN_SPEED", np.inf)
    monkeypatch.setattr(gram, "_plan", gram._plan.__wrapped__)
    numbers = np.random.default_rng(0).normal(size=(30, 6))
    numbers[:, two_valued] = numbers[:, two_valued] > 0
    numbers[0, 1] = np.nan
    rows = rows_from_arrays(numbers)
    polynomial = Polynomial(rows.schema, degree, product_degree)
    x = polynomial.expand(rows)
    np.testing.assert_allclose(gram.gram(polynomial, x), x @ x.T, atol=1e-9)


def test_the_line_search_goes_straight_to_a_wall():
    def probe(step):
        wall = np.logaddexp(0, 1e4 * (step - 0.3))
        return Probe(step, wall - step, 1e4 * -np.expm1(-wall) - 1, step)

    step, tries = line_search(probe, probe(0.0))
    assert 0.299 < step < 0.3 and tries <= 5
