"""A weighted average of several models, whose errors partly cancel."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.exhibit import Exhibit
from trynext.contracts.learner import Learner, Model, Params
from trynext.contracts.rows import Rows
from trynext.contracts.table import ColumnFormat


def mix(predictions: Sequence[Array], weights: Sequence[float]) -> Array:
    return np.tensordot(np.array(weights), np.array(predictions), 1)


@dataclass(frozen=True)
class BlendModel(Model):
    members: tuple[Model, ...]  # heaviest first
    weights: tuple[float, ...]

    def predict(self, rows: Rows) -> Array:
        return mix([member.predict(rows) for member in self.members], self.weights)

    def source_formats(self) -> tuple[ColumnFormat, ...]:
        formats = {format.name: format for member in self.members for format in member.source_formats()}
        return tuple(formats.values())

    def exhibits(self, rows: Rows) -> tuple[Exhibit, ...]:
        """Its members' exhibits. Of two with one name, the heavier member's stands."""
        shown: dict[str, Exhibit] = {}
        for member, weight in zip(self.members, self.weights, strict=True):
            for exhibit in member.exhibits(rows):
                caption = f"{exhibit.caption} This describes one member, with {weight:.0%} of the blend."
                shown.setdefault(exhibit.name, replace(exhibit, caption=caption))
        return tuple(shown.values())


class Blend(Learner):
    """Refits a chosen blend. Its params are `{"members": [{"model", "params", "weight"}, ...]}`."""

    def __init__(self, params: Params, rebuild: Callable[[str, Params], Learner]) -> None:
        self.params, self.rebuild = params, rebuild

    def grid(self, train: Rows) -> list[Params]:
        return [self.params]

    def work(self, train: Rows, grid: Sequence[Params]) -> float:
        members = [member for params in grid for member in params["members"]]
        return sum(self.rebuild(m["model"], m["params"]).work(train, [m["params"]]) for m in members)

    def fit(self, train: Rows, grid: Sequence[Params], sizes: Sequence[int]) -> list[list[Model]]:
        blends: list[list[Model]] = [[] for _ in sizes]
        for params in grid:
            members = params["members"]
            fits = [self.rebuild(m["model"], m["params"]).fit(train, [m["params"]], sizes) for m in members]
            weights = tuple(member["weight"] for member in members)
            for i, of_size in enumerate(blends):
                of_size.append(BlendModel(tuple(fit[i][0] for fit in fits), weights))
        return blends
