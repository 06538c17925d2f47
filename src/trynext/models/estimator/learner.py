"""Any scikit-learn-compatible estimator and grid, behind the interface that every diagnostic uses."""

import json
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from trynext.contracts.errors import InputError
from trynext.contracts.learner import Learner, Model, Params
from trynext.contracts.rows import Rows
from trynext.contracts.settings import Options, Settings
from trynext.features.design import dense_names
from trynext.models.calibration import calibrate, log_shares
from trynext.models.constant import Constant
from trynext.models.estimator.inputs import form_for, inputs
from trynext.models.estimator.model import EstimatorModel, Packed, scores_of
from trynext.models.named import instantiate

CALIBRATION_SHARE = 0.2
MOST_CANDIDATES = 1000
# A prefix this short may be too little for an estimator, such as one that asks for 50 neighbours.
FEW_ROWS = 200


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
            self.tasks = tuple(task for task in does if does[task]) or self.tasks  # type: ignore[misc]
        try:
            points = ParameterGrid(instantiate(options.get("grid") or {}))
        except (TypeError, ValueError) as error:
            raise InputError(
                f"The grid of {self.name} must give a list for each parameter. {error}"
            ) from error
        if len(points) > MOST_CANDIDATES:
            raise InputError(f"The grid has {len(points):,} points. Keep it to {MOST_CANDIDATES:,}.")
        self.points = [({key: _shown(value) for key, value in point.items()}, point) for point in points]

    def grid(self, train: Rows) -> list[Params]:
        return [shown for shown, _ in self.points]

    def work(self, train: Rows, grid: Sequence[Params]) -> float:
        """A guess, as its cost is unknown: that of twenty deep trees, or of as many as it names."""
        m, features = len(train), len(dense_names(train.layout)) + 50 * len(train.layout.vocabularies)
        sizes = [value for key, value in self.estimator.get_params().items() if key.endswith("n_estimators")]
        members = max([size for size in sizes if isinstance(size, int)], default=20)
        return len(grid) * members * (5e-4 + 3e-8 * m * math.log2(m + 1) * features**0.5)

    def fit(self, train: Rows, grid: Sequence[Params], sizes: Sequence[int]) -> list[list[Model]]:
        return [[self._fit(train, size, params) for params in grid] for size in sizes]

    def _fit(self, train: Rows, size: int, params: Params) -> Model:
        from sklearn.base import clone

        point = next((point for shown, point in self.points if shown == params), params)
        try:
            estimator = clone(self.estimator).set_params(**clone(point, safe=False))
            unseeded = [
                k for k, v in estimator.get_params().items() if k.endswith("random_state") and v is None
            ]
            estimator.set_params(**dict.fromkeys(unseeded, self.settings.seed % 2**32))
            return self._fitted(estimator, train[:size])
        except (ValueError, TypeError, KeyError) as error:
            if size < min(FEW_ROWS, len(train)):
                return Constant(self.settings).fit_one(train[:size], {})
            raise InputError(
                f"{self.name} could not be fitted with {params or 'its own settings'}: {error} "
                "Correct the estimator or its grid."
            ) from error

    def _fitted(self, estimator: Any, rows: Rows) -> Model:
        classes, form = len(rows.layout.classes), form_for(estimator, rows)
        calibrating = classes and not hasattr(estimator, "predict_proba")
        seen, held_out = rows.set_aside(CALIBRATION_SHARE) if calibrating else (rows, rows[:1])
        if classes and len(np.unique(seen.y)) < 2:
            return Constant(self.settings).fit_one(rows, {})
        estimator.fit(inputs(seen, form), seen.y)
        calibration = None
        if calibrating:
            priors = log_shares(rows.y, classes)
            margins = scores_of(estimator, inputs(held_out, form), classes)
            calibration = priors, *calibrate(margins, priors, held_out.y)
        model = EstimatorModel(Packed.of(estimator), form, classes, len(rows), calibration)
        model.predict(rows[:1])  # some estimators find fault with their settings only now
        return model
