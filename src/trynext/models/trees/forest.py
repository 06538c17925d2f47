"""Predicting from LightGBM's model text in NumPy, which for a few rows is quicker than importing LightGBM."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from trynext.arrays import Array
from trynext.numerics.probabilities import sigmoid, softmax

# The fields of a split's `decision_type`.
CATEGORICAL, DEFAULT_LEFT, MISSING = 1, 2, 12
NAN_IS_MISSING = 8
# From the sum of the leaves to the prediction, by the model's `objective` line.
_LINKS: dict[str, Callable[[Array], Array]] = {
    **dict.fromkeys(("regression", "regression_l1", "huber", "fair", "quantile", "mape"), np.asarray),
    **dict.fromkeys(("poisson", "gamma", "tweedie"), np.exp),
    "binary sigmoid:1": sigmoid,
    "multiclass": softmax,
}


def _fields(block: str) -> dict[str, str]:
    return dict(line.partition("=")[::2] for line in block.splitlines())


def _numbers(trees: list[dict[str, str]], key: str, dtype: type) -> Array:
    return np.array(" ".join(tree.get(key, "") for tree in trees).split(), dtype)


@dataclass(frozen=True)
class Forest:
    """The splits of all trees, end to end. As in LightGBM, a node is a split's index, or ~ a leaf's."""

    outputs: int
    link: Callable[[Array], Array]
    roots: Array  # [trees]; tree t adds to output t % outputs
    children: Array  # [splits, 2]
    feature: Array
    threshold: Array  # of a categorical split, the index of its set
    decision: Array
    set_bounds: Array  # [sets + 1] into `set_words`
    set_words: Array  # 32 bits each: the codes that go left
    leaves: Array

    @classmethod
    def parse(cls, text: str) -> Self | None:
        """None for linear trees, averaged trees, zeros taken as blanks, and unusual objectives."""
        header, *trees = map(_fields, text.partition("end of trees")[0].split("\nTree="))
        link = _LINKS.get(header.get("objective", "").partition(" num_class")[0])
        decision = _numbers(trees, "decision_type", int)
        is_plain = "average_output" not in header and all(tree.get("is_linear") != "1" for tree in trees)
        if not (trees and link and is_plain and np.isin(decision & MISSING, (0, NAN_IS_MISSING)).all()):
            return None
        leaves, sets = _numbers(trees, "num_leaves", int), _numbers(trees, "num_cat", int)
        first_leaf, first_split, first_set = (np.cumsum(n) - n for n in (leaves, leaves - 1, sets))
        tree = np.repeat(np.arange(len(trees)), leaves - 1)
        children = np.column_stack([_numbers(trees, side, int) for side in ("left_child", "right_child")])
        children += np.where(children < 0, -first_leaf[tree, None], first_split[tree, None])
        set_sizes = [np.diff(_numbers([each], "cat_boundaries", int)) for each in trees]
        return cls(
            int(header["num_tree_per_iteration"]),
            link,
            np.where(leaves > 1, first_split, ~first_leaf),
            children,
            _numbers(trees, "split_feature", int),
            _numbers(trees, "threshold", float) + (decision & CATEGORICAL) * first_set[tree],
            decision,
            np.cumsum(np.concatenate([[0], *set_sizes])),
            _numbers(trees, "cat_threshold", np.int64),
            _numbers(trees, "leaf_value", float),
        )

    def predict(self, x: Array) -> Array:
        """[m, outputs]. Every row goes down every tree together, a level at a time."""
        node, row = np.tile(self.roots, len(x)), np.repeat(np.arange(len(x)), len(self.roots))
        moving = np.flatnonzero(node >= 0)
        while len(moving):
            split = node[moving]
            left = self._goes_left(split, x[row[moving], self.feature[split]])
            node[moving] = reached = self.children[split, 1 - left]
            moving = moving[reached >= 0]
        # Summed in LightGBM's order, so that both give the same digits.
        return self.link(self.leaves[~node].reshape(len(x), -1, self.outputs).cumsum(axis=1)[:, -1])

    def _goes_left(self, split: Array, value: Array) -> Array:
        decision, threshold, blank = self.decision[split], self.threshold[split], np.isnan(value)
        left = np.where(blank, 0.0, value) <= threshold
        left = np.where(blank & (decision & MISSING == NAN_IS_MISSING), decision & DEFAULT_LEFT > 0, left)
        among = np.flatnonzero(decision & CATEGORICAL)
        codes, sets = value[among].astype(int), threshold[among].astype(int)
        word = self.set_bounds[sets] + codes // 32
        inside = word < self.set_bounds[sets + 1]
        left[among] = inside & (self.set_words[word * inside] >> codes % 32 & 1 > 0)
        return left
