"""The folds that the train and CV rows rotate through, each with features fitted to its training rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from trynext.data.dataset import Dataset
from trynext.data.features import Features, concatenated
from trynext.evaluation.splitters import Fold
from trynext.features.encoder import Encoder, fit_encoder
from trynext.settings.features import FeatureSettings


@dataclass(frozen=True)
class FoldRows:
    encoder: Encoder
    train: Features
    cv: Features

    @classmethod
    def of(cls, encoder: Encoder, train: Dataset, cv: Dataset) -> Self:
        return cls(encoder, encoder.transform(train), encoder.transform(cv))


@dataclass(frozen=True)
class Folds:
    """The split's own fold, and any further ones. Those are encoded when they are first needed."""

    first: FoldRows
    further: tuple[Fold, ...]  # indices into `data`
    features: FeatureSettings

    def __len__(self) -> int:
        return 1 + len(self.further)

    @cached_property
    def data(self) -> Dataset:
        """The CV rows and then the training rows, which under `split.time` is newest first."""
        return self.first.cv.data.joined(self.first.train.data)

    @cached_property
    def held_out(self) -> Features:
        """Every fold's CV rows in turn, as the first fold's encoder describes them."""
        train, cv = self.first.train, self.first.cv
        if not self.further:
            return cv
        return concatenated([cv, train[np.concatenate([fold.held_out for fold in self.further]) - len(cv)]])

    @cached_property
    def rows(self) -> list[FoldRows]:
        return [self.first, *map(self._encoded, self.further)]

    def _encoded(self, fold: Fold) -> FoldRows:
        """With the first fold's columns, even if constant here, so that settings which count them apply."""
        train, schema = self.data[fold.train], self.first.encoder.schema
        used = {
            each.column for kind in (schema.numbers, schema.categories, schema.vocabularies) for each in kind
        }
        encoder = fit_encoder(train, self.features, keep_constant=True)
        return FoldRows.of(
            encoder.restricted(lambda each: each.column in used), train, self.data[fold.held_out]
        )

    def refitted(self, features: FeatureSettings, change: Callable[[Dataset], Dataset]) -> "Folds":
        """The same folds of rows whose cells or columns `change` alters."""
        train, cv = change(self.first.train.data), change(self.first.cv.data)
        return Folds(FoldRows.of(fit_encoder(train, features), train, cv), self.further, features)
