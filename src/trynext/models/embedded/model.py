"""A fitted embedded network."""

from dataclasses import dataclass

import numpy as np

from trynext.arrays import Array
from trynext.data.features import Features
from trynext.models.embedded.inputs import Inputs
from trynext.models.embedded.layers import Architecture
from trynext.models.learner import Model
from trynext.models.network.model import BLOCK_ROWS
from trynext.models.target_scale import TargetScale


@dataclass(frozen=True)
class EmbeddedModel(Model):
    inputs: Inputs
    network: Architecture
    theta: Array
    target: TargetScale

    def predict(self, rows: Features) -> Array:
        parts = self.network.parts(self.theta)
        blocks = (
            self.inputs(rows[start : start + BLOCK_ROWS]) for start in range(0, len(rows) or 1, BLOCK_ROWS)
        )
        return self.target.predictions(np.vstack([self.network.outputs(parts, x.T) for x in blocks]))
