"""Any learner of `Features` as a learner of a `Dataset`: the encoder is part of what is fitted."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from trynext.arrays import Array
from trynext.data.dataset import Dataset, RowSet
from trynext.data.features import Features
from trynext.features.encoder import Encoder, fit_encoder
from trynext.models.constant import Constant
from trynext.models.learner import Model, Params, predict_all
from trynext.models.wrapper import LearnerWrapper


@dataclass(frozen=True)
class Pipeline(Model):
    encoder: Encoder
    model: Model

    def predict(self, rows: RowSet) -> Array:
        return self.model.predict(self.encoder.transform(rows.data))

    @classmethod
    def predict_each(cls, models: Sequence[Self], rows: RowSet) -> Iterator[Array]:
        return predict_all([each.model for each in models], models[0].encoder.transform(rows.data))


class WithFeatures(LearnerWrapper):
    """Scaling, levels and vocabularies are learned from the rows that it is fitted on, and no others."""

    def _encoder(self, train: Dataset) -> Encoder:
        # A column that is constant in this fold stays, so that settings which count columns still apply.
        return fit_encoder(train, self.settings.features, keep_constant=True)

    def shaped(self, train: Dataset) -> Features:
        return self._encoder(train).transform(train)

    def fit(self, train: Dataset, grid: Sequence[Params], sizes: Sequence[int]) -> list[list[Model]]:
        encoder = self._encoder(train)
        learner = self.inner if encoder.formats else Constant(self.settings)
        fitted = learner.fit(encoder.transform(train), grid, sizes)
        return [[Pipeline(encoder, model) for model in models] for models in fitted]
