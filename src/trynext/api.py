"""The Python interface: `diagnose` a DataFrame, and `load` a run's model."""

import html
import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Self

from trynext.diagnostics.by_refitting.forecast import Forecast
from trynext.diagnostics.from_predictions.slice_search import Slice
from trynext.errors import InputError
from trynext.persistence.model_folder import load_model
from trynext.settings import Settings
from trynext.settings.reading import ReadSettings
from trynext.tasks.outcomes import Advice, Diagnosis, Finding
from trynext.tasks.predictor import Extras, Predictor

if TYPE_CHECKING:
    import pandas as pd

    from trynext.pipeline.runner import Run


@dataclass(frozen=True, repr=False)
class SavedModel:
    """Preprocessing and model together, with the methods of its task, such as `recommend`."""

    predictor: Any

    def predict(
        self,
        data: "pd.DataFrame | str | os.PathLike[str]",
        *,
        interval: float | None = None,
        explain: bool = False,
        read: Mapping[str, Any] | None = None,
    ) -> "pd.DataFrame":
        """What `trynext predict` writes, for a DataFrame or a file. Its notes are warnings.

        `interval=0.9` adds `low` and `high`, and `explain` the columns that moved each answer most.
        `read` holds the keys of that section, as in `read={"percent": "fraction"}`.
        """
        from trynext.pipeline.applying import predict_frame

        if not isinstance(self.predictor, Predictor):
            raise InputError("This model reads photos. Use its `read`.")
        options = _settings({"read": dict(read)}, "auto", None, ()).read if read else ReadSettings()
        notes: list[str] = []
        answers = predict_frame(self.predictor, data, options, notes.append, extras=Extras(interval, explain))
        for note in notes:
            warnings.warn(note, stacklevel=2)
        return answers

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.predictor, name)

    def __repr__(self) -> str:
        return f"SavedModel({type(self.predictor).__name__})"


def load(run: str | os.PathLike[str], trust: bool = False) -> SavedModel:
    """The model of a run folder. One that holds your own estimator needs `trust=True`."""
    return SavedModel(load_model(Path(run), trust))


@dataclass(frozen=True, repr=False)
class Result:
    """What a run folder holds. In a notebook it shows as the report."""

    verdict: str | None
    headline: str
    evidence: str
    advice: tuple[Advice, ...]
    forecast: tuple[Forecast, ...]
    slices: tuple[Slice, ...]
    findings: tuple[Finding, ...]
    metrics: dict[str, dict[str, float]]
    model: SavedModel
    outcomes: Mapping[str, Any]  # by stage
    title: str

    @classmethod
    def of(cls, run: "Run", **more: Any) -> Self:
        from trynext.pipeline.report_stage import title_of
        from trynext.report.digest import Digest

        outcomes: Mapping[str, Any] = run.outcomes
        found: Diagnosis = outcomes["diagnose"]
        return cls(
            found.verdict,
            found.headline,
            found.evidence,
            found.advice,
            found.forecast,
            found.slices,
            Digest.of(outcomes).findings,
            outcomes["train"].metrics,
            SavedModel(outcomes["train"].predictor),
            outcomes,
            title_of(run.settings),
            **more,
        )

    @property
    def suspects(self) -> "pd.DataFrame":
        """Rows whose label looks wrong. `row` is a position in the frame, for `iloc`."""
        import pandas as pd

        return pd.DataFrame(self.outcomes["diagnose"].suspects)

    def to_dict(self) -> dict[str, Any]:
        """The content of diagnosis.json."""
        from trynext.pipeline.run_files import diagnosis_record

        seen = {stage: outcome for stage, outcome in self.outcomes.items() if stage != "train"}
        return diagnosis_record(self.outcomes["diagnose"], seen)

    def to_html(self) -> str:
        from trynext.report.page import render

        return render(self.outcomes, self.title)

    def _repr_html_(self) -> str:
        # A frame keeps the report's styles and the notebook's apart.
        page = html.escape(self.to_html())
        return f'<iframe srcdoc="{page}" style="width:100%;height:48em;border:0"></iframe>'

    def __repr__(self) -> str:
        from trynext.report.terminal import as_text, summary

        return as_text(summary(self.outcomes))


def _settings(values: dict[str, Any], model: Any, grid: Any, overrides: Sequence[str]) -> Settings:
    from msgspec.structs import replace

    from trynext.evaluation.metric import Metric
    from trynext.evaluation.metrics import register_metric
    from trynext.pipeline.hydra.composition import compose
    from trynext.pipeline.params import as_params, with_values

    if isinstance(model, str) and grid is not None:
        raise InputError(
            "`grid` goes with an estimator. For a built-in model set keys, such as select.lambdas."
        )
    if isinstance(metric := values.get("metric"), Metric):
        values = values | {"metric": register_metric(metric)}
    params = with_values(as_params(Settings()), {"track.enabled": False})
    settings = compose(
        with_values(params, values | ({"model": model} if isinstance(model, str) else {})), overrides
    )
    if isinstance(model, str) or any(override.startswith("model=") for override in overrides):
        return settings
    name = type(model).__name__
    own = {name: {"estimator": model, "grid": grid or {}}}
    return replace(settings, model=name, candidates=own)


def prepared_run(
    frame: "pd.DataFrame",
    target: str | None,
    model: Any,
    grid: Mapping[str, Sequence[Any]] | None,
    overrides: Sequence[str],
    saved: bool,
    keys: dict[str, Any],
) -> "Run":
    """The run that the arguments of `diagnose` describe, checked and not yet begun."""
    from trynext.data.readers.frames import from_frame
    from trynext.models.estimator.inputs import text_columns
    from trynext.pipeline.checks import check_columns
    from trynext.pipeline.runner import Run

    if hasattr(target, "__len__") and not isinstance(target, str):
        raise InputError("`target` is a column's name. Put the values in the frame: frame.assign(y=values).")
    named = keys if target is None else {**keys, "data.target": target}
    settings = _settings(named, model, grid, [overrides] if isinstance(overrides, str) else overrides)
    if settings.task == "ocr":
        raise InputError("task=ocr needs a folder of photos. Use `trynext run FOLDER task=ocr`.")
    if saved and not isinstance(model, str):
        from trynext.models.estimator.model import check_loadable

        check_loadable(model, grid)
    table = from_frame(frame, as_text=text_columns(model, frame, settings), options=settings.read)
    settings = check_columns(settings, list(table.columns))
    return Run(settings, table=table)


def diagnose(
    frame: "pd.DataFrame",
    target: str | None = None,
    model: Any = "auto",
    *,
    grid: Mapping[str, Sequence[Any]] | None = None,
    overrides: Sequence[str] = (),
    out: str | os.PathLike[str] | None = None,
    **keys: Any,
) -> Result:
    """Run every stage on a DataFrame, and say what to try next.

    `model` names a file in conf/model/, or is a scikit-learn estimator with an optional `grid`.
    It fits copies of an estimator afresh; `trynext.evaluate` diagnoses one as it is.
    `keys` are those of params.yaml, as in `metric="f1", split={"group": "patient"}`, and `overrides`
    are KEY=VALUE strings, such as a piece of advice gives. Nothing is written unless `out` names a folder.
    """
    from trynext.pipeline.fitted import warn_of_refit
    from trynext.pipeline.launch import launch

    run = prepared_run(frame, target, model, grid, overrides, out is not None, keys)
    warn_of_refit(model)
    if out is None:
        with TemporaryDirectory() as scratch:
            run.all_stages(Path(scratch), report=False)
    else:
        launch(run, Path(out), Path(out).name, {})
    return Result.of(run)
