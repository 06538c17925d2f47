"""Boosted trees whose splits are drawn at random. They are smoother, and so add to a blend."""

from collections.abc import Sequence
from typing import Any

from trynext.data.features import Features
from trynext.models.learner import Params, times
from trynext.models.trees.learner import BoostedTrees

# They take about half a percent off a blend's error, which repays only this much effort.
LEAST_EFFORT = 4


class BoostedExtraTrees(BoostedTrees):
    def grid(self, train: Features) -> list[Params]:
        """A random split achieves less, so by default the trees are the larger ones, at a higher rate."""
        grid = super().grid(train)
        factor = 1 if self.trees.rate else 1.5
        return [
            params | {"rate": times(params["rate"], factor)[0]}
            for params in (grid if self.trees.leaves else grid[-1:])
        ]

    def initial_candidates(self, grid: Sequence[Params], train: Features) -> list[Params]:
        return list(grid) if self.effort >= LEAST_EFFORT else []

    def _sampling(self, train: Features) -> dict[str, Any]:
        """Random splits restrain the trees enough, so leaves may be smaller and more columns offered."""
        return {
            "extra_trees": True,
            "feature_fraction": 0.9,
            "min_data_in_leaf": min(max(len(train) // 30, 1), 3),
        }
