"""Collaborative filtering learns the items' features; content-based recommendation is given them."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from trynext.arrays import Array
from trynext.models.learner import Learner, Model, Params
from trynext.models.optimisers.batch import minimise
from trynext.models.recommender.factors import Factors, History, history_of
from trynext.models.recommender.ratings import Lists, Ratings, grouped_by, means_by
from trynext.settings import Settings

# The spread of the random features that break the symmetry, for ratings of unit spread.
START_SPREAD = 0.1


@dataclass(frozen=True)
class TrainingRatings:
    """Training ratings, arranged once for every candidate that is fitted to them."""

    ratings: Ratings

    @cached_property
    def history(self) -> History:
        return history_of(self.ratings)

    @cached_property
    def by_user(self) -> tuple[Lists, Array]:
        return self._centred(*grouped_by(self.ratings.user, self.ratings.users, self.ratings.item))

    @cached_property
    def by_item(self) -> tuple[Lists, Array]:
        return self._centred(*grouped_by(self.ratings.item, self.ratings.items, self.ratings.user))

    def _centred(self, lists: Lists, order: Array) -> tuple[Lists, Array]:
        return lists, (self.ratings.value - self.history.mean).astype(np.float32)[order]


def alternate(
    train: TrainingRatings, start: Array, bias_penalty: float, penalty: float, sweeps: int
) -> Factors:
    """Alternating least squares: each user given the items, then each item given the users."""
    from trynext.models.recommender.ridge import regress_each

    ratings, history = train.ratings, train.history
    biases = means_by(ratings.item, ratings.items, ratings.value, history.mean, bias_penalty) - history.mean
    items = np.column_stack([biases, start]).astype(np.float32)
    for _ in range(sweeps):
        users = regress_each(*train.by_user, items, bias_penalty, penalty)
        items = regress_each(*train.by_item, users, bias_penalty, penalty)
    return Factors(history, users, items, history.item_counts > 0)


def biases_alone(train: TrainingRatings, bias_penalty: float) -> Factors:
    """How generous each user is and how well liked each item: the model without tastes."""
    return alternate(train, np.empty((train.ratings.items, 0)), bias_penalty, 0.0, sweeps=5)


class Recommender(Learner):
    """A family of recommenders, whose params are `rank` and `lambda`."""

    learns_features = False  # of the items, so that their number is a choice
    scored_rows = 300_000
    tasks = ("recommender",)

    def __init__(self, settings: Settings, bias_penalty: float = 3.0) -> None:
        self.settings, self.bias_penalty = settings, bias_penalty
        self._latest: TrainingRatings | None = None

    @abstractmethod
    def ranks(self, train: Ratings) -> list[int]:
        """The numbers of item features that it may have, ascending."""

    @abstractmethod
    def factorise(self, train: TrainingRatings, params: Params) -> Factors:
        """The model with this `rank` and `lambda`."""

    def arranged(self, ratings: Ratings) -> TrainingRatings:
        """A search fits the same ratings many times, and sorting them costs as much as a fit."""
        latest = self._latest
        if latest is None or latest.ratings is not ratings:
            latest = self._latest = TrainingRatings(ratings)
        return latest

    def grid(self, train: Ratings) -> list[Params]:
        return [
            {"rank": rank, "lambda": each}
            for rank in self.ranks(train)
            for each in self.settings.select.lambdas
        ]

    def fit(self, train: Ratings, grid: Sequence[Params], sizes: Sequence[int]) -> list[list[Model]]:
        prefixes = (self.arranged(train) if m == len(train) else TrainingRatings(train[:m]) for m in sizes)
        return [[self.factorise(prefix, params) for params in grid] for prefix in prefixes]


class Collaborative(Recommender):
    learns_features = True

    def __init__(self, settings: Settings, bias_penalty: float = 3.0, sweeps: int = 10) -> None:
        super().__init__(settings, bias_penalty)
        self.sweeps = max(sweeps, 1)

    def ranks(self, train: Ratings) -> list[int]:
        return sorted(set(self.settings.recommender.ranks))

    def factorise(self, train: TrainingRatings, params: Params) -> Factors:
        ratings, history = train.ratings, train.history
        rng, spread = np.random.default_rng(self.settings.seed), START_SPREAD * history.deviation**0.5
        x = rng.normal(0, spread, (ratings.items, params["rank"]))
        if self.settings.recommender.solver == "als":
            return alternate(train, x, self.bias_penalty, params["lambda"], self.sweeps)
        theta = rng.normal(0, spread, (ratings.users, params["rank"]))
        start = np.vstack(
            [x * (history.item_counts > 0)[:, None], theta * (history.user_counts > 0)[:, None]]
        )
        return self._descend(train, start, params["lambda"])

    def _descend(self, train: TrainingRatings, start: Array, penalty: float) -> Factors:
        """Mean normalisation, then the joint cost. Each item's mean takes the place of the biases."""
        from trynext.models.recommender.joint import JointCost

        ratings, history = train.ratings, train.history
        normalised = replace(ratings, value=ratings.value - history.item_means[ratings.item])
        minimum = minimise(JointCost(normalised, penalty), start, self.settings.optimizer)
        biases = np.append(history.item_means - history.mean, np.zeros(ratings.users))
        items, users = np.split(np.column_stack([biases, minimum.theta]).astype(np.float32), [ratings.items])
        return Factors(history, users, items, history.item_counts > 0, minimum.trace)


class ContentBased(Recommender):
    """A linear regression for each user on the items' own features."""

    def unsupported_reason(self, train: Ratings) -> str | None:
        if train.features is not None:
            return None
        return (
            "model=content_based needs the items' features."
            " Set data.items to a table with a row for each item."
        )

    def ranks(self, train: Ratings) -> list[int]:
        return [] if train.features is None else [train.features.shape[1]]

    def factorise(self, train: TrainingRatings, params: Params) -> Factors:
        from trynext.models.recommender.ridge import regress_each

        x, ratings, history = train.ratings.features, train.ratings, train.history
        assert x is not None
        left = ratings.value - history.mean - biases_alone(train, self.bias_penalty).users[ratings.user, 0]
        liking = means_by(ratings.item, ratings.items, left, 0.0)
        # The taste that all users share predicts an item's bias until its own ratings outweigh it.
        trust = history.item_counts / (history.item_counts + max(self.bias_penalty, 1e-9))
        design = np.column_stack([np.ones(len(x)), x])
        weighted = design.T * trust
        shared = design @ np.linalg.solve(weighted @ design + np.eye(design.shape[1]), weighted @ liking)
        items = np.column_stack([trust * liking + (1 - trust) * shared, x]).astype(np.float32)
        users = regress_each(*train.by_user, items, self.bias_penalty, params["lambda"])
        return Factors(history, users, items, (history.item_counts > 0) | x.any(axis=1))
