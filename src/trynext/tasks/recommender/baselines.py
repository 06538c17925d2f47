"""What a recommender has to beat: means for its ratings, and the most popular items for its lists."""

import numpy as np

from trynext.arrays import Array
from trynext.evaluation.scores import Score
from trynext.models.recommender.factors import Factors
from trynext.models.recommender.ranking import HeldOutLists
from trynext.models.recommender.ratings import Ratings, means_by


def mean_predictions(factors: Factors, train: Ratings, part: Ratings) -> dict[str, Array]:
    history = factors.history
    return {
        "item mean": history.item_means[part.item],
        "user mean": means_by(train.user, train.users, train.value, history.mean)[part.user],
        "global mean": np.full(len(part), history.mean),
    }


def most_popular(factors: Factors, lists: HeldOutLists, k: int) -> tuple[Score, Score]:
    """Precision and recall at k of one list for everyone: the items with the most ratings."""
    return lists.precision_and_recall(lambda users: factors.history.item_counts.astype(np.float32), k)


def warm_and_cold(factors: Factors, part: Ratings) -> dict[str, Array]:
    """Which ratings are by a user and of an item that both have training ratings, and which are not."""
    user, item = factors.history.user_counts[part.user] > 0, factors.history.item_counts[part.item] > 0
    return {"warm": user & item, "cold_user": ~user, "cold_item": user & ~item}
