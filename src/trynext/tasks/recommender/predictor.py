"""A recommender in the user's own ids: predicted ratings, a user's top items, and items like an item."""

from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property

import numpy as np

from trynext.arrays import Array
from trynext.data.table import Column, ColumnFormat, Table
from trynext.errors import InputError
from trynext.formatting import listed
from trynext.models.recommender.ranking import Ranker
from trynext.models.recommender.ratings import Lists
from trynext.tasks.predictor import Predictions, Predictor
from trynext.tasks.recommender.columns import Index
from trynext.tasks.recommender.outcomes import Names

Listing = dict[str, list]


def _indices(column: Column, index: Index) -> Array:
    labels = column.as_labels()
    return np.array([*(index[level] for level in labels.levels), -1])[labels.values]


@dataclass(frozen=True)
class RatingsPredictor(Predictor):
    names: Names
    ranker: Ranker
    seen: Lists  # every item that each user has rated, in any part

    @cached_property
    def _users(self) -> Index:
        return Index(self.names.users)

    @cached_property
    def _items(self) -> Index:
        return Index(self.names.items)

    @property
    def formats(self) -> tuple[ColumnFormat, ...]:
        return self.names.formats

    def predict(self, table: Table) -> Predictions:
        user = _indices(table[self.formats[0].name], self._users)
        item = _indices(table[self.formats[1].name], self._items)
        warm_user, warm_item = self.ranker.factors.warm(user, item)
        oddities = {
            "name a user who is new to the model, and get the item's mean": int(
                np.sum(~warm_user & warm_item)
            ),
            "name an item that is new to the model, and get the global mean": int(np.sum(~warm_item)),
        }
        predicted = self.ranker.factors.rate(user, item)
        return Predictions(
            {"prediction": predicted}, {text: count for text, count in oddities.items() if count}
        )

    def knows(self, user: str | int) -> bool:
        """Whether the model has learned this user's taste."""
        index = self._users[str(user)]
        return index >= 0 and bool(self.ranker.factors.history.user_counts[index])

    def recommend(self, user: str | int, count: int = 10) -> Listing:
        """The best items that the user has not rated. A new user gets those that are best for anyone."""
        index = self._users[str(user)]
        items = np.argsort(-self.ranker(np.array([index]))[0], kind="stable")
        items = (items if index < 0 else items[~np.isin(items, self.seen[index])])[:count]
        return self._listing(items, "prediction", self.ranker.factors.rate(np.full(len(items), index), items))

    def similar(self, item: str | int, count: int = 10) -> Listing:
        """The items whose features are nearest to this one's. Give an id or a title."""
        index, factors = self._find(str(item)), self.ranker.factors
        if not factors.described[index]:
            raise InputError(
                f"Item {str(item)!r} has no training ratings, so nothing is known to be like it. To compare"
                " items by their own features, train with model=content_based and data.items."
            )
        distance = self.ranker.distances_from(index)
        items = np.lexsort((-factors.history.item_counts, distance, self.ranker.thin))
        items = items[(items != index) & factors.described[items]][:count]
        return self._listing(items, "distance", distance[items])

    def _find(self, item: str) -> int:
        if self._items[item] >= 0:
            return self._items[item]
        wanted, titles = item.casefold(), [title.casefold() for title in self.names.titles]
        found = [j for j, title in enumerate(titles) if title == wanted]
        found = found or [j for j, title in enumerate(titles) if wanted in title]
        if len(found) == 1:
            return found[0]
        if found:
            options = listed([f"{self.names.items[j]}: {self.names.titles[j]}" for j in found])
            raise InputError(f"{item!r} matches several titles: {options}. Give one id.")
        close = get_close_matches(item, self.names.titles or self.names.items) or self.names.items[:3]
        raise InputError(f"There is no item {item!r}. Give an id or a title, such as {listed(close)}.")

    def _listing(self, items: Array, name: str, values: Array) -> Listing:
        listing: Listing = {"item": [self.names.items[j] for j in items]}
        if self.names.titles:
            listing["title"] = [self.names.titles[j] for j in items]
        return listing | {
            name: values.tolist(),
            "ratings": self.ranker.factors.history.item_counts[items].tolist(),
        }
