"""Which items each user tends to pick, whatever they then think of them.

A high predicted rating does not make an item one that the user would ever open. The matrix of who rated
what, cut to its leading singular vectors, says that.
"""

from dataclasses import dataclass

import numpy as np

from trynext.arrays import Array
from trynext.models.recommender.ratings import Lists
from trynext.persistence.stored import Stored

RANK, SPARE, STEPS = 12, 6, 3


@dataclass(frozen=True)
class ImplicitFactors(Stored):
    """users @ items.T is about the chance that a user rates an item. Each user's row is per rating."""

    users: Array
    items: Array


def fit_implicit_factors(by_user: Lists, items: int, seed: int) -> ImplicitFactors:
    """By subspace iteration, which only ever multiplies by the sparse matrix."""
    from scipy.sparse import csr_array

    counts = np.diff(by_user.ends)
    rated = csr_array(
        (np.ones(counts.sum(), np.float32), by_user.members, by_user.ends), (len(counts), items)
    )
    basis = np.random.default_rng(seed).normal(size=(items, RANK + SPARE)).astype(np.float32)
    for _ in range(STEPS):
        basis = np.linalg.svd(rated.T @ (rated @ basis), full_matrices=False)[0]
    basis = np.ascontiguousarray(basis[:, :RANK])
    return ImplicitFactors((rated @ basis / np.maximum(counts, 1)[:, None]).astype(np.float32), basis)
