from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np
import pytest
from made_up import mixed_rows

from trynext.features.design import dense, standardised
from trynext.features.encoder import rows_from_arrays
from trynext.features.polynomial import Polynomial, polynomial_within


def rows_with(has_powers):
    x = np.random.default_rng(0).normal(size=(40, len(has_powers)))
    return rows_from_arrays(np.where(has_powers, x, x > 0))


@pytest.mark.parametrize("has_powers", [(1,), (1, 1, 1), (0, 1, 0, 1), (1, 0, 0), (0, 0)])
@pytest.mark.parametrize("product_degree", [1, 2, 4])
def test_the_terms_are_those_promised(has_powers, product_degree):
    rows = rows_with(has_powers)
    wanted = [
        factors
        for degree in range(5)
        for factors in combinations_with_replacement(range(len(has_powers)), degree)
        if degree <= product_degree or len(set(factors)) == 1
        if all(has_powers[j] or factors.count(j) == 1 for j in factors)
    ]
    polynomial, z = Polynomial(rows.schema, 4, product_degree), standardised(rows)
    assert list(polynomial.monomials) == wanted
    np.testing.assert_allclose(polynomial.expand(rows), [z[:, factors].prod(axis=1) for factors in wanted])


def test_a_lower_degree_is_a_leading_block():
    rows = mixed_rows(50)
    cubic = Polynomial(rows.schema, 3, 2)
    square = cubic.lowered(2)
    np.testing.assert_array_equal(cubic.expand(rows)[: square.width], square.expand(rows))
    assert cubic.names()[-5:] == ["a^2", "a * b", "b^2", "a^3", "b^3"] and len(cubic.names()) == cubic.width


@pytest.mark.parametrize(("columns", "terms"), [(8, 36 + 120), (24, 300 + 24), (80, 80 + 80)])
def test_products_stop_at_the_budget(columns, terms):
    assert polynomial_within(rows_with([1] * columns).schema, 3, 500).terms == terms


def test_absurd_values_do_not_explode():
    rows = rows_with([1, 1])
    polynomial = Polynomial(rows.schema, 3, 3)
    typos = replace(rows, numbers=rows.numbers * 1e6)
    assert np.abs(polynomial.expand(typos)).max() < 2 * np.abs(polynomial.expand(rows)).max()


@pytest.mark.parametrize("m", [0, 1, 40])
def test_the_first_degree_is_the_dense_design(m):
    rows = mixed_rows(40)[:m]
    x = Polynomial(rows.schema, 1, 1).expand(rows)
    np.testing.assert_array_equal(x[1:].T, dense(rows))
    np.testing.assert_array_equal(x[-3:].T, np.eye(3)[rows.codes[:, 0]])
