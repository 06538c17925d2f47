"""The density of a whole row: a Gaussian over transformed numbers, times the odds of its categories."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import ClassVar

import numpy as np

from trynext.arrays import Array
from trynext.data.engines.memory import in_memory
from trynext.data.engines.source import Source
from trynext.data.features import Features, Schema
from trynext.models.anomaly.gaussian import Gaussian, GaussianSums, independent, moments, multivariate
from trynext.models.anomaly.measures import Measures, measures_of
from trynext.models.anomaly.transforms import Transforms, learn_transforms, quantiles_of
from trynext.models.learner import Learner, Model, Params
from trynext.settings import Settings

# While fitting, values are held within this many widths of the central 99% of the training rows.
# Otherwise one absurd value would widen the Gaussian until nothing else in its column looked strange.
FENCE = 3.0
# Transforms and fences are chosen on this many training rows.
SAMPLE_ROWS = 20_000


def _states(rows: Features) -> tuple[Array, Array]:
    """[m, categories + numbers]: each category's code, then whether each number is blank.

    States are numbered through all the columns; the second array has each column's count of them.
    """
    schema = rows.schema
    widths = np.array([len(c.levels) + 1 for c in schema.categories] + [2] * len(schema.numbers), np.int64)
    return np.column_stack([rows.codes, np.isnan(rows.numbers)]) + (np.cumsum(widths) - widths), widths


@dataclass(frozen=True)
class Density(Model):
    measures: Measures
    transforms: Transforms
    gaussian: Gaussian
    rarity: Array  # for each state, -log of its odds against the commonest state of its column
    constant: float  # -log p of the likeliest row

    @property
    def names(self) -> list[str]:
        return self.measures.names + [category.name for category in self.measures.schema.categories]

    def surprises(self, rows: Features) -> Array:
        """[m, names]: what each feature adds to the row's score."""
        numeric = self.gaussian.surprises(self.transforms(self.measures(rows)))
        rare, categories = self.rarity[_states(rows)[0]], rows.codes.shape[1]
        numeric[:, : rows.numbers.shape[1]] += rare[:, categories:]
        return np.hstack([numeric, rare[:, :categories]])

    def predict(self, rows: Features) -> Array:
        """-log p(x): higher is stranger."""
        return self.surprises(rows).sum(axis=1) + self.constant

    def log_stretch(self, rows: Features) -> Array:
        """Less this, a row's score is -log p(x) in the user's own units, whatever the transforms."""
        return self.transforms.log_stretch(self.measures(rows))


def _sums(
    measures: Measures, transforms: Transforms, bounds: Array, pairs: bool, rows: Features
) -> tuple[GaussianSums, Array]:
    low, middle, high = bounds
    states, widths = _states(rows)
    x = np.clip(transforms(measures(rows)), low, high) - middle
    return moments(x, pairs), np.bincount(states.ravel(), minlength=widths.sum())


def _rarity(counts: Array, widths: Array) -> tuple[Array, float]:
    """A state that training never saw counts as half a row, so that it is rare but possible."""
    firsts = np.cumsum(widths) - widths
    commonest = np.maximum.reduceat(counts, firsts)
    constant = np.log(np.add.reduceat(counts, firsts) / commonest).sum()
    return np.log(np.repeat(commonest, widths) / np.maximum(counts, 0.5)), float(constant)


def _widened_for_flags(sums: GaussianSums, origin: Array, schema: Schema) -> GaussianSums:
    """A two-valued number is a category, and its rarer value should be as strange as its odds say.

    Under its own variance p (1 - p), a flag that is set in 3% of rows lies six deviations out. With the
    variance (1 - 2p) / (2 log((1 - p) / p)), the Gaussian gives the two values their true odds.
    """
    count, total, squares = sums[0], sums[1], sums[2].copy()
    for j, number in enumerate(schema.numbers):
        if number.distinct == 2 and count[j]:
            span = number.high - number.low
            p = (origin[j] + total[j] / count[j] - number.low) / span
            if 0 < p < 1 and abs(p - 0.5) > 1e-3:
                variance = (1 - 2 * p) / (2 * math.log((1 - p) / p))
                squares[j] += count[j] * span**2 * (variance - p * (1 - p))
    return count, total, squares, *sums[3:]


