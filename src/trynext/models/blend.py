"""A weighted average of several models, whose errors partly cancel."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from trynext.arrays import Array
from trynext.data.features import Features
from trynext.data.table import ColumnFormat
from trynext.models.learner import Candidate, Learner, Model, Params

BLEND = "blend"


def mix(predictions: Sequence[Array], weights: Sequence[float]) -> Array:
    return np.tensordot(np.array(weights), np.array(predictions), 1)


@dataclass(frozen=True)
class BlendModel(Model):
    members: tuple[Model, ...]  # heaviest first
    weights: tuple[float, ...]

    def predict(self, rows: Features) -> Array:
        return mix([member.predict(rows) for member in self.members], self.weights)

    def source_formats(self) -> tuple[ColumnFormat, ...]:
        formats = {format.name: format for member in self.members for format in member.source_formats()}
        return tuple(formats.values())


def averaged(weighted: Sequence[tuple[Model, float]]) -> Model:
    """The weighted mean of models, which of a single one is that model."""
    models, weights = zip(*sorted(weighted, key=lambda pair: -pair[1]), strict=True)
    return (
        models[0] if len(models) == 1 else BlendModel(models, tuple(each / sum(weights) for each in weights))
    )


def members_of(candidate: Candidate) -> list[dict[str, Any]]:
    """A blend's members, heaviest first. Any other candidate is its own."""
    if candidate.model == BLEND:
        return list(candidate.params["members"])
    return [{"model": candidate.model, "params": candidate.params, "weight": 1.0}]


class Blend(Learner):
    """Refits a chosen blend. Its params are `{"members": [{"model", "params", "weight"}, ...]}`."""

    def __init__(self, params: Params, rebuild: Callable[[str, Params], Learner]) -> None:
        self.params, self.rebuild = params, rebuild

    def grid(self, train: Features) -> list[Params]:
        return [self.params]

    def estimated_cost(self, train: Features, grid: Sequence[Params]) -> float:
        members = [member for params in grid for member in params["members"]]
        return sum(
            self.rebuild(m["model"], m["params"]).estimated_cost(train, [m["params"]]) for m in members
        )

    def fit(self, train: Features, grid: Sequence[Params], sizes: Sequence[int]) -> list[list[Model]]:
        blends: list[list[Model]] = [[] for _ in sizes]
        for params in grid:
            members = params["members"]
            fits = [self.rebuild(m["model"], m["params"]).fit(train, [m["params"]], sizes) for m in members]
            weights = tuple(member["weight"] for member in members)
            for i, of_size in enumerate(blends):
                of_size.append(BlendModel(tuple(fit[i][0] for fit in fits), weights))
        return blends
