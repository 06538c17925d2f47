import numpy as np
import pytest

from trynext.errors import InputError
from trynext.models.optimisers.batch import gradient_descent, minimise
from trynext.report.models.descent import cost_figure
from trynext.settings.linear import OptimizerSettings

LOWEST, CURVATURES = np.array([[1.0, -2.0], [3.0, 0.5]]), np.array([[1.0, 2.0], [5.0, 10.0]])
START = np.zeros((2, 2))


def bowl(theta):
    return 1 + (CURVATURES * (theta - LOWEST) ** 2).sum() / 2, CURVATURES * (theta - LOWEST)


@pytest.mark.parametrize("method", ["auto", "gradient_descent", "conjugate_gradient", "bfgs", "lbfgs"])
def test_each_method_reaches_the_minimum_with_a_falling_cost(method):
    minimum = minimise(bowl, START, OptimizerSettings(method=method))
    np.testing.assert_allclose(minimum.theta, LOWEST, atol=2e-3)
    costs = cost_figure(minimum.trace).table["cost"]
    assert costs[0] == bowl(START)[0] and (np.diff(costs) <= 0).all() and minimum.trace.converged


@pytest.mark.parametrize("rate", [0.201, 1.0, 1e300])
def test_a_rate_past_two_over_the_curvature_is_refused(rate):
    with pytest.raises(InputError, match=r"optimizer\.learning_rate"):
        gradient_descent(bowl, START, OptimizerSettings(learning_rate=rate))


def test_a_rate_just_short_of_that_is_kept():
    assert gradient_descent(bowl, START, OptimizerSettings(learning_rate=0.19)).trace.rate == 0.19


def test_a_lenient_descent_lowers_the_rate():
    assert gradient_descent(bowl, START, OptimizerSettings(learning_rate=1.0), strict=False).trace.rate < 0.2


def test_an_unfinished_descent_names_the_key():
    minimum = gradient_descent(bowl, START, OptimizerSettings(learning_rate=1e-3, iterations=5))
    assert len(minimum.trace.costs) == 6 and not minimum.trace.converged
    assert "optimizer.iterations" in cost_figure(minimum.trace).caption


def test_bfgs_refuses_a_matrix_that_is_too_large():
    with pytest.raises(InputError, match="lbfgs"):
        minimise(bowl, np.zeros(10_000), OptimizerSettings(method="bfgs"))
