"""What the predictors that begin with an `Encoder` share."""

from trynext.contracts.origin import Value
from trynext.contracts.outcomes import Predictor
from trynext.contracts.table import ColumnFormat
from trynext.features.encoder import Encoder


class EncodedPredictor(Predictor):
    encoder: Encoder

    @property
    def formats(self) -> tuple[ColumnFormat, ...]:
        return self.encoder.formats

    @property
    def levels(self) -> dict[str, tuple[str, ...]]:
        return {category.name: category.levels for category in self.encoder.layout.categories}

    @property
    def labels(self) -> dict[str, Value]:
        return dict(zip(self.encoder.layout.classes, self.encoder.layout.labels, strict=False))
