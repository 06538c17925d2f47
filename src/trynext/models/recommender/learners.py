"""Collaborative filtering learns the items' features; content-based recommendation is given them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.learner import Params
from trynext.contracts.settings import Settings
from trynext.models.recommender.factors import Factors, History, history_of
from trynext.models.recommender.ratings import Lists, Ratings, grouped_by, means_by
from trynext.numerics.optimisers import minimise

# The spread of the random features that break the symmetry, for ratings of unit spread.
START_SPREAD = 0.1


@dataclass(frozen=True)
class Evidence:
    """Training ratings and the items' features, arranged once for every candidate that is fitted to them."""

    ratings: Ratings
    features: Array | None = None  # [items, n], centred, and zero for an item that has none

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


def alternate(evidence: Evidence, start: Array, bias_penalty: float, penalty: float, sweeps: int) -> Factors:
    """Alternating least squares: each user given the items, then each item given the users."""
    from trynext.models.recommender.ridge import regress_each

    ratings, history = evidence.ratings, evidence.history
    biases = means_by(ratings.item, ratings.items, ratings.value, history.mean, bias_penalty) - history.mean
    items = np.column_stack([biases, start]).astype(np.float32)
    for _ in range(sweeps):
        users = regress_each(*evidence.by_user, items, bias_penalty, penalty)
        items = regress_each(*evidence.by_item, users, bias_penalty, penalty)
    return Factors(history, users, items, history.item_counts > 0)


def biases_alone(evidence: Evidence, bias_penalty: float) -> Factors:
    """How generous each user is and how well liked each item: the model without tastes."""
    return alternate(evidence, np.empty((evidence.ratings.items, 0)), bias_penalty, 0.0, sweeps=5)


class Recommender(ABC):
    """A family of recommenders, built as `Recommender(settings, **options)` from its file in conf/model/."""

    tasks: ClassVar[tuple[str, ...]] = ("recommender",)

    def __init__(self, settings: Settings, bias_penalty: float = 3.0) -> None:
        self.settings, self.bias_penalty = settings, bias_penalty

    def objection(self, evidence: Evidence) -> str | None:
        """Why this family cannot be fitted, with the remedy; None if it can."""
        return None

    @abstractmethod
    def ranks(self, evidence: Evidence) -> list[int]:
        """The numbers of item features that it may have, ascending."""

    @abstractmethod
    def fit(self, evidence: Evidence, params: Params) -> Factors:
        """The model with this `rank` and `lambda`."""


class Collaborative(Recommender):
    def __init__(self, settings: Settings, bias_penalty: float = 3.0, sweeps: int = 10) -> None:
        super().__init__(settings, bias_penalty)
        self.sweeps = max(sweeps, 1)

    def ranks(self, evidence: Evidence) -> list[int]:
        return sorted(set(self.settings.recommender.ranks))

    def fit(self, evidence: Evidence, params: Params) -> Factors:
        ratings, history = evidence.ratings, evidence.history
        rng, spread = np.random.default_rng(self.settings.seed), START_SPREAD * history.deviation**0.5
        x = rng.normal(0, spread, (ratings.items, params["rank"]))
        if self.settings.recommender.solver == "als":
            return alternate(evidence, x, self.bias_penalty, params["lambda"], self.sweeps)
        theta = rng.normal(0, spread, (ratings.users, params["rank"]))
        start = np.vstack(
            [x * (history.item_counts > 0)[:, None], theta * (history.user_counts > 0)[:, None]]
        )
        return self._descend(evidence, start, params["lambda"])

    def _descend(self, evidence: Evidence, start: Array, penalty: float) -> Factors:
        """Mean normalisation, then the joint cost. Each item's mean takes the place of the biases."""
        from trynext.models.recommender.joint import JointCost

        ratings, history = evidence.ratings, evidence.history
        normalised = replace(ratings, value=ratings.value - history.item_means[ratings.item])
        minimum = minimise(JointCost(normalised, penalty), start, self.settings.optimizer)
        biases = np.append(history.item_means - history.mean, np.zeros(ratings.users))
        items, users = np.split(np.column_stack([biases, minimum.theta]).astype(np.float32), [ratings.items])
        return Factors(history, users, items, history.item_counts > 0, minimum.trace)


class ContentBased(Recommender):
    """A linear regression for each user on the items' own features."""

    def objection(self, evidence: Evidence) -> str | None:
        if evidence.features is not None:
            return None
        return "It needs the items' features. Set data.items to a table with a row for each item."

    def ranks(self, evidence: Evidence) -> list[int]:
        return [] if evidence.features is None else [evidence.features.shape[1]]

    def fit(self, evidence: Evidence, params: Params) -> Factors:
        from trynext.models.recommender.ridge import regress_each

        x, ratings, history = evidence.features, evidence.ratings, evidence.history
        assert x is not None
        left = ratings.value - history.mean - biases_alone(evidence, self.bias_penalty).users[ratings.user, 0]
        liking = means_by(ratings.item, ratings.items, left, 0.0)
        # The taste that all users share predicts an item's bias until its own ratings outweigh it.
        trust = history.item_counts / (history.item_counts + max(self.bias_penalty, 1e-9))
        design = np.column_stack([np.ones(len(x)), x])
        weighted = design.T * trust
        shared = design @ np.linalg.solve(weighted @ design + np.eye(design.shape[1]), weighted @ liking)
        items = np.column_stack([trust * liking + (1 - trust) * shared, x]).astype(np.float32)
        users = regress_each(*evidence.by_user, items, self.bias_penalty, params["lambda"])
        return Factors(history, users, items, (history.item_counts > 0) | x.any(axis=1))
