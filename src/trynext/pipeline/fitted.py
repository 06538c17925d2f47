"""Telling the user that `diagnose` does not judge an estimator as it was fitted."""

import warnings
from typing import Any


def warn_of_refit(model: Any) -> None:
    if isinstance(model, str):
        return
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    try:
        check_is_fitted(model)
    except (NotFittedError, TypeError, AttributeError):
        return
    warnings.warn(
        f"This {type(model).__name__} is already fitted, but `diagnose` refits copies of it, so the scores"
        " are not those of your model. To diagnose it as it is, call trynext.evaluate(frame, target=...,"
        " model=...).",
        stacklevel=3,
    )
