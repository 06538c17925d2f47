"""X'X of polynomial features, with each distinct sum computed once.

(a b)(c d) and (a c)(b d) are the same sum over rows. With factors in ascending order, every product of
two monomials is one monomial whose last number is j times one of the top degree whose first is j or later.
At degree 3 that is a fifth of the entries.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from trynext.arrays import Array
from trynext.features.polynomial import Monomial, Polynomial

# Thin matrix products run at about this share of the speed of one square one.
THIN_SPEED = 0.45


@dataclass(frozen=True)
class _Plan:
    direct: Array  # features that are multiplied by all others: the ones, indicators, and other misfits
    pairs: tuple[tuple[Array, slice], ...]  # the features on either side of each thin product
    places: Array  # [width, width] where each entry lies in all those products, flattened and joined


@lru_cache(maxsize=16)
def _plan(features: tuple[Monomial | None, ...], has_powers: tuple[bool, ...], degree: int) -> _Plan | None:
    """None if the plain product is as quick."""
    width = len(features)
    regular = {
        i: f for i, f in enumerate(features) if f and len(f) <= degree and all(has_powers[j] for j in f)
    }
    direct = np.array([i for i in range(width) if i not in regular])
    pairs = []
    for j in np.flatnonzero(has_powers):
        later = [i for i, f in regular.items() if len(f) == degree and f[0] >= j]
        pairs.append(
            (np.array([i for i, f in regular.items() if f[-1] == j]), slice(later[0], later[-1] + 1))
        )
    entries = len(direct) * width + sum(len(left) * (right.stop - right.start) for left, right in pairs)
    if entries > THIN_SPEED * width**2 / 2:
        return None
    # A monomial's key is the sum of its factors' random keys, so a product's is the sum of its sides'.
    keys = np.random.default_rng(0).integers(2**56, size=len(has_powers) + width).tolist()
    key = np.array([keys[-1 - i] if f is None else sum(keys[j] for j in f) for i, f in enumerate(features)])
    made = np.concatenate([np.add.outer(key[a], key[b]).ravel() for a, b in [(direct, slice(None)), *pairs]])
    order = np.argsort(made)
    return _Plan(direct, tuple(pairs), order[np.searchsorted(made[order], np.add.outer(key, key))])


def gram(polynomial: Polynomial, x: Array) -> Array:
    """x x', where x is the expansion of an unscaled polynomial."""
    degree = min(polynomial.degree, polynomial.product_degree)
    plan = _plan(polynomial.monomials, polynomial.has_powers, degree) if degree > 2 else None
    if plan is None:
        return x @ x.T
    products = [x[plan.direct] @ x.T, *(x[left] @ x[right].T for left, right in plan.pairs)]
    return np.concatenate(products, axis=None).take(plan.places)
