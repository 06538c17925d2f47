"""Any supervised learner, given the principal components of the training rows in place of their columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.exhibit import Exhibit
from trynext.contracts.learner import Learner, Model, Params, Remedy
from trynext.contracts.rows import Layout, Number, Rows
from trynext.contracts.settings import Settings
from trynext.contracts.stored import Stored
from trynext.contracts.table import ColumnFormat
from trynext.engines.memory import in_memory
from trynext.features.space import Space
from trynext.models import search
from trynext.models.pca import Components, Pca, principal_components
from trynext.models.search import CostlyLearner, Trial


def _without_words(rows: Rows) -> Rows:
    return replace(rows, words=None, layout=replace(rows.layout, vocabularies=()))


@dataclass(frozen=True)
class Projection(Stored):
    """Numbers and categories become z1..zk. Words stay as they are, since they are sparse."""

    space: Space
    components: Components
    layout: Layout

    def __call__(self, rows: Rows) -> Rows:
        z = self.components.project(self.space.points(_without_words(rows)))
        source = rows.source and rows.source.select(each.column for each in self.layout.vocabularies)
        return replace(rows, layout=self.layout, numbers=z, codes=rows.codes[:, :0], source=source)


def learn_projection(settings: Settings, train: Rows) -> Projection:
    plain = _without_words(train)
    space = Space(plain.layout, settings.pca.scale)
    components = principal_components(space.over(in_memory(plain)), len(space.names))
    components = components.first(Pca(settings).size(components))
    z = components.project(space.points(plain))
    # One scale for all keeps distances as they were. A scale for each would magnify the noisiest components.
    scale = float(np.sqrt(np.mean(z**2))) or 1.0
    numbers = tuple(
        Number(f"z{j}", f"z{j}", 0.0, scale, float(v.min()), float(v.max()), len(np.unique(v)), False)
        for j, v in enumerate(z.T, 1)
    )
    return Projection(space, components, replace(train.layout, numbers=numbers, categories=()))


@dataclass(frozen=True)
class ReducedModel(Model):
    inner: Model
    projection: Projection

    def predict(self, rows: Rows) -> Array:
        return self.inner.predict(self.projection(rows))

    @classmethod
    def predict_each(cls, models: Sequence["ReducedModel"], rows: Rows) -> Iterator[Array]:
        projection, inner = models[0].projection, [model.inner for model in models]
        if any(model.projection is not projection for model in models):
            return (model.predict(rows) for model in models)
        return type(inner[0]).predict_each(inner, projection(rows))

    def source_formats(self) -> tuple[ColumnFormat, ...]:
        return self.inner.source_formats()

    def exhibits(self, rows: Rows) -> tuple[Exhibit, ...]:
        return self.inner.exhibits(self.projection(rows))


class Reduced(CostlyLearner):
    """PCA is fitted on the very rows that the learner is fitted on, at every training size."""

    def __init__(self, inner: Learner, settings: Settings) -> None:
        self.inner, self.settings = inner, settings
        self._latest: tuple[Rows, Projection, Rows] | None = None

    def _reduce(self, train: Rows) -> tuple[Projection, Rows]:
        latest = self._latest
        if latest is None or latest[0] is not train:
            projection = learn_projection(self.settings, train)
            latest = self._latest = train, projection, projection(train)
        return latest[1:]

    @property
    def needs_raw_target(self) -> bool:
        return self.inner.needs_raw_target

    def objection(self, train: Rows) -> str | None:
        if not train.layout.numbers and not train.layout.categories:
            return "PCA reduces numbers and categories, and there is only text. Set pca.before_model=false."
        return self.inner.objection(self._reduce(train)[1])

    def grid(self, train: Rows) -> list[Params]:
        return self.inner.grid(self._reduce(train)[1])

    def widen(self, grid: Sequence[Params], best: Params, train: Rows) -> list[Params]:
        return self.inner.widen(grid, best, self._reduce(train)[1])

    def remedies(self, best: Params, train: Rows) -> list[Remedy]:
        raw = Remedy("Use the raw features, without PCA", {"pca.before_model": False}, planned=True)
        return [raw, *self.inner.remedies(best, self._reduce(train)[1])]

    def scouts(self, grid: Sequence[Params], train: Rows) -> list[Params]:
        return search.scouts(self.inner, grid, self._reduce(train)[1])

    def remarks(self, train: Rows) -> list[str]:
        return self.inner.remarks(self._reduce(train)[1])

    def quick(self, params: Params) -> Params:
        return search.quick(self.inner, params)

    def work(self, train: Rows, grid: Sequence[Params]) -> float:
        return self.inner.work(self._reduce(train)[1], grid)

    def fit(self, train: Rows, grid: Sequence[Params], sizes: Sequence[int]) -> list[list[Model]]:
        fitted: list[list[Model]] = []
        for size in sizes:
            projection, reduced = self._reduce(train if size == len(train) else train[:size])
            fitted.append([ReducedModel(m, projection) for m in self.inner.fit(reduced, grid, [size])[0]])
        return fitted

    def trials(self, train: Rows, cv: Rows, grid: Sequence[Params]) -> Iterator[Trial]:
        projection, reduced = self._reduce(train)
        for trial in search.trials(self.inner, reduced, projection(cv), grid):
            yield replace(trial, model=ReducedModel(trial.model, projection))
