import numpy as np
import pytest

import trynext
from trynext.errors import InputError

THETA = np.array([[0.5, -2.0], [1.5, 3.0]])


def cubic_with_penalty(sign):
    return lambda theta: ((theta**3).sum() + 0.01 * (theta**2).sum(), 3 * theta**2 + sign * 0.02 * theta)


def test_a_right_gradient_passes_and_a_penalty_of_the_wrong_sign_does_not():
    assert trynext.check_gradient(cubic_with_penalty(1), THETA).difference < 1e-8
    assert not trynext.check_gradient(cubic_with_penalty(-1), THETA)


def test_a_cost_that_is_not_a_number_fails():
    assert not trynext.check_gradient(lambda theta: (np.nan, theta), THETA)


def test_a_gradient_of_another_shape_is_refused():
    with pytest.raises(InputError, match="shape"):
        trynext.check_gradient(lambda theta: (0.0, theta.ravel()), THETA)
