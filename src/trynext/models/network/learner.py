"""Neural networks: the course's form (sigmoid units, L-BFGS) and a fast one (ReLU, Adam, early stopping)."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from msgspec import structs

from trynext.arrays import Array
from trynext.data.engines.memory import in_memory
from trynext.data.engines.source import Source
from trynext.data.features import Features, Schema
from trynext.features.dense import DenseFeatures
from trynext.models.learner import Learner, Model, Params, Remedy, beyond_edge
from trynext.models.linear.scaling import target_scaling
from trynext.models.network import adam
from trynext.models.network.cost import Examples, network_cost
from trynext.models.network.layers import Architecture
from trynext.models.network.model import NetworkModel, StoppingCurve, examples
from trynext.models.optimisers.batch import minimise
from trynext.models.target_scale import TargetScale
from trynext.numerics.threads import cores, thread_map
from trynext.settings import Settings
from trynext.settings.nonlinear import NetworkSettings
from trynext.settings.selection import LAMBDAS

STOPPING_SHARE, MOST_STOPPING_ROWS = 0.1, 4000
ONE_CANDIDATE_ROWS = 15_000  # on more, moderate penalties hardly differ
MOST_PARAMETERS = 5_000_000
# A stack of this many parameters in all still has its vectors in the processor's cache.
STACKED_PARAMETERS = 40_000


def _target_scale(rows: Source[Features]) -> TargetScale:
    if rows.schema.classes:
        return TargetScale(len(rows.schema.classes), len(rows))
    return TargetScale(0, len(rows), *target_scaling(rows))


def too_large(parameters: int) -> str | None:
    if parameters <= MOST_PARAMETERS:
        return None
    return (
        f"This network would have {parameters:,} weights, and the limit is {MOST_PARAMETERS:,}. "
        "Give network.hidden fewer units."
    )


class NeuralNetwork(Learner):
    shares_work, streams, stops_early, varies_with_seed = False, True, True, True

    def __init__(self, settings: Settings) -> None:
        self.options, self.lambdas, self.seed = settings.network, settings.select.lambdas, settings.seed
        self.optimizer = settings.optimizer

    def _hidden(self, schema: Schema) -> tuple[int, ...]:
        if self.options.form == "course":
            return self.options.hidden or (25,)
        return self.options.hidden or ((128, 128) if len(schema.classes) > 5 else (64, 64))

    def _architecture(self, schema: Schema) -> Architecture:
        classes, fast = len(schema.classes), self.options.form == "fast"
        sizes = (len(DenseFeatures(schema).names), *self._hidden(schema), classes if classes > 2 else 1)
        if not classes:
            return Architecture(sizes, "relu" if fast else "sigmoid", "linear")
        return Architecture(
            sizes, "relu" if fast else "sigmoid", "softmax" if fast and classes > 2 else "sigmoid"
        )

    def unsupported_reason(self, train: Features) -> str | None:
        return too_large(self._architecture(train.schema).parameters)

    def grid(self, train: Features) -> list[Params]:
        return [{"lambda": penalty} for penalty in dict.fromkeys(self.lambdas)]

    def initial_candidates(self, grid: Sequence[Params], train: Features) -> list[Params]:
        """Early stopping makes the weakest penalties alike, and the strongest leave nothing to learn with."""
        moderate = [params for params in grid if 0.3 <= params["lambda"] <= 3] or list(grid)
        if len(train) > ONE_CANDIDATE_ROWS:
            return [moderate[len(moderate) // 2]]
        return moderate[:: max(len(moderate) - 1, 1)]

    def widen(self, grid: Sequence[Params], best: Params, train: Features) -> list[Params]:
        return [{"lambda": penalty} for penalty in beyond_edge(grid, best, "lambda", 3)]

    def remedies(self, best: Params, train: Features) -> list[Remedy]:
        hidden, near = self._hidden(train.schema), {"select.lambdas": [best["lambda"]], "select.widen": False}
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
        if self.options.passes < NetworkSettings().passes:
            found.append(
                Remedy("Train for more passes", {"network.passes": NetworkSettings().passes, **near})
            )
        return found

    def estimated_cost(self, train: Features, grid: Sequence[Params]) -> float:
        network, m = self._architecture(train.schema), len(train)
        example = 4e-11 * network.parameters + 1.5e-9 * sum(network.sizes[1:])
        if self.options.form == "course":
            return len(grid) * self.options.passes * (2 * m * example + 1e-7 * network.parameters + 2e-4)
        batch = adam.batch_size(m)
        steps = min(self.options.passes * max(m // batch, 1), 150 + 20 * m // batch)
        return steps * (6e-5 + len(grid) * (batch * example + 1.5e-9 * network.parameters))

    def fit(self, train: Features, grid: Sequence[Params], sizes: Sequence[int]) -> list[list[Model]]:
        if self.options.form == "course":
            return self.fit_source(in_memory(train), grid, sizes)
        return [self._descend(train[:size], [params["lambda"] for params in grid]) for size in sizes]

    def _descend(self, rows: Features, penalties: list[float]) -> list[Model]:
        network, target = self._architecture(rows.schema), TargetScale.of(rows)
        parts = (
            rows.set_aside(min(STOPPING_SHARE, MOST_STOPPING_ROWS / len(rows)))
            if len(rows) > 1
            else (rows, rows)
        )
        seen, held_out = (examples(target, part) for part in parts)

        def stack(some: Array) -> list[adam.Descent]:
            random = np.random.default_rng(self.seed)
            start = _start(network, seen, random)
            schedule = {"passes": self.options.passes, "rate": self.options.rate, "random": random}
            return adam.descend(network, start, seen, held_out, some.tolist(), **schedule)  # type: ignore[arg-type]

        count = max(
            len(penalties) * network.parameters // STACKED_PARAMETERS, min(cores(), len(penalties) // 3), 1
        )
        stacks = thread_map(stack, np.array_split(np.array(penalties), min(count, len(penalties))))
        return [
            NetworkModel(network, d.theta, target, StoppingCurve(d.passes, d.losses))
            for some in stacks
            for d in some
        ]

    def fit_source(
        self,
        train: Source[Features],
        grid: Sequence[Params],
        sizes: Sequence[int],
        start: Model | None = None,
    ) -> list[list[Model]]:
        """By L-BFGS on sums over all rows, whichever the form of the units."""
        if isinstance(start, NetworkModel):
            return [
                [self.continue_fit(start, train.between(0, m), p, self.options.passes) for p in grid]
                for m in sizes
            ]
        network = self._architecture(train.schema)
        theta = network.random_start(np.random.default_rng(self.seed))
        parts = (train.between(0, size) for size in sizes)
        return [
            self._minimise(network, theta, _target_scale(rows), rows, grid, self.options.passes)
            for rows in parts
        ]

    def continue_fit(
        self, model: NetworkModel, train: Source[Features], params: Params, passes: int
    ) -> Model:

        target = replace(model.target, rows=len(train))
        return self._minimise(model.network, model.theta.astype(float), target, train, [params], passes)[0]

    def _minimise(
        self,
        network: Architecture,
        start: Array,
        target: TargetScale,
        rows: Source[Features],
        grid: Sequence[Params],
        passes: int,
    ) -> list[Model]:
        prepared, models = rows.prepare(partial(examples, target)), list[Model]()
        for params in grid:
            cost = partial(network_cost, network=network, examples=prepared, penalty=params["lambda"])
            minimum = minimise(cost, start, structs.replace(self.optimizer, iterations=passes))
            models.append(NetworkModel(network, minimum.theta, target, minimum.trace))
        return models


def _start(network: Architecture, seen: Examples, random: np.random.Generator) -> Array:
    """Random weights, with the output layer close to the best constant."""
    theta = network.random_start(random)
    last = network.thetas(theta)[-1]
    last *= 0.3
    if network.output != "linear":
        last[:, 0] = best_biases(network, seen)
    return theta


def best_biases(network: Architecture, seen: Examples) -> Array:
    """The outputs of the best constant, before their activation. Numeric targets are centred."""
    if network.output == "linear":
        return np.zeros(1)
    shares = (len(seen) * np.average(seen.y, axis=1, weights=seen.weight) + 0.5) / (len(seen) + 1)
    return np.log(shares / (1 - shares) if network.output == "sigmoid" else shares)
