"""A fitted sum of trees."""

import sys
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from trynext.arrays import Array, Sparse
from trynext.data.features import Features, Schema
from trynext.features.text import commonest_words
from trynext.models.learner import Model
from trynext.models.target_scale import TargetScale
from trynext.models.trees.forest import Forest
from trynext.models.trees.library import QUIET, load_lightgbm
from trynext.numerics.threads import thread_map

BLOCK_ROWS = 4096
# NumPy takes about as long for this many rows x trees as LightGBM takes to import.
MOST_NUMPY_WALKS = 4_000_000
# Every split weighs every word, and a rare one can seldom fill a leaf.
MOST_WORDS = 1500


def tree_words(schema: Schema) -> Array:
    """The columns of `Features.words` that trees see: the commonest."""
    return commonest_words(schema.vocabularies, MOST_WORDS)


def tree_features(rows: Features) -> Array | Sparse:
    """Category codes, numbers with their blanks, then words. Trees need no scaling.

    A last column of zeros gives LightGBM a feature even where the rows have none.
    """
    x = np.hstack([rows.codes, rows.numbers, np.zeros((len(rows), 1))])
    if rows.words is None:
        return x
    from scipy.sparse import csr_matrix, hstack

    words = csr_matrix(rows.words[:, tree_words(rows.schema)].sign())  # the sparse type that LightGBM takes
    return hstack([csr_matrix(x), words], format="csr")


def feature_sources(schema: Schema) -> list[str | None]:
    """The user's column that each column of `tree_features` comes from."""
    texts = [vocabulary.column for vocabulary in schema.vocabularies for _ in vocabulary.words]
    dense = [each.column for each in schema.categories] + [each.column for each in schema.numbers]
    return [*dense, None, *(texts[j] for j in tree_words(schema))]


@dataclass(frozen=True)
class TreesModel(Model):
    text: bytes  # LightGBM's own model format
    target: TargetScale

    @cached_property
    def _forest(self) -> Forest | None:
        return Forest.parse(self.text.decode())

    def booster(self) -> Any:
        return load_lightgbm().Booster(model_str=self.text.decode())

    def predict(self, rows: Features) -> Array:
        forest = None if "lightgbm" in sys.modules else self._forest
        if forest and len(rows) * len(forest.roots) > MOST_NUMPY_WALKS:
            forest = None
        booster: Any = None if forest else self.booster()

        def block(start: int) -> Array:
            x = tree_features(rows[start : start + BLOCK_ROWS])
            if forest:
                return forest.predict(x if isinstance(x, np.ndarray) else x.toarray())
            return booster.predict(x, **QUIET).reshape(x.shape[0], -1)

        blocks = thread_map(block, range(0, len(rows), BLOCK_ROWS))
        return self.target.predictions(np.vstack([np.empty((0, self.target.outputs)), *blocks]))