class DensityLearner(Learner):
    """A family of densities, with a candidate for each transform of the features."""

    tasks = ("anomaly",)
    pairs: ClassVar[bool]

    def __init__(self, settings: Settings) -> None:
        self.options = settings.anomaly

    @abstractmethod
    def variants(self, transform: str) -> list[Params]:
        """Candidates that share `transform`, and so one pass over the rows."""

    @abstractmethod
    def gaussians(self, sums: GaussianSums, origin: Array, grid: Sequence[Params]) -> list[Gaussian]: ...

    def fit_summed(self, source: Source[Features], sample: Features, grid: Sequence[Params]) -> list[Density]:
        """Densities of `source` for candidates that share a transform, which `sample` settles."""
        measures = measures_of(sample.schema, self.options.ratios)
        x = measures(sample[:SAMPLE_ROWS])
        transforms = learn_transforms(x, grid[0]["transform"])
        low, middle, high = transforms(quantiles_of(x, np.array([0.005, 0.5, 0.995])))
        margin = np.where(high > low, FENCE * (high - low), np.inf)
        bounds = np.array([low - margin, middle, high + margin])
        sums, counts = source.map_reduce(partial(_sums, measures, transforms, bounds, self.pairs))
        rarity, constant = _rarity(counts, _states(sample[:1])[1])
        return [
            Density(measures, transforms, gaussian, rarity, constant + gaussian.constant)
            for gaussian in self.gaussians(_widened_for_flags(sums, middle, sample.schema), middle, grid)
        ]

    def grid(self, train: Features) -> list[Params]:
        asked = list(dict.fromkeys(self.options.transforms))
        # Fitted to rows that include anomalies, `tails` would learn to make them look ordinary.
        transforms = [name for name in asked if train.schema.classes or name != "tails"] or asked
        return [params for transform in transforms for params in self.variants(transform)]

    def fit(self, train: Features, grid: Sequence[Params], sizes: Sequence[int]) -> list[list[Model]]:
        shared = [list(run) for _, run in groupby(grid, lambda params: params["transform"])]
        return [
            [density for run in shared for density in self.fit_summed(in_memory(rows), rows, run)]
            for rows in (train[:size] for size in sizes)
        ]


class IndependentGaussians(DensityLearner):
    pairs = False

    def variants(self, transform: str) -> list[Params]:
        return [{"transform": transform}]

    def gaussians(self, sums: GaussianSums, origin: Array, grid: Sequence[Params]) -> list[Gaussian]:
        return [independent(sums, origin)]


class MultivariateGaussian(DensityLearner):
    pairs = True

    def __init__(
        self, settings: Settings, shrinkages: Sequence[float] = (0.0, 0.03, 0.3), most_features: int = 2000
    ) -> None:
        super().__init__(settings)
        self.shrinkages, self.most_features = shrinkages, most_features

    def unsupported_reason(self, train: Features) -> str | None:
        if len(train.schema.numbers) <= self.most_features:
            return None
        return (
            f"A full covariance matrix suits up to {self.most_features:,} numeric features, and this table"
            f" has {len(train.schema.numbers):,}. Use model=gaussian."
        )

    def variants(self, transform: str) -> list[Params]:
        return [{"transform": transform, "shrinkage": shrinkage} for shrinkage in self.shrinkages]

    def gaussians(self, sums: GaussianSums, origin: Array, grid: Sequence[Params]) -> list[Gaussian]:
        return multivariate(sums, origin, [params["shrinkage"] for params in grid])
