"""A fitted network, and how rows become its inputs and outputs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.exhibit import Exhibit
from trynext.contracts.learner import Model
from trynext.contracts.rows import Rows
from trynext.features.space import Space
from trynext.models.network.cost import Examples
from trynext.models.network.layers import Architecture, as_columns
from trynext.models.network.pictures import hidden_units
from trynext.models.target_scale import TargetScale

BLOCK_ROWS = 2048


def inputs(rows: Rows) -> Array:
    """[m, n] float32. 2 asinh(x / 2) is near x for usual values, and keeps stray ones from ruling."""
    x = Space(rows.layout).points(rows)
    numbers = x[:, : len(rows.layout.numbers)]
    numbers[:] = 2 * np.arcsinh(numbers / 2)
    return x.astype(np.float32)


def examples(target: TargetScale, rows: Rows) -> Examples:
    """Targets are standardised numbers, 0 or 1 for two classes, and one-hot for more."""
    y = np.arange(target.classes)[:, None] == rows.y if target.classes > 2 else target.labels(rows.y)[None]
    blocks = [inputs(rows[start : start + BLOCK_ROWS]) for start in range(0, len(rows), BLOCK_ROWS)]
    return Examples(as_columns(np.vstack(blocks)), y.astype(np.float32))


@dataclass(frozen=True)
class NetworkModel(Model):
    network: Architecture
    theta: Array
    target: TargetScale
    progress: Exhibit  # how its cost fell

    def predict(self, rows: Rows) -> Array:
        return next(self.predict_each([self], rows))

    @classmethod
    def predict_each(cls, models: Sequence[Self], rows: Rows) -> Iterator[Array]:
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

    def exhibits(self, rows: Rows) -> tuple[Exhibit, ...]:
        return self.progress, *hidden_units(rows, self.network.thetas(self.theta)[0][:, 1:])
