"""A user's fitted estimator. It is saved with skops, and loading it needs the user's trust."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from trynext.arrays import Array
from trynext.data.features import Features
from trynext.data.origin import Value
from trynext.data.table import ColumnFormat
from trynext.errors import InputError
from trynext.models.calibration import calibrated, margins_of
from trynext.models.estimator.inputs import Form, inputs
from trynext.models.learner import Model
from trynext.numerics.probabilities import smoothed
from trynext.persistence.stored import Stored

# How estimators refuse their settings or their rows.
ESTIMATOR_ERRORS = ValueError, TypeError, LookupError, AttributeError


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


def check_loadable(estimator: Any, grid: Any) -> None:
    """Refuses what would be saved and never load, before any time is spent on fitting it."""
    from skops import io

    try:
        saved = io.dumps([estimator, grid if isinstance(grid, dict | list) else None])
        io.loads(saved, trusted=io.get_untrusted_types(data=saved))
    except Exception as error:
        raise InputError(
            f"A saved {type(estimator).__name__} could not be loaded again ({error}). Replace each lambda and"
            " nested function with a function defined at the top of a module, or leave out `out`."
        ) from error


def _class_indices(values: Any, labels: Sequence[Value]) -> Array:
    """The estimator's labels as indices into the layout's classes. Without `labels` they are that already."""
    if not labels:
        return np.asarray(values, int)
    index = {label: k for k, label in enumerate(labels)}
    return np.array([index[value] for value in np.asarray(values).tolist()], int)


def scores_of(estimator: Any, x: Any, classes: int, labels: Sequence[Value]) -> Array:
    """[m, classes] margins of a classifier that gives no probabilities."""
    if hasattr(estimator, "decision_function"):
        scores = np.asarray(estimator.decision_function(x), float).reshape(x.shape[0], -1)
        known = _class_indices(estimator.classes_, labels)
        if len(known) == 2 and known[0] > known[1]:  # its positive class is not ours
            scores, known = -scores if scores.shape[1] == 1 else scores[:, ::-1], known[::-1]
        return margins_of(scores, known, classes)
    return np.eye(classes)[_class_indices(estimator.predict(x), labels)]


@dataclass(frozen=True)
class EstimatorModel(Model):
    packed: Packed
    form: Form
    classes: int
    rows: int
    calibration: tuple[Array, float, float] | None = None  # for a classifier without probabilities
    labels: tuple[Value, ...] = ()  # what the estimator calls each class, unless that is its index
    formats: tuple[ColumnFormat, ...] = ()

    def source_formats(self) -> tuple[ColumnFormat, ...]:
        return self.formats

    def predict(self, rows: Features) -> Array:
        if not len(rows):
            return np.empty((0, self.classes) if self.classes else 0)
        estimator, x = self.packed.estimator, inputs(rows, self.form, self.formats)
        try:
            return self.predict_inputs(x, len(rows))
        except ESTIMATOR_ERRORS as error:
            raise InputError(
                f"{type(estimator).__name__} could not predict: {error}. Correct the estimator or the rows."
            ) from error

    def predict_inputs(self, x: Any, m: int) -> Array:
        estimator = self.packed.estimator
        if not self.classes:
            return np.asarray(estimator.predict(x), float).reshape(m)
        if self.calibration:
            scores = scores_of(estimator, x, self.classes, self.labels)
            return smoothed(calibrated(scores, *self.calibration), self.rows)
        probabilities = np.zeros((m, self.classes))
        probabilities[:, _class_indices(estimator.classes_, self.labels)] = estimator.predict_proba(x)
        return probabilities
