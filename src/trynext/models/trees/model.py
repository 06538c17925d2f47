"""A fitted sum of trees."""

import sys
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from trynext.contracts.arrays import Array, Sparse
from trynext.contracts.exhibit import Bars, Exhibit
from trynext.contracts.learner import Model
from trynext.contracts.rows import Layout, Rows
from trynext.models.target_scale import TargetScale
from trynext.models.trees.forest import Forest
from trynext.models.trees.library import QUIET, load_lightgbm
from trynext.numerics.threads import side_by_side

BLOCK_ROWS = 4096
SHOWN_COLUMNS = 15
# NumPy takes about as long for this many rows x trees as LightGBM takes to import.
MOST_NUMPY_WALKS = 4_000_000
# Every split weighs every word, and a rare one can seldom fill a leaf.
MOST_WORDS = 1500


def tree_words(layout: Layout) -> Array:
    """The columns of `Rows.words` that trees see: the commonest."""
    rarity = np.concatenate([[], *(vocabulary.weights for vocabulary in layout.vocabularies)])
    return np.sort(np.argsort(rarity, kind="stable")[:MOST_WORDS])


def tree_features(rows: Rows) -> Array | Sparse:
    """Category codes, numbers with their blanks, then words. Trees need no scaling.

    A last column of zeros gives LightGBM a feature even where the rows have none.
    """
    x = np.hstack([rows.codes, rows.numbers, np.zeros((len(rows), 1))])
    if rows.words is None:
        return x
    from scipy.sparse import csr_matrix, hstack

    words = csr_matrix(rows.words[:, tree_words(rows.layout)].sign())  # the sparse type that LightGBM takes
    return hstack([csr_matrix(x), words], format="csr")


def feature_sources(layout: Layout) -> list[str | None]:
    """The user's column that each column of `tree_features` comes from."""
    texts = [vocabulary.column for vocabulary in layout.vocabularies for _ in vocabulary.words]
    dense = [each.column for each in layout.categories] + [each.column for each in layout.numbers]
    return [*dense, None, *(texts[j] for j in tree_words(layout))]


@dataclass(frozen=True)
class TreesModel(Model):
    text: bytes  # LightGBM's own model format
    target: TargetScale

    @cached_property
    def _forest(self) -> Forest | None:
        return Forest.parse(self.text.decode())

    def _booster(self) -> Any:
        return load_lightgbm().Booster(model_str=self.text.decode())

    def predict(self, rows: Rows) -> Array:
        forest = None if "lightgbm" in sys.modules else self._forest
        if forest and len(rows) * len(forest.roots) > MOST_NUMPY_WALKS:
            forest = None
        booster: Any = None if forest else self._booster()

        def block(start: int) -> Array:
            x = tree_features(rows[start : start + BLOCK_ROWS])
            if forest:
                return forest.predict(x if isinstance(x, np.ndarray) else x.toarray())
            return booster.predict(x, **QUIET).reshape(x.shape[0], -1)

        blocks = side_by_side(block, range(0, len(rows), BLOCK_ROWS))
        return self.target.predictions(np.vstack([np.empty((0, self.target.outputs)), *blocks]))

    def exhibits(self, rows: Rows) -> tuple[Exhibit, ...]:
        gains: dict[str | None, float] = {}
        by_feature = self._booster().feature_importance("gain")
        for column, gain in zip(feature_sources(rows.layout), by_feature, strict=True):
            gains[column] = gains.get(column, 0.0) + float(gain)
        used = sorted((column for column in gains if gains[column] > 0), key=lambda column: -gains[column])
        if not used:
            return ()
        shares = [gains[column] / sum(gains.values()) for column in used[:SHOWN_COLUMNS]]
        caption = f"Splits on {used[0]!r} account for {shares[0]:.0%} of what the trees learned."
        table: dict[str, Array | list] = {"column": used[:SHOWN_COLUMNS], "share": shares}
        chart = Bars(label="column", value="share", x_label="Share of the fall in training cost")
        return (Exhibit("tree_columns", "The columns that the trees rely on", caption, table, chart),)
