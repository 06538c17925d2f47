"""Principal components with their preprocessing."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from trynext.arrays import Array
from trynext.data.table import Table
from trynext.features.dense import DenseFeatures
from trynext.features.encoder import Encoder
from trynext.models.pca import Components
from trynext.tasks.predictor import EncodedPredictor, Predictions


@dataclass(frozen=True)
class PcaPredictor(EncodedPredictor):
    encoder: Encoder
    space: DenseFeatures
    components: Components

    def predict(self, table: Table) -> Predictions:
        rows = self.encoder.encode(table)
        z = self.components.project(self.space.points(rows))
        return Predictions({f"z{j}": column for j, column in enumerate(z.T, 1)}, self.encoder.oddities(rows))

    def reconstruct(self, z: ArrayLike) -> dict[str, Array]:
        """Each feature as far as the [m, k] components `z` tell it: numbers in the user's own units."""
        x = self.space.in_user_units(self.components.reconstruct(np.asarray(z, np.float64)))
        return {name: column for (name, _), column in zip(self.space.names, x.T, strict=True)}
