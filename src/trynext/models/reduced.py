"""Any supervised learner, given the principal components of the training rows in place of their columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from trynext.arrays import Array
from trynext.data.features import Features, Number, Schema
from trynext.data.table import ColumnFormat
from trynext.features.dense import DenseFeatures
from trynext.models.learner import Learner, Model, Params, Remedy, Trial, predict_all
from trynext.models.pca import Components, Pca
from trynext.models.wrapper import LearnerWrapper
from trynext.persistence.stored import Stored
from trynext.settings import Settings


def _without_words(rows: Features) -> Features:
    return replace(rows, words=None, schema=replace(rows.schema, vocabularies=()))


@dataclass(frozen=True)
class Projection(Stored):
    """Numbers and categories become z1..zk. Words stay as they are, since they are sparse."""

    space: DenseFeatures
    components: Components
    schema: Schema

    def __call__(self, rows: Features) -> Features:
        z = self.components.project(self.space.points(_without_words(rows)))
        texts = tuple(each.column for each in self.schema.vocabularies)
        return Features(self.schema, z, rows.codes[:, :0], rows.words, replace(rows.data, columns=texts))


def learn_projection(settings: Settings, train: Features) -> Projection:
    plain = _without_words(train)
    pca: Any = Pca(settings).fit_one(plain, {})
    space, components = pca.space, pca.kept
    z = components.project(space.points(plain))
    # One scale for all keeps distances as they were. A scale for each would magnify the noisiest components.
    scale = float(np.sqrt(np.mean(z**2))) or 1.0
    numbers = tuple(
        Number(f"z{j}", f"z{j}", 0.0, scale, float(v.min()), float(v.max()), len(np.unique(v)), False)
        for j, v in enumerate(z.T, 1)
    )
    return Projection(space, components, replace(train.schema, numbers=numbers, categories=()))


@dataclass(frozen=True)
class ReducedModel(Model):
    inner: Model
    projection: Projection

    def predict(self, rows: Features) -> Array:
        return self.inner.predict(self.projection(rows))

    @classmethod
    def predict_each(cls, models: Sequence["ReducedModel"], rows: Features) -> Iterator[Array]:
        projection, inner = models[0].projection, [model.inner for model in models]
        if any(model.projection is not projection for model in models):
            return (model.predict(rows) for model in models)
        return predict_all(inner, projection(rows))

    def source_formats(self) -> tuple[ColumnFormat, ...]:
        return self.inner.source_formats()


class Reduced(LearnerWrapper):
    """PCA is fitted on the very rows that the learner is fitted on, at every training size."""

    def __init__(self, inner: Learner, settings: Settings) -> None:
        super().__init__(inner, settings)
        self._latest: tuple[Features, Projection, Features] | None = None

    def _reduce(self, train: Features) -> tuple[Projection, Features]:
        latest = self._latest
        if latest is None or latest[0] is not train:
            projection = learn_projection(self.settings, train)
            latest = self._latest = train, projection, projection(train)
        return latest[1:]

    def shaped(self, train: Features) -> Features:
        return self._reduce(train)[1]

    def unsupported_reason(self, train: Features) -> str | None:
        if not train.schema.numbers and not train.schema.categories:
            return "PCA reduces numbers and categories, and there is only text. Set pca.before_model=false."
        return super().unsupported_reason(train)

    def remedies(self, best: Params, train: Features) -> list[Remedy]:
        raw = Remedy("Use the raw features, without PCA", {"pca.before_model": False}, tries=1)
        return [raw, *super().remedies(best, train)]

    def fit(self, train: Features, grid: Sequence[Params], sizes: Sequence[int]) -> list[list[Model]]:
        fitted: list[list[Model]] = []
        for size in sizes:
            projection, reduced = self._reduce(train if size == len(train) else train[:size])
            fitted.append([ReducedModel(m, projection) for m in self.inner.fit(reduced, grid, [size])[0]])
        return fitted

    def trials(self, train: Features, cv: Features, grid: Sequence[Params]) -> Iterator[Trial]:
        projection, reduced = self._reduce(train)
        for trial in self.inner.trials(reduced, projection(cv), grid):
            yield replace(trial, model=ReducedModel(trial.model, projection))
