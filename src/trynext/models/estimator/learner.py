"""Any scikit-learn-compatible estimator and grid, behind the interface that every diagnostic uses."""

import json
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from inspect import signature
from itertools import product
from typing import Any

import numpy as np

from trynext.data.features import Features
from trynext.data.origin import Value
from trynext.errors import InputError
from trynext.features.design import dense_names
from trynext.features.encoder import columns_of
from trynext.formatting import listed
from trynext.models.calibration import calibrate, log_shares
from trynext.models.constant import Constant
from trynext.models.estimator.inputs import Form, formats_for, forms_for, inputs
from trynext.models.estimator.model import ESTIMATOR_ERRORS, EstimatorModel, Packed, scores_of
from trynext.models.instantiate import instantiate
from trynext.models.learner import Learner, Model, Params
from trynext.settings import Options, Settings

CALIBRATION_SHARE = 0.2
MOST_CANDIDATES = 1000


def _shown(value: Any) -> Any:
    """A grid's value as JSON."""
    try:
        return json.loads(
            json.dumps(value.item() if isinstance(value, np.generic) else value, allow_nan=False)
        )
    except (TypeError, ValueError):
        return repr(value)


class UsersEstimator(Learner):
    """`options` is `{"estimator": object}` or `{"_target_": name, **arguments}`, and may have a `grid`."""

    reads_cells = True

    def __init__(self, settings: Settings, options: Options) -> None:
        from sklearn.base import is_classifier, is_regressor
        from sklearn.model_selection import ParameterGrid

        self.settings = settings
        described = {key: value for key, value in options.items() if key != "grid"}
        self.estimator = instantiate(described) if "_target_" in options else options["estimator"]
        self.name = type(self.estimator).__name__
        if not all(
            hasattr(self.estimator, method) for method in ("fit", "predict", "get_params", "set_params")
        ):
            raise InputError(
                f"{self.name} is no estimator. It needs fit, predict, get_params and set_params."
            )
        if hasattr(self.estimator, "__sklearn_tags__"):
            does = {
                "classification": is_classifier(self.estimator),
                "regression": is_regressor(self.estimator),
            }
            self.tasks = tuple(task for task in does if does[task]) or self.tasks
        try:
            points = ParameterGrid(instantiate(options.get("grid") or {}))
        except (TypeError, ValueError) as error:
            raise InputError(
                f"The grid of {self.name} must give a list for each parameter. {error}"
            ) from error
        if len(points) > MOST_CANDIDATES:
            raise InputError(f"The grid has {len(points):,} points. Keep it to {MOST_CANDIDATES:,}.")
        self.points = [({key: _shown(value) for key, value in point.items()}, point) for point in points]

    def unsupported_reason(self, train: Features) -> str | None:
        if train.data.weight is None or _weight_argument(self.estimator):
            return None
        return (
            f"{self.name} takes no sample_weight in its fit, so it cannot follow data.weight."
            " Use an estimator that does, or leave out data.weight."
        )

    def grid(self, train: Features) -> list[Params]:
        return [shown for shown, _ in self.points]

    def estimated_cost(self, train: Features, grid: Sequence[Params]) -> float:
        """A guess, as its cost is unknown: that of twenty deep trees, or of as many as it names."""
        m, features = len(train), len(dense_names(train.schema)) + 50 * len(train.schema.vocabularies)
        sizes = [value for key, value in self.estimator.get_params().items() if key.endswith("n_estimators")]
        members = max([size for size in sizes if isinstance(size, int)], default=20)
        return len(grid) * members * (5e-4 + 3e-8 * m * math.log2(m + 1) * features**0.5)

    def notes(self, train: Features) -> list[str]:
        if forms_for(self.estimator, train)[0] != "source":
            return []
        others = [name for name in train.data.columns if name not in columns_of(train.schema)]
        remark = (
            f"{self.name} picks its own columns, so it is also offered {listed(others)}, which other models"
            " leave out. To withhold a column, add it to data.drop."
        )
        return [remark] if others else []

    def fit(self, train: Features, grid: Sequence[Params], sizes: Sequence[int]) -> list[list[Model]]:
        return [[self._fit(train[:size], params) for params in grid] for size in sizes]

    def _configured(self, params: Params) -> Any:
        from sklearn.base import clone

        point = next((point for shown, point in self.points if shown == params), params)
        estimator = clone(self.estimator).set_params(**clone(point, safe=False))
        unseeded = [k for k, v in estimator.get_params().items() if k.endswith("random_state") and v is None]
        estimator.set_params(**dict.fromkeys(unseeded, self.settings.seed % 2**32))
        return estimator

    def _fit(self, rows: Features, params: Params) -> Model:
        errors: list[Exception] = []
        try:
            estimator = self._configured(params)
            for form, labels in product(forms_for(estimator, rows), _labellings(estimator, rows)):
                try:
                    return self._fitted(self._configured(params), rows, form, labels)
                except ESTIMATOR_ERRORS as error:
                    errors.append(error)
            raise errors[0]
        except ESTIMATOR_ERRORS as error:
            raise InputError(
                f"{self.name} could not be fitted to {len(rows):,} rows with {params or 'its own settings'}:"
                f" {error} Correct the estimator or its grid."
            ) from error

    def _fitted(self, estimator: Any, rows: Features, form: Form, labels: tuple[Value, ...]) -> Model:
        classes, formats = len(rows.schema.classes), formats_for(rows, form)
        calibrating = classes and not hasattr(estimator, "predict_proba")
        seen, held_out = rows.set_aside(CALIBRATION_SHARE) if calibrating else (rows, rows[:1])
        if classes and len(np.unique(seen.y)) < 2:
            return Constant(self.settings).fit_one(rows, {})
        weights = {} if seen.data.weight is None else {_weight_argument(estimator): seen.data.weight}
        estimator.fit(inputs(seen, form, formats), np.array(labels)[seen.y] if labels else seen.y, **weights)
        calibration = None
        if calibrating:
            priors = log_shares(rows.y, classes, rows.data.weight)
            margins = scores_of(estimator, inputs(held_out, form, formats), classes, labels)
            calibration = priors, *calibrate(margins, priors, held_out.y, held_out.data.weight)
        model = EstimatorModel(Packed.of(estimator), form, classes, len(rows), calibration, labels, formats)
        model.predict_inputs(inputs(seen[:1], form, formats), 1)  # some refuse their settings only now
        return _with_fewest_columns(model, seen[:1])


