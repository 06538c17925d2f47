"""Centroids with their preprocessing."""

from dataclasses import dataclass

import numpy as np

from trynext.arrays import Array
from trynext.data.table import Table
from trynext.features.dense import DenseFeatures
from trynext.features.encoder import Encoder
from trynext.models.kmeans.lloyd import assign
from trynext.tasks.predictor import EncodedPredictor, Predictions


@dataclass(frozen=True)
class ClusterPredictor(EncodedPredictor):
    encoder: Encoder
    space: DenseFeatures
    centroids: Array

    def predict(self, table: Table) -> Predictions:
        """Each row's cluster, counted from 0 and largest first, and its distance from the centroid."""
        rows = self.encoder.encode(table)
        cluster, squared = assign(self.space.points(rows), self.centroids)
        return Predictions({"prediction": cluster, "distance": np.sqrt(squared)}, self.encoder.oddities(rows))
