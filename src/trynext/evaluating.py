"""`trynext.evaluate`: a diagnosis of the model that you have, as it is."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from trynext.api import Result, SavedModel, _settings, load
from trynext.errors import InputError
from trynext.pipeline.evaluating import launch
from trynext.pipeline.evaluating.given import GivenPredictions
from trynext.pipeline.evaluating.saved import SavedPredictions
from trynext.pipeline.evaluating.source import Source, is_file
from trynext.pipeline.report_stage import title_of
from trynext.pipeline.runner import Run
from trynext.report.digest import Digest

if TYPE_CHECKING:
    import pandas as pd

MOST_MODELS = 20


@dataclass(frozen=True, repr=False)
class EvaluationResult(Result):
    """As the result of `diagnose`, with your own `model`, and with no verdict or forecast."""

    @property
    def intervals(self) -> dict[str, dict[str, Any]]:
        """`metrics`, each with its `value`, `low` and `high`."""
        return self.outcomes["train"].intervals


def _by_name(predictions: Any, frame: Any) -> Mapping[str, Any]:
    if isinstance(predictions, Mapping):
        return {str(name): each for name, each in predictions.items()}
    if isinstance(predictions, str):
        return {predictions: predictions}
    is_words = isinstance(predictions, list | tuple) and all(isinstance(word, str) for word in predictions)
    if is_words and len(predictions) <= MOST_MODELS:
        columns = list(map(str, getattr(frame, "columns", predictions)))
        if any(word in columns or "*" in word for word in predictions):
            return {word: word for word in predictions}
    return {str(getattr(predictions, "name", None) or "predictions"): predictions}


def _source(frame: Any, model: Any, predictions: Any, labels: Sequence[Any], trust: bool) -> Source:
    if (model is None) == (predictions is None):
        raise InputError("Give either model=, a fitted model or a run folder, or predictions=, and not both.")
    names = tuple(map(str, [labels] if isinstance(labels, str) else labels))
    if model is None:
        if not (given := _by_name(predictions, frame)):
            raise InputError("predictions= is empty. Give a column's name, or a prediction for each row.")
        return GivenPredictions(given, names)
    if is_file(model):
        return SavedPredictions(load(model, trust).predictor, os.fspath(model), trust)
    if isinstance(saved := model.model if isinstance(model, Result) else model, SavedModel):
        return SavedPredictions(saved.predictor, "the run", trust)
    from trynext.pipeline.evaluating.own import OwnPredictions

    return OwnPredictions(model, names)


def evaluate(
    frame: "pd.DataFrame | str | os.PathLike[str]",
    target: str | None = None,
    model: Any = None,
    *,
    predictions: Any = None,
    reference: "pd.DataFrame | str | os.PathLike[str] | None" = None,
    labels: Sequence[Any] = (),
    overrides: Sequence[str] = (),
    out: str | os.PathLike[str] | None = None,
    trust: bool = False,
    **keys: Any,
) -> EvaluationResult:
    """Diagnose predictions on rows that the model did not learn from. The model is never fitted or changed.

    `model` is any object with `predict`, a function of a DataFrame, or a run: its folder or its result.
    `predictions` is a column's name, an array, or a list of names or a dictionary of models to compare.
    `reference` holds earlier rows to look for shift against. `labels` are the classes, in the order of the
    columns of an array of probabilities. `keys`, `overrides` and `out` are those of `diagnose`.
    """
    if hasattr(target, "__len__") and not isinstance(target, str):
        raise InputError("`target` is a column's name. Put the values in the frame: frame.assign(y=values).")
    source = _source(frame, model, predictions, labels, trust)
    named = keys if target is None else {**keys, "data.target": str(target)}
    named = {**named, "data.path": str(frame)} if is_file(frame) else named
    run = Run(_settings(named, "auto", None, [overrides] if isinstance(overrides, str) else overrides))
    if out is None:
        launch.evaluate(run, frame, source, reference)
    else:
        launch.launch(run, frame, source, reference, Path(out))
    outcomes: Mapping[str, Any] = run.outcomes
    found = outcomes["diagnose"]
    return EvaluationResult(
        verdict=None,
        headline=found.headline,
        evidence=found.evidence,
        advice=found.advice,
        forecast=(),
        slices=found.slices,
        findings=Digest.of(outcomes).findings,
        metrics=outcomes["train"].metrics,
        model=model,
        outcomes=outcomes,
        title=title_of(run.settings),
    )
