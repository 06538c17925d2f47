"""Lists of items for users, and how many of the items that they went on to like are on them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from trynext.arrays import Array
from trynext.evaluation import scores
from trynext.evaluation.partition import hashed
from trynext.evaluation.scores import Score
from trynext.models.recommender.factors import Factors
from trynext.models.recommender.implicit_factors import ImplicitFactors
from trynext.models.recommender.ratings import Lists, Ratings, grouped_by, joined
from trynext.persistence.stored import Stored

# Lists are judged for a sample of users, a few at a time, so that no users x items matrix is ever held.
MOST_USERS, FEWEST_USERS, MOST_CELLS, BLOCK_CELLS = 2000, 200, 3e7, 2**19
# An item with too few ratings is moved this many rating ranges down the list.
DEMOTION = 100
# The weight of everyone's ratings beside a user's own habits.
COMMON_REACH = 0.2
# What a disliked item costs a list, beside 1 for a liked one. At 1, finding what users pick earns nothing.
DISLIKE = 0.5


@dataclass(frozen=True)
class Ranker(Stored):
    """Orders items by predicted rating, plus `popularity` standard deviations for each e-fold of reach.

    An item's reach is its share of all ratings or, given `implicit`, of the ratings by users like this one.
    """

    factors: Factors
    popularity: float
    min_ratings: int
    implicit: ImplicitFactors | None = None

    @property
    def thin(self) -> Array:
        return self.factors.history.item_counts < self.min_ratings

    def __call__(self, users: Array) -> Array:
        """[users, items]; higher is better. User -1 is one that was never seen."""
        history, items = self.factors.history, self.factors.items
        known = (users >= 0)[:, None]
        reach = ((history.item_counts + 1) / history.item_counts.sum()).astype(np.float32)
        if self.implicit is not None:
            reach = COMMON_REACH * reach + np.maximum(
                (known * self.implicit.users[users]) @ self.implicit.items.T, 0
            )
        merit = (known * self.factors.users[users, 1:]) @ items[:, 1:].T + items[:, 0]
        merit += self.popularity * history.deviation * np.log(reach)
        return np.where(self.thin, merit - DEMOTION * (history.high - history.low), merit)

    def distances_from(self, item: int) -> Array:
        """|x_i - x_j| between features of unit length: how an item is rated and, given `implicit`, by whom.

        Lambda shrinks the features of little-rated items toward 0, so at their own length they would be
        near everything.
        """
        views = [self.factors.items[:, 1:], *([] if self.implicit is None else [self.implicit.items])]
        x = np.hstack(
            [view / np.maximum(np.linalg.norm(view, axis=1, keepdims=True), 1e-30) for view in views]
        )
        return np.linalg.norm(x - x[item], axis=1) / np.sqrt(len(views))


def top(merit: Array, k: int) -> Array:
    """The indices of the k largest in each row, in no order."""
    k = min(k, merit.shape[-1])
    return np.argpartition(merit, -k, axis=-1)[..., -k:]


@dataclass(frozen=True)
class HeldOutLists:
    """Users who liked a held-out item, the held-out items that they liked and did not, and earlier ones."""

    users: Array
    liked: Lists
    disliked: Lists
    seen: Lists
    items: int

    @classmethod
    def of(cls, held_out: Ratings, earlier: Sequence[Ratings], liked: float) -> "HeldOutLists":
        good = held_out[held_out.value >= liked]
        users = np.flatnonzero(np.bincount(good.user, minlength=1))
        size = int(np.clip(MOST_CELLS / held_out.items, FEWEST_USERS, MOST_USERS))
        users = np.sort(users[np.argsort(hashed(users, 0))[:size]])
        position = np.full(held_out.users, -1)
        position[users] = np.arange(len(users))

        def lists(parts: Sequence[Ratings]) -> Lists:
            theirs = joined([part[(position >= 0)[part.user]] for part in parts])
            return grouped_by(position[theirs.user], len(users), theirs.item)[0]

        return cls(
            users, lists([good]), lists([held_out[held_out.value < liked]]), lists(earlier), held_out.items
        )

    def _marks(self, lists: Lists, start: int, stop: int) -> Array:
        ends = lists.ends[start : stop + 1]
        marks = np.zeros((len(ends) - 1, self.items), bool)
        marks[np.repeat(np.arange(len(marks)), np.diff(ends)), lists.members[ends[0] : ends[-1]]] = True
        return marks

    def _hits(self, merit_of: Callable[[Array], Array], k: int) -> Array:
        """[3, users]: the liked and the disliked items in each user's top k, and all the liked ones."""
        counts, step = [], max(BLOCK_CELLS // self.items, 1)
        for start in range(0, len(self.users), step):
            seen, liked, disliked = (
                self._marks(lists, start, start + step) for lists in (self.seen, self.liked, self.disliked)
            )
            shown = top(np.where(seen, -np.inf, merit_of(self.users[start : start + step])), k)
            hits = [np.take_along_axis(each & ~seen, shown, axis=1).sum(axis=1) for each in (liked, disliked)]
            counts.append([*hits, liked.sum(axis=1)])
        return np.hstack(counts)

    def precision_and_recall(self, merit_of: Callable[[Array], Array], k: int) -> tuple[Score, Score]:
        """Precision and recall at k, as means over users."""
        liked, _, wanted = self._hits(merit_of, k)
        return scores.mean(liked / k), scores.mean(liked / wanted)

    def balance(self, merit_of: Callable[[Array], Array], k: int) -> Score:
        """Precision at k less a charge for disliked items, for which precision alone charges nothing."""
        liked, disliked, _ = self._hits(merit_of, k)
        return scores.mean((liked - DISLIKE * disliked) / k)
