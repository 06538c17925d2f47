"""Centroids with their preprocessing."""

from dataclasses import dataclass

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.outcomes import Predictions
from trynext.contracts.table import Table
from trynext.features.encoder import Encoder
from trynext.features.space import Space
from trynext.models.kmeans.lloyd import assign
from trynext.tasks.encoded_predictor import EncodedPredictor


@dataclass(frozen=True)
class ClusterPredictor(EncodedPredictor):
    encoder: Encoder
    space: Space
    centroids: Array

    def predict(self, table: Table) -> Predictions:
        """Each row's cluster, counted from 0 and largest first, and its distance from the centroid."""
        rows = self.encoder.encode(table)
        cluster, squared = assign(self.space.points(rows), self.centroids)
        return Predictions({"prediction": cluster, "distance": np.sqrt(squared)}, self.encoder.oddities(rows))
