"""Rows as points, for the methods that measure distance: k-means and PCA."""

from dataclasses import dataclass

import numpy as np

from trynext.arrays import Array
from trynext.data.engines.source import Source
from trynext.data.features import Features, Schema
from trynext.features.design import dense, dense_names, sparse_names
from trynext.features.text import commonest_words
from trynext.persistence.stored import Stored

# Free text counts through this many of its commonest words.
MOST_WORDS = 500
# The most numbers that are held as one matrix of points.
MOST_CELLS = 2**24


@dataclass(frozen=True)
class DenseFeatures(Stored):
    """Centred numbers, one-hot categories and word weights. With `scaled`, numbers have unit variance."""

    schema: Schema
    scaled: bool = True

    @property
    def words(self) -> Array:
        """The columns of `Features.words` that are the last axes."""
        return commonest_words(self.schema.vocabularies, MOST_WORDS)

    @property
    def _scales(self) -> Array:
        return np.array([number.scale for number in self.schema.numbers])

    @property
    def names(self) -> list[tuple[str, str]]:
        """The name of each axis, and the user's column that it comes from."""
        words = sparse_names(self.schema)
        chosen = [words[j] for j in self.words]
        return dense_names(self.schema) + [(f"{column} has '{word}'", column) for word, column in chosen]

    @property
    def rows_that_fit(self) -> int:
        """How many rows to take where all must be points at once."""
        return max(MOST_CELLS // len(self.names), 2000)

    def points(self, rows: Features) -> Array:
        x = dense(rows)
        if not self.scaled:
            x[:, : len(self.schema.numbers)] *= self._scales
        return x if rows.words is None else np.hstack([x, rows.words[:, self.words].toarray()])

    def over(self, source: Source[Features], keep: bool = False) -> Source[Array]:
        """The points of `source`. `keep` pays where there will be many passes."""
        return source.prepare(self.points, keep)

    def in_user_units(self, points: Array) -> Array:
        """Points with their numbers back on the scale of the user's file."""
        x = points.copy()
        numbers = x[:, : len(self.schema.numbers)]
        if self.scaled:
            numbers *= self._scales
        numbers += [number.mean for number in self.schema.numbers]
        return x
