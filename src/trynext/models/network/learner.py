"""Neural networks: the course's form (sigmoid units, L-BFGS) and a fast one (ReLU, Adam, early stopping)."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from msgspec import structs

from trynext.contracts.arrays import Array
from trynext.contracts.exhibit import Exhibit, Lines
from trynext.contracts.learner import Model, Params, Remedy
from trynext.contracts.rows import Layout, Rows
from trynext.contracts.settings import Settings
from trynext.contracts.settings.nonlinear import Network
from trynext.contracts.settings.selection import LAMBDAS
from trynext.contracts.source import Source
from trynext.features.space import Space
from trynext.models.linear.scaling import target_scaling
from trynext.models.network import adam
from trynext.models.network.cost import Examples, network_cost
from trynext.models.network.layers import Architecture
from trynext.models.network.model import NetworkModel, examples
from trynext.models.search import CostlyLearner, beyond_edge
from trynext.models.summing import SummingLearner
from trynext.models.target_scale import TargetScale
from trynext.numerics.optimisers import minimise
from trynext.numerics.threads import cores, side_by_side

STOPPING_SHARE, MOST_STOPPING_ROWS = 0.1, 4000
ONE_SCOUT_ROWS = 15_000  # on more, moderate penalties hardly differ
MOST_PARAMETERS = 5_000_000
# A stack of this many parameters in all still has its vectors in the processor's cache.
STACKED_PARAMETERS = 40_000


def _target_scale(rows: Source[Rows]) -> TargetScale:
    if rows.layout.classes:
        return TargetScale(len(rows.layout.classes), len(rows))
    return TargetScale(0, len(rows), *target_scaling(rows))


def _stopping_curve(descent: adam.Descent) -> Exhibit:
    best = int(np.argmin(descent.losses))
    caption = (
        f"The cost on training rows that were set aside was least after {descent.passes[best]:.0f} of "
        f"{descent.passes[-1]:.0f} passes, and those weights were kept."
    )
    chart = Lines(x="passes", y="cost", x_label="passes over the rows", y_label="cost on rows set aside")
    table: dict[str, Array | list] = {"passes": descent.passes, "cost": descent.losses}
    return Exhibit("early_stopping", "Early stopping of the network", caption, table, chart)


class NeuralNetwork(SummingLearner, CostlyLearner):
    def __init__(self, settings: Settings) -> None:
        self.settings, self.lambdas, self.seed = settings.network, settings.select.lambdas, settings.seed
        self.optimizer = settings.optimizer

    def _hidden(self, layout: Layout) -> tuple[int, ...]:
        if self.settings.form == "course":
            return self.settings.hidden or (25,)
        return self.settings.hidden or ((128, 128) if len(layout.classes) > 5 else (64, 64))

    def _architecture(self, layout: Layout) -> Architecture:
        classes, fast = len(layout.classes), self.settings.form == "fast"
        sizes = (len(Space(layout).names), *self._hidden(layout), classes if classes > 2 else 1)
        if not classes:
            return Architecture(sizes, "relu" if fast else "sigmoid", "linear")
        return Architecture(
            sizes, "relu" if fast else "sigmoid", "softmax" if fast and classes > 2 else "sigmoid"
        )

    def objection(self, train: Rows) -> str | None:
        if (count := self._architecture(train.layout).parameters) <= MOST_PARAMETERS:
            return None
        return (
            f"This network would have {count:,} weights, and the limit is {MOST_PARAMETERS:,}. "
            "Give network.hidden fewer units."
        )

    def grid(self, train: Rows) -> list[Params]:
        return [{"lambda": penalty} for penalty in dict.fromkeys(self.lambdas)]

    def scouts(self, grid: Sequence[Params], train: Rows) -> list[Params]:
        """Early stopping makes the weakest penalties alike, and the strongest leave nothing to learn with."""
        moderate = [params for params in grid if 0.3 <= params["lambda"] <= 3] or list(grid)
        if len(train) > ONE_SCOUT_ROWS:
            return [moderate[len(moderate) // 2]]
        return moderate[:: max(len(moderate) - 1, 1)]

    def widen(self, grid: Sequence[Params], best: Params, train: Rows) -> list[Params]:
        return [{"lambda": penalty} for penalty in beyond_edge(grid, best, "lambda", 3)]

    def remedies(self, best: Params, train: Rows) -> list[Remedy]:
        hidden, near = self._hidden(train.layout), {"select.lambdas": [best["lambda"]], "select.widen": False}
        larger, smaller = [2 * units for units in hidden], [max(units // 4, 1) for units in hidden]
        found = [
            Remedy("Use a larger network", {"network.hidden": larger, **near}),
            Remedy("Use a smaller network", {"network.hidden": smaller, **near}),
        ]
        for name, beyond in (
            ("more", [each for each in LAMBDAS[1::2] if each > max(*self.lambdas, best["lambda"])]),
            ("less", [each for each in LAMBDAS[1::2] if each < min(*self.lambdas, best["lambda"])]),
        ):
            found += [Remedy(f"Regularise {name}", {"select.lambdas": beyond})] if beyond else []
        if self.settings.passes < Network().passes:
            found.append(Remedy("Train for more passes", {"network.passes": Network().passes, **near}))
        return found

    def work(self, train: Rows, grid: Sequence[Params]) -> float:
        network, m = self._architecture(train.layout), len(train)
        example = 4e-11 * network.parameters + 1.5e-9 * sum(network.sizes[1:])
        if self.settings.form == "course":
            return len(grid) * self.settings.passes * (2 * m * example + 1e-7 * network.parameters + 2e-4)
        batch = adam.batch_size(m)
        steps = min(self.settings.passes * max(m // batch, 1), 150 + 20 * m // batch)
        return steps * (6e-5 + len(grid) * (batch * example + 1.5e-9 * network.parameters))

    def fit(self, train: Rows, grid: Sequence[Params], sizes: Sequence[int]) -> list[list[Model]]:
        if self.settings.form == "course":
            return super().fit(train, grid, sizes)
        return [self._descend(train[:size], [params["lambda"] for params in grid]) for size in sizes]

    def _descend(self, rows: Rows, penalties: list[float]) -> list[Model]:
        network, target = self._architecture(rows.layout), TargetScale.of(rows)
        parts = (
            rows.set_aside(min(STOPPING_SHARE, MOST_STOPPING_ROWS / len(rows)))
            if len(rows) > 1
            else (rows, rows)
        )
        seen, held_out = (examples(target, part) for part in parts)

        def stack(some: Array) -> list[adam.Descent]:
            random = np.random.default_rng(self.seed)
            start = _start(network, seen, random)
            schedule = {"passes": self.settings.passes, "rate": self.settings.rate, "random": random}
            return adam.descend(network, start, seen, held_out, some.tolist(), **schedule)  # type: ignore[arg-type]

        count = max(
            len(penalties) * network.parameters // STACKED_PARAMETERS, min(cores(), len(penalties) // 3), 1
        )
        stacks = side_by_side(stack, np.array_split(np.array(penalties), min(count, len(penalties))))
        return [NetworkModel(network, d.theta, target, _stopping_curve(d)) for some in stacks for d in some]

    def fit_source(
        self, train: Source[Rows], grid: Sequence[Params], sizes: Sequence[int], start: Model | None = None
    ) -> list[list[Model]]:
        """By L-BFGS on sums over all rows, whichever the form of the units."""
        if isinstance(start, NetworkModel):
            return [
                [self.refine(start, train.between(0, m), p, self.settings.passes) for p in grid]
                for m in sizes
            ]
        network = self._architecture(train.layout)
        theta = network.random_start(np.random.default_rng(self.seed))
        parts = (train.between(0, size) for size in sizes)
        return [
            self._minimise(network, theta, _target_scale(rows), rows, grid, self.settings.passes)
            for rows in parts
        ]

    def refine(self, model: NetworkModel, train: Source[Rows], params: Params, passes: int) -> Model:
        """`model`, carried on over more rows than it was fitted on."""
        target = replace(model.target, rows=len(train))
        return self._minimise(model.network, model.theta.astype(float), target, train, [params], passes)[0]

    def _minimise(
        self,
        network: Architecture,
        start: Array,
        target: TargetScale,
        rows: Source[Rows],
        grid: Sequence[Params],
        passes: int,
    ) -> list[Model]:
        prepared, models = rows.prepare(partial(examples, target)), list[Model]()
        for params in grid:
            cost = partial(network_cost, network=network, examples=prepared, penalty=params["lambda"])
            minimum = minimise(cost, start, structs.replace(self.optimizer, iterations=passes))
            models.append(
                NetworkModel(network, minimum.theta, target, minimum.trace.exhibit("network.passes"))
            )
        return models


def _start(network: Architecture, seen: Examples, random: np.random.Generator) -> Array:
    """Random weights, with the output layer close to the best constant."""
    theta = network.random_start(random)
    last = network.thetas(theta)[-1]
    last *= 0.3
    if network.output != "linear":
        shares = (seen.y.sum(axis=1) + 0.5) / (len(seen) + 1)
        last[:, 0] = np.log(shares / (1 - shares) if network.output == "sigmoid" else shares)
    return theta
