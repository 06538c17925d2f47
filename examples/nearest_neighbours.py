"""A model of your own: the mean target of the k nearest training rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from scipy.spatial import KDTree

import trynext
from trynext.arrays import Array
from trynext.data.features import Features
from trynext.features.dense import DenseFeatures


@dataclass(frozen=True)
class Neighbours(trynext.Model):
    space: DenseFeatures
    points: Array
    y: Array
    k: int

    def predict(self, rows: Features) -> Array:
        _, nearest = KDTree(self.points).query(self.space.points(rows), range(1, self.k + 1))
        return self.y[nearest].mean(axis=1)


class NearestNeighbours(trynext.Learner[Features]):
    tasks = ("regression",)

    def grid(self, train: Features) -> list[dict[str, Any]]:
        return [{"k": k} for k in (1, 5, 25)]

    def fit(
        self, train: Features, grid: Sequence[dict[str, Any]], sizes: Sequence[int]
    ) -> list[list[trynext.Model]]:
        space = DenseFeatures(train.schema)
        points = space.points(train)
        return [[Neighbours(space, points[:m], train.y[:m], min(p["k"], m)) for p in grid] for m in sizes]
