"""A fitted recommender: rating = mean + user's bias + item's bias + theta.x."""

from dataclasses import dataclass

import numpy as np

from trynext.arrays import Array
from trynext.models.learner import Model
from trynext.models.optimisers.batch import Trace
from trynext.models.recommender.ratings import Ratings, means_by
from trynext.persistence.stored import Stored

BLOCK_ROWS = 2**14


@dataclass(frozen=True)
class History(Stored):
    """What the training ratings say without any model."""

    mean: float
    deviation: float
    low: float
    high: float
    item_means: Array  # the global mean for an item without ratings
    user_counts: Array
    item_counts: Array


def history_of(train: Ratings) -> History:
    value, mean = train.value, float(train.value.mean())
    return History(
        mean,
        float(value.std()),
        float(value.min()),
        float(value.max()),
        means_by(train.item, train.items, value, mean),
        np.bincount(train.user, minlength=train.users),
        np.bincount(train.item, minlength=train.items),
    )


@dataclass(frozen=True)
class Factors(Model):
    history: History
    users: Array  # [users, 1 + rank] float32: the bias, then theta
    items: Array  # [items, 1 + rank] float32: the bias, then x
    described: Array  # [items] whether x says anything: the item was rated, or its features were given
    trace: Trace | None = None

    def warm(self, user: Array, item: Array) -> tuple[Array, Array]:
        """Whether each user, and each item, is known to the model. Index -1 is one that was never seen."""
        return (user >= 0) & (self.history.user_counts[user] > 0), (item >= 0) & self.described[item]

    def predict(self, rows: Ratings) -> Array:
        return self.rate(rows.user, rows.item)

    def rate(self, user: Array, item: Array) -> Array:
        """A new user gets the item's mean rating, and a new item the global mean."""
        history, learned = self.history, np.empty(len(user))
        for start in range(0, len(user), BLOCK_ROWS):
            block = slice(start, start + BLOCK_ROWS)
            theta, x = self.users.take(user[block], axis=0), self.items.take(item[block], axis=0)
            learned[block] = theta[:, 0] + x[:, 0] + np.einsum("ij,ij->i", theta[:, 1:], x[:, 1:])
        learned = np.clip(learned + history.mean, history.low, history.high)
        fallback = np.where(item >= 0, history.item_means[item], history.mean)
        return np.where(np.logical_and(*self.warm(user, item)), learned, fallback)
