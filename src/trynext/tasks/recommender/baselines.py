"""What a recommender has to beat: means for its ratings, and the most popular items for its lists."""

import math

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.exhibit import Exhibit
from trynext.contracts.numerals import number
from trynext.contracts.wording import counted
from trynext.models.recommender.factors import Factors
from trynext.models.recommender.ranking import Audience
from trynext.models.recommender.ratings import Ratings, means_by
from trynext.numerics import scores
from trynext.numerics.scores import Score


def mean_predictions(factors: Factors, train: Ratings, part: Ratings) -> dict[str, Array]:
    history = factors.history
    return {
        "item mean": history.item_means[part.item],
        "user mean": means_by(train.user, train.users, train.value, history.mean)[part.user],
        "global mean": np.full(len(part), history.mean),
    }


def most_popular(factors: Factors, audience: Audience, k: int) -> tuple[Score, Score]:
    """Precision and recall at k of one list for everyone: the items with the most ratings."""
    return audience.judge(lambda users: factors.history.item_counts.astype(np.float32), k)


def warm_and_cold(factors: Factors, part: Ratings) -> dict[str, Array]:
    """Which ratings are by a user and of an item that both have training ratings, and which are not."""
    user, item = factors.history.user_counts[part.user] > 0, factors.history.item_counts[part.item] > 0
    return {"warm": user & item, "cold_user": ~user, "cold_item": user & ~item}


def beside_means(factors: Factors, train: Ratings, test: Ratings) -> Exhibit:
    predictions = {"model": factors.predict(test.user, test.item), **mean_predictions(factors, train, test)}
    groups = {"all": np.ones(len(test), bool), **warm_and_cold(factors, test)}
    table: dict = {
        "test ratings": [name.replace("_", " ") for name in groups],
        "count": [int(group.sum()) for group in groups.values()],
    }
    for name, predicted in predictions.items():
        table[name] = [
            scores.rmse(test.value[group], predicted[group]).value if group.any() else math.nan
            for group in groups.values()
        ]
    rival = min(list(predictions)[1:], key=lambda name: table[name][0])
    caption = f"Test RMSE is {number(table['model'][0])}, against {number(table[rival][0])} for the {rival}."
    if groups["cold_user"].any():
        caption += (
            f" Users without training ratings gave {counted(int(groups['cold_user'].sum()), 'rating')}."
        )
    else:
        caption += (
            f" No test user is cold; one who is gets the item mean, at {number(table['item mean'][0])}."
        )
    return Exhibit("baselines", "RMSE beside the means, warm and cold", caption, table)
