"""A user's fitted estimator. It is saved with skops, and loading it needs the user's trust."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.errors import InputError
from trynext.contracts.learner import Model
from trynext.contracts.rows import Rows
from trynext.contracts.stored import Stored
from trynext.models.calibration import calibrated, margins_of
from trynext.models.estimator.inputs import Form, inputs
from trynext.numerics.probabilities import hedged


@dataclass(frozen=True, eq=False, repr=False)
class Packed(Stored):
    """An estimator and its bytes. Each is made from the other on first use, as most fits are never saved."""

    needs_trust: ClassVar[bool] = True
    saved: bytes

    @classmethod
    def of(cls, estimator: Any) -> Self:
        packed = object.__new__(cls)
        vars(packed)["estimator"] = estimator
        return packed

    def __getattr__(self, name: str) -> bytes:
        if name != "saved":
            raise AttributeError(name)
        from skops import io

        try:
            return vars(self).setdefault("saved", io.dumps(self.estimator))
        except Exception as error:
            raise InputError(
                f"skops cannot save {type(self.estimator).__name__} ({error}). "
                "Build it from classes and functions that can be imported by name."
            ) from error

    @cached_property
    def estimator(self) -> Any:
        from skops import io

        try:
            return io.loads(self.saved, trusted=io.get_untrusted_types(data=self.saved))
        except (ImportError, AttributeError) as error:
            raise InputError(
                f"This model's estimator cannot be rebuilt ({error}). Install the code that fitted it."
            ) from error


def scores_of(estimator: Any, x: Any, classes: int) -> Array:
    """[m, classes] margins of a classifier that gives no probabilities."""
    if hasattr(estimator, "decision_function"):
        scores = np.asarray(estimator.decision_function(x), float).reshape(x.shape[0], -1)
        return margins_of(scores, np.asarray(estimator.classes_), classes)
    return np.eye(classes)[np.asarray(estimator.predict(x), int)]


@dataclass(frozen=True)
class EstimatorModel(Model):
    packed: Packed
    form: Form
    classes: int
    rows: int
    calibration: tuple[Array, float, float] | None = None  # for a classifier without probabilities

    def predict(self, rows: Rows) -> Array:
        if not len(rows):
            return np.empty((0, self.classes) if self.classes else 0)
        estimator, x = self.packed.estimator, inputs(rows, self.form)
        if not self.classes:
            return np.asarray(estimator.predict(x), float).reshape(len(rows))
        if self.calibration:
            return hedged(calibrated(scores_of(estimator, x, self.classes), *self.calibration), self.rows)
        probabilities = np.zeros((len(rows), self.classes))
        probabilities[:, estimator.classes_] = estimator.predict_proba(x)
        return probabilities
