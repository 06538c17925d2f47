"""The stage table. It drives DVC, `trynext run`, sweeps and `diagnose()` alike."""

from dataclasses import dataclass
from typing import Any

import msgspec

from trynext.errors import InputError
from trynext.formatting import listed
from trynext.settings import Settings
from trynext.tasks.task import load_task

_DATA = ("task", "data", "read", "split", "features", "engine", "stream", "dask")
_FAMILIES = ("linear", "optimizer", "network", "svm", "trees", "clustering", "pca", "anomaly", "recommender")
_FITTING = (
    *_DATA,
    "model",
    "candidates",
    "metric",
    "effort",
    "effort_options",
    "seed",
    "select",
    "decision",
    *_FAMILIES,
)
_PHOTOS = ("task", "seed", "data", "split", "ocr", "ocr_options")


@dataclass(frozen=True)
class PipelineStage:
    name: str  # its key in `Task.stages`
    doing: str
    sections: tuple[str, ...]  # the settings that it may read, and so reruns for
    inputs: tuple[str, ...] = ()
    files: tuple[str, ...] = ()  # what it adds to the run folder


def _reported(*stages: PipelineStage) -> tuple[PipelineStage, ...]:
    sections = tuple(dict.fromkeys(section for stage in stages for section in stage.sections))
    names = tuple(stage.name for stage in stages)
    return *stages, PipelineStage("report", "Writing the report", sections, names, ("report.html", "tables"))


TABLE_STAGES = _reported(
    PipelineStage("split", "Reading and splitting", _DATA, (), ("split.csv",)),
    PipelineStage("select", "Choosing a model", _FITTING, ("split",), ("selection.json",)),
    PipelineStage("train", "Scoring it", _FITTING, ("split", "select"), ("metrics.json", "model", "outputs")),
    PipelineStage("curves", "Drawing learning curves", (*_FITTING, "curves"), ("split", "select")),
    PipelineStage("errors", "Analysing errors", (*_FITTING, "errors"), ("split", "select")),
    PipelineStage(
        "diagnose",
        "Trying remedies",
        (*_FITTING, "families", "efforts", "errors", "curves", "diagnose"),
        ("split", "select", "curves", "errors"),
        ("diagnosis.json", "suspects.csv"),
    ),
)
OCR_STAGES = _reported(
    PipelineStage("ocr_synthesize", "Making artificial data", _PHOTOS, (), ("split.csv",)),
    PipelineStage("ocr_train", "Training the three stages", _PHOTOS, ("ocr_synthesize",), ("model",)),
    PipelineStage(
        "ocr_ceiling",
        "Analysing ceilings",
        _PHOTOS,
        ("ocr_synthesize", "ocr_train"),
        ("ceiling.json", "metrics.json"),
    ),
)


def declared(stage: PipelineStage, settings: Settings) -> dict[str, Any]:
    """The settings that the stage reads, as JSON values."""
    return msgspec.to_builtins({section: getattr(settings, section) for section in stage.sections})


def stages_of(task: str) -> tuple[PipelineStage, ...]:
    """The pipeline whose stages the task provides. It must name each, even those that do not apply."""
    provided = set(load_task(task).stages)
    stages = max((TABLE_STAGES, OCR_STAGES), key=lambda each: len(provided & {stage.name for stage in each}))
    if missing := [stage.name for stage in stages[:-1] if stage.name not in provided]:
        raise InputError(
            f"task={task} has no stage {listed(missing)}. Add it, or give None where it does not apply."
        )
    return stages
