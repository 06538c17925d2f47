"""The embedded network as a family of models. It is slower than the plain network, and on tables better."""

from collections.abc import Iterator, Sequence

import numpy as np

from trynext.arrays import Array
from trynext.data.features import Features
from trynext.errors import InputError
from trynext.evaluation.metrics import objective_of
from trynext.features.dense import DenseFeatures
from trynext.models.embedded.inputs import Inputs, embedded_numbers
from trynext.models.embedded.layers import DIMENSIONS, Architecture
from trynext.models.embedded.model import EmbeddedModel
from trynext.models.embedded.training import Schedule, averages, stopped_early
from trynext.models.learner import Learner, Model, Params, Remedy, Trial
from trynext.models.network import layers as plain
from trynext.models.network.adam import diverged
from trynext.models.network.learner import best_biases, too_large
from trynext.models.network.model import examples
from trynext.models.target_scale import TargetScale
from trynext.numerics.threads import thread_map
from trynext.settings import Settings

HIDDEN = (128, 128)
# The weaker suits most tables. Classes in fewer rows than this are soon memorised, and take the stronger.
DECAYS, FEW_ROWS = (0.02, 0.3), 4000
STOPPING_SHARE, MOST_WATCHED_ROWS = 0.15, 4000
# The most steps are this many, and this many passes, for each unit of the effort's `models`.
STEPS, PASSES = 500, 20
MOST_HEADS, MOST_BINS = 32, 256
DIVERGED = 100  # weights start near 1, and at a sound rate stay there


def _checked(name: str, value: object, most: int) -> int:
    if isinstance(value, int) and 1 <= value <= most:
        return value
    raise InputError(
        f"The embedded network's {name} must be a whole number from 1 to {most}, not {value!r}."
        f" Correct conf/model/embedded_network.yaml or model.{name}."
    )


class EmbeddedNetwork(Learner):
    """A candidate without `steps` stops early: on CV rows in `trials`, on rows set aside in `fit`."""

    shares_work, varies_with_seed = False, True
    subsample_tolerance = 1.5  # it gains more from rows than the other families do
    scored_rows = 4000

    def __init__(self, settings: Settings, heads: int = 4, bins: int = 16) -> None:
        self.options, self.seed, self.objective = settings.network, settings.seed, objective_of(settings)
        self.effort = settings.effort_options.models
        self.heads = _checked("heads", heads, MOST_HEADS)
        self.bins = _checked("bins", bins, MOST_BINS)

    def _architecture(self, train: Features, params: Params) -> Architecture:
        classes, embedded = len(train.schema.classes), np.array(embedded_numbers(train.schema), int)
        hidden = [max(round(units * params.get("width", 1)), 1) for units in self.options.hidden or HIDDEN]
        inputs = len(DenseFeatures(train.schema).names) + DIMENSIONS * len(embedded)
        sizes = (inputs, *hidden, params["heads"] * (classes if classes > 2 else 1))
        body = plain.Architecture(
            sizes, "relu", "softmax" if classes > 2 else "sigmoid" if classes else "linear"
        )
        return Architecture(body, embedded, self.bins, params["heads"])

    def unsupported_reason(self, train: Features) -> str | None:
        return too_large(self._architecture(train, self.grid(train)[0]).parameters)

    def grid(self, train: Features) -> list[Params]:
        return [{"heads": self.heads, "decay": decay} for decay in DECAYS]

    def initial_candidates(self, grid: Sequence[Params], train: Features) -> list[Params]:
        if train.words is not None and not embedded_numbers(train.schema):
            return []  # on words alone the plain network does the same for less
        likelier_first = grid[::-1] if train.schema.classes and len(train) < FEW_ROWS else grid
        return list(likelier_first[: int(self.effort // 2)])

    def remedies(self, best: Params, train: Features) -> list[Remedy]:
        larger = [2 * units for units in self.options.hidden or HIDDEN]
        return [Remedy("Use a larger network", {"network.hidden": larger})]

    def cheaper_params(self, params: Params) -> Params:
        return {"heads": 1, "decay": params["decay"], "width": 0.5}

    def for_more_rows(self, params: Params, factor: float) -> Params:
        return params | {"steps": round(params["steps"] * factor**0.5)} if "steps" in params else params

    def _batch(self, rows: int, heads: int) -> int:
        return int(np.clip(rows // 8, 64, 256)) // heads * heads

    def _most_steps(self, rows: int, params: Params) -> int:
        in_a_pass = max(rows / self._batch(rows, params["heads"]), 1)
        allowed = max(self.effort, 2) * params.get("width", 1) * (STEPS + PASSES * in_a_pass)
        return round(min(allowed, self.options.passes * in_a_pass))

    def estimated_cost(self, train: Features, grid: Sequence[Params]) -> float:
        total = 0.0
        for params in grid:
            network, m = self._architecture(train, params), len(train)
            steps = params.get("steps", 0.3 * self._most_steps(m, params))  # most stop well short
            example = 1e-10 * network.parameters + 2e-9 * (
                sum(network.body.sizes) + self.bins * len(network.embedded)
            )
            step = 2e-4 + 1.5e-9 * network.parameters + self._batch(m, network.heads) * example
            total += steps * step * (1 + 0.1 * network.heads)
        return total

    def fit(self, train: Features, grid: Sequence[Params], sizes: Sequence[int]) -> list[list[Model]]:
        def one(rows: Features, params: Params) -> Model:
            if "steps" in params or len(rows) < 2:
                return self._fitted(rows, rows, params)[1]
            return self._fitted(*rows.set_aside(min(STOPPING_SHARE, MOST_WATCHED_ROWS / len(rows))), params)[
                1
            ]

        return [[one(train[:size], params) for params in grid] for size in sizes]

    def trials(self, train: Features, cv: Features, grid: Sequence[Params]) -> Iterator[Trial]:
        def one(params: Params) -> Trial:
            steps, model = self._fitted(train, cv[:MOST_WATCHED_ROWS], params)
            predictions = model.predict(train[: self.scored_rows]), model.predict(cv)
            return Trial(params, params | {"steps": steps}, model, *predictions)

        return iter(thread_map(one, grid))

    def _fitted(self, train: Features, watched: Features, params: Params) -> tuple[int, Model]:
        network, target, inputs = (
            self._architecture(train, params),
            TargetScale.of(train),
            Inputs.of(train, self.bins),
        )
        seen, random = examples(target, train, inputs), np.random.default_rng(self.seed)
        batch, absolute = (
            self._batch(len(train), network.heads),
            not target.classes and self.objective.power == 1,
        )
        start = network.random_start(random, best_biases(network.body, seen))
        descent = averages(
            network, start, seen, Schedule(batch, self.options.rate, params["decay"], absolute), random
        )
        with np.errstate(over="ignore", invalid="ignore"):
            if "steps" in params:
                steps, theta = next(each for each in descent if each[0] >= params["steps"])
            else:
                x = inputs(watched).T

                def loss(theta: Array) -> float:
                    predicted = target.predictions(network.outputs(network.parts(theta), x))
                    return target.loss(watched, predicted, self.objective)

                every = int(np.clip(min(network.heads, 2) * len(train) // batch, 16, 100))
                steps, theta = stopped_early(descent, loss, every, self._most_steps(len(train), params))
        if not np.abs(theta).max() < DIVERGED:
            raise diverged(self.options.rate)
        return steps, EmbeddedModel(inputs, network, theta, target)
