"""trynext takes a data set and says what to try next. Names load on first use, so start-up stays quick."""

import os
from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Nothing leaves the machine. MLflow reads these when it is imported, and so must find them set.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("MLFLOW_MODEL_CATALOG_URI", "")
os.environ.setdefault("DVC_NO_ANALYTICS", "1")

_HOMES = {
    "InputError": "trynext.errors",
    "Learner": "trynext.models.learner",
    "Metric": "trynext.evaluation.metric",
    "Model": "trynext.models.learner",
    "ceiling_analysis": "trynext.pipeline.ceiling",
    "check_gradient": "trynext.models.optimisers.gradient_check",
    "diagnose": "trynext.api",
    "evaluate": "trynext.evaluating",
    "improve": "trynext.improving",
    "load": "trynext.api",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'trynext' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
