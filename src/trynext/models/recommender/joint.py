"""Collaborative filtering as one cost over X and Theta together.

J = 1/2 sum over rated (i, j) of (theta_j . x_i - y_ij)^2 + lambda/2 (|X|^2 + |Theta|^2)
"""

import numpy as np
from scipy.sparse import csr_array

from trynext.arrays import Array
from trynext.models.recommender.factors import BLOCK_ROWS
from trynext.models.recommender.ratings import Ratings, grouped_by


class JointCost:
    """The cost and gradient at X stacked on Theta, which is [items + users, rank]."""

    def __init__(self, ratings: Ratings, penalty: float) -> None:
        self.lists, order = grouped_by(ratings.item, ratings.items, ratings.user)
        self.ratings, self.penalty = ratings[order], penalty

    def __call__(self, stacked: Array) -> tuple[float, Array]:
        ratings = self.ratings
        x, theta = stacked[: ratings.items], stacked[ratings.items :]
        errors = -ratings.value
        for start in range(0, len(errors), BLOCK_ROWS):
            block = slice(start, start + BLOCK_ROWS)
            pairs = x.take(ratings.item[block], axis=0), theta.take(ratings.user[block], axis=0)
            errors[block] += np.einsum("ij,ij->i", *pairs)
        # E = R * (X Theta' - Y), so dJ/dX = E Theta + lambda X and dJ/dTheta = E' X + lambda Theta.
        sparse = csr_array((errors, self.lists.members, self.lists.ends), (ratings.items, ratings.users))
        gradient = np.vstack([sparse @ theta, sparse.T @ x]) + self.penalty * stacked
        return float(errors @ errors + self.penalty * np.vdot(stacked, stacked)) / 2, gradient
