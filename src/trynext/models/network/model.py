"""A fitted network, and how rows become its inputs and outputs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from trynext.arrays import Array
from trynext.data.features import Features
from trynext.features.dense import DenseFeatures
from trynext.models.learner import Model
from trynext.models.network.cost import Examples
from trynext.models.network.layers import Architecture, as_columns
from trynext.models.optimisers.batch import Trace
from trynext.models.target_scale import TargetScale
from trynext.persistence.stored import Stored

BLOCK_ROWS = 2048


def inputs(rows: Features) -> Array:
    """[m, n] float32. 2 asinh(x / 2) is near x for usual values, and keeps stray ones from ruling."""
    x = DenseFeatures(rows.schema).points(rows)
    numbers = x[:, : len(rows.schema.numbers)]
    numbers[:] = 2 * np.arcsinh(numbers / 2)
    return x.astype(np.float32)


def examples(target: TargetScale, rows: Features, inputs: Callable[[Features], Array] = inputs) -> Examples:
    """Targets are standardised numbers, 0 or 1 for two classes, and one-hot for more."""
    y = np.arange(target.classes)[:, None] == rows.y if target.classes > 2 else target.labels(rows.y)[None]
    blocks = [inputs(rows[start : start + BLOCK_ROWS]) for start in range(0, len(rows), BLOCK_ROWS)]
    weight = None if rows.data.weight is None else rows.data.weight.astype(np.float32)
    return Examples(as_columns(np.vstack(blocks)), y.astype(np.float32), weight)


@dataclass(frozen=True)
class StoppingCurve(Stored):
    """The cost on held-out rows at each check of early stopping."""

    passes: Array
    costs: Array


@dataclass(frozen=True)
class NetworkModel(Model):
    network: Architecture
    theta: Array
    target: TargetScale
    progress: Trace | StoppingCurve  # how its cost fell

    def predict(self, rows: Features) -> Array:
        return next(self.predict_each([self], rows))

    @classmethod
    def predict_each(cls, models: Sequence[Self], rows: Features) -> Iterator[Array]:
        outputs = [np.empty((model.network.sizes[-1], len(rows))) for model in models]
        for start in range(0, len(rows), BLOCK_ROWS):
            x = as_columns(inputs(rows[start : start + BLOCK_ROWS]))
            for model, z in zip(models, outputs, strict=True):
                thetas = model.network.thetas(model.theta.astype(np.float32, copy=False))
                z[:, start : start + BLOCK_ROWS] = model.network.forward(thetas, x)[1]
        return (model._predictions(z) for model, z in zip(models, outputs, strict=True))

    def _predictions(self, z: Array) -> Array:
        if self.network.output == "sigmoid":  # these may all be tiny, and their ratios must survive
            return self.target.predictions(1 / (1 + np.exp(-z.clip(-500).T)))
        return self.target.predictions(self.network.hypothesis(z).T)
