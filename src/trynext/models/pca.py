"""Principal components: the eigenvectors of Sigma = 1/m X'X, for centred X."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from trynext.arrays import Array
from trynext.data.engines.memory import in_memory
from trynext.data.engines.source import Source
from trynext.data.features import Features
from trynext.errors import InputError
from trynext.features.dense import DenseFeatures
from trynext.models.learner import Learner, Model, Params
from trynext.persistence.stored import Stored
from trynext.settings import Settings

# The side of the largest matrix that is decomposed: the lesser of rows and features.
LARGEST_SIDE = 8000
# A variance below this share of the largest is rounding error.
NEGLIGIBLE = 1e-12


@dataclass(frozen=True)
class Components(Stored):
    mean: Array  # [n]
    directions: Array  # [n, k], orthonormal
    variances: Array  # along every direction in which the rows vary, largest first

    @property
    def k(self) -> int:
        return self.directions.shape[1]

    @property
    def retained(self) -> Array:
        """The share of training variance in the first 1, 2, ... components."""
        return np.cumsum(self.variances) / (self.variances.sum() or 1)

    def needed_for(self, share: float) -> int:
        """The smallest k that retains `share` of the variance."""
        return min(int(np.searchsorted(self.retained, share - NEGLIGIBLE)) + 1, len(self.variances))

    def first(self, k: int) -> "Components":
        return replace(self, directions=self.directions[:, :k].copy())

    def project(self, x: Array) -> Array:
        """z = U' (x - mean)."""
        return (x - self.mean) @ self.directions

    def reconstruct(self, z: Array) -> Array:
        """x is about U z + mean."""
        return z @ self.directions.T + self.mean

    def errors(self, x: Array) -> Array:
        """[m, n]: the squared difference between each cell and its reconstruction."""
        return (x - self.reconstruct(self.project(x))) ** 2


def _moments(x: Array) -> tuple[Array, Array]:
    return np.ones(len(x)) @ x, x.T @ x


def _listed(x: Array) -> list[Array]:
    return [x]


def _spectrum(matrix: Array) -> tuple[Array, Array]:
    values, vectors = np.linalg.eigh(matrix)
    rank = max(np.count_nonzero(values > NEGLIGIBLE * values[-1]), 1)
    return np.maximum(values[::-1][:rank], 0), vectors[:, ::-1][:, :rank]


def principal_components(source: Source[Array], width: int) -> Components:
    """Every component of rows that are `width` wide and roughly centred, like `DenseFeatures.points`."""
    m = len(source)
    if min(m, width) > LARGEST_SIDE:
        raise InputError(
            f"PCA needs at most {LARGEST_SIDE:,} features or at most {LARGEST_SIDE:,} training rows, and "
            f"this table has {width:,} and {m:,}. Leave columns out with data.drop."
        )
    if m >= width:
        total, products = source.map_reduce(_moments)
        mean = total / m
        variances, directions = _spectrum(products / m - np.outer(mean, mean))
    else:
        # XX' is the smaller matrix. It has the same eigenvalues, and X'v is an eigenvector of X'X.
        x = np.concatenate(source.map_reduce(_listed))
        mean = x.mean(axis=0)
        x -= mean
        variances, vectors = _spectrum(x @ x.T / m)
        directions = ((vectors / np.sqrt(m * np.where(variances > 0, variances, 1))).T @ x).T
    # An eigenvector's sign is arbitrary; fixing it makes results the same on every machine and engine.
    sizes = np.abs(directions)
    leading = (sizes >= (1 - 1e-6) * sizes.max(axis=0)).argmax(axis=0)
    return Components(mean, directions * np.sign(directions[leading, np.arange(len(leading))]), variances)


@dataclass(frozen=True)
class PcaModel(Model):
    space: DenseFeatures
    components: Components  # all that the training rows have
    k: int

    @property
    def kept(self) -> Components:
        return self.components.first(self.k)

    def predict(self, rows: Features) -> Array:
        """Each row's squared error of reconstruction."""
        kept = self.kept
        return np.concatenate([kept.errors(x).sum(axis=1) for x in self.space.over(in_memory(rows))])


class Pca(Learner):
    streams = True
    tasks = ("pca",)

    def __init__(self, settings: Settings) -> None:
        self.options = settings.pca

    def size(self, components: Components) -> int:
        """The k that the settings ask for, as far as the rows have that many components."""
        wanted = self.options.components or components.needed_for(self.options.variance)
        return min(wanted, components.k)

    def fit(self, train: Features, grid: Sequence[Params], sizes: Sequence[int]) -> list[list[Model]]:
        return self.fit_source(in_memory(train), grid, sizes)

    def fit_source(
        self,
        train: Source[Features],
        grid: Sequence[Params],
        sizes: Sequence[int],
        start: Model | None = None,
    ) -> list[list[Model]]:
        space = DenseFeatures(train.schema, self.options.scale)
        found = (principal_components(space.over(train.between(0, m)), len(space.names)) for m in sizes)
        return [
            [PcaModel(space, each, p.get("components") or self.size(each)) for p in grid] for each in found
        ]