def _weight_argument(estimator: Any) -> str:
    """The name under which `fit` takes row weights, or "". A pipeline hands them to its last step."""
    from sklearn import get_config
    from sklearn.pipeline import Pipeline

    if isinstance(estimator, Pipeline) and not get_config()["enable_metadata_routing"]:
        name, last = estimator.steps[-1]
        return (argument := _weight_argument(last)) and f"{name}__{argument}"
    arguments = signature(estimator.fit).parameters
    if "sample_weight" in arguments:
        return "sample_weight"
    if all(each.kind is not each.VAR_KEYWORD for each in arguments.values()):
        return ""
    # A search or a target transformer passes its keywords on.
    inner = getattr(estimator, "estimator", getattr(estimator, "regressor", None))
    return "sample_weight" if inner is None else _weight_argument(inner)


def _labellings(estimator: Any, rows: Features) -> list[tuple[Value, ...]]:
    """The labels to offer, in order: the user's, then indices, which some libraries insist on.

    A dictionary such as `class_weight` is keyed by the user's labels, so it never meets indices.
    """
    labels = rows.schema.labels
    if len(set(map(type, labels))) > 1:
        labels = rows.schema.classes
    is_keyed = any(isinstance(value, dict) and value for value in estimator.get_params().values())
    return [labels] if is_keyed or not labels else [labels, ()]


def _with_fewest_columns(model: EstimatorModel, row: Features) -> EstimatorModel:
    """Later rows need not hold identifiers and constant columns, unless the estimator reads them."""
    encoded = set(columns_of(row.schema))
    narrower = replace(model, formats=tuple(format for format in model.formats if format.name in encoded))
    if len(narrower.formats) < len(model.formats):
        with suppress(InputError):
            narrower.predict(row)
            return narrower
    return model
