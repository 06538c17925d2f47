"""A fitted sum of trees."""

from dataclasses import dataclass

import numpy as np

from trynext.contracts.arrays import Array, Sparse
from trynext.contracts.exhibit import Bars, Exhibit
from trynext.contracts.learner import Model
from trynext.contracts.rows import Layout, Rows
from trynext.models.target_scale import TargetScale
from trynext.models.trees.library import Booster
from trynext.numerics.threads import side_by_side

BLOCK_ROWS = 4096
SHOWN_COLUMNS = 15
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
    from scipy.sparse import csr_array, hstack

    return hstack([csr_array(x), rows.words[:, tree_words(rows.layout)].sign()], format="csr")


@dataclass(frozen=True)
class TreesModel(Model):
    text: bytes  # LightGBM's own model format
    target: TargetScale

    def predict(self, rows: Rows) -> Array:
        def block(start: int) -> Array:
            return booster.predict(tree_features(rows[start : start + BLOCK_ROWS]))

        booster = Booster.from_text(self.text)
        blocks = side_by_side(block, range(0, len(rows), BLOCK_ROWS))
        return self.target.predictions(np.vstack([np.empty((0, booster.outputs)), *blocks]))

    def exhibits(self, rows: Rows) -> tuple[Exhibit, ...]:
        layout = rows.layout
        sources: list[str | None] = [category.column for category in layout.categories]
        sources += [*(number.column for number in layout.numbers), None]
        texts = [vocabulary.column for vocabulary in layout.vocabularies for _ in vocabulary.words]
        sources += [texts[j] for j in tree_words(layout)]
        gains: dict[str | None, float] = {}
        for column, gain in zip(sources, Booster.from_text(self.text).gains(len(sources)), strict=True):
            gains[column] = gains.get(column, 0.0) + float(gain)
        used = sorted((column for column in gains if gains[column] > 0), key=lambda column: -gains[column])
        if not used:
            return ()
        shares = [gains[column] / sum(gains.values()) for column in used[:SHOWN_COLUMNS]]
        caption = f"Splits on {used[0]!r} account for {shares[0]:.0%} of what the trees learned."
        table: dict[str, Array | list] = {"column": used[:SHOWN_COLUMNS], "share": shares}
        chart = Bars(label="column", value="share", x_label="Share of the fall in training cost")
        return (Exhibit("tree_columns", "The columns that the trees rely on", caption, table, chart),)
