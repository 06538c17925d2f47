"""What a run folder's `model/` holds, for every task on tables."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from numbers import Real

import numpy as np

from trynext.arrays import Array
from trynext.data.origin import Value
from trynext.data.table import ColumnFormat, Table
from trynext.errors import InputError
from trynext.features.encoder import Encoder
from trynext.persistence.stored import Stored


@dataclass(frozen=True)
class Predictions:
    """Output columns with one entry for each input row, and counts of what was unusual in the input."""

    columns: dict[str, Array]
    oddities: dict[str, int] = field(default_factory=dict)  # such as {"had a new 'city'": 3}


@dataclass(frozen=True)
class Extras:
    """What to give beside each answer."""

    interval: float | None = None  # the share of targets that `low` and `high` should hold
    explain: bool = False

    def __post_init__(self) -> None:
        level = self.interval
        if level is not None and not (isinstance(level, Real) and 0 < level < 1):
            raise InputError(f"The interval is {level!r}. Give a share between 0 and 1, such as 0.9.")


NO_EXTRAS = Extras()


class Predictor(Stored, ABC):
    """Preprocessing and model together: what a run folder's `model/` holds."""

    @property
    @abstractmethod
    def formats(self) -> tuple[ColumnFormat, ...]:
        """The columns that it needs."""

    @abstractmethod
    def predict(self, table: Table) -> Predictions: ...

    def extra_columns(self, table: Table, predictions: Predictions, extras: Extras) -> dict[str, Array]:
        """What `extras` asks for, given the `predictions` for `table`."""
        if extras != NO_EXTRAS:
            raise InputError(
                "Intervals and explanations are for regression and classification, and this model is of"
                " another task. Leave out --interval and --explain."
            )
        return {}

    @property
    def labels(self) -> dict[str, Value]:
        """Each class in the target's own type, by its spelling."""
        return {}

    def typed(self, columns: dict[str, Array]) -> dict[str, Array]:
        """The columns of `predict`, with classes in the target's own type."""
        if not (labels := self.labels):
            return columns
        values = list(labels.values())
        is_numeric = all(type(value) is type(values[0]) is not str for value in values)
        place = {spelling: k for k, spelling in enumerate(labels)}
        chosen = [place[spelling] for spelling in columns["prediction"]]
        return columns | {"prediction": np.array(values, None if is_numeric else object)[chosen]}


class EncodedPredictor(Predictor):
    encoder: Encoder

    @property
    def formats(self) -> tuple[ColumnFormat, ...]:
        return self.encoder.formats

    @property
    def labels(self) -> dict[str, Value]:
        return dict(zip(self.encoder.schema.classes, self.encoder.schema.labels, strict=False))
