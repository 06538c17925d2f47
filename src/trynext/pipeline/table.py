"""The stage table. It drives DVC, `trynext run`, sweeps and `diagnose()` alike."""

from dataclasses import dataclass
from typing import Any

import msgspec

from trynext.contracts.settings import Settings

_DATA = ("task", "data", "read", "split", "engine", "stream", "dask")
_FAMILIES = ("linear", "optimizer", "network", "svm", "trees", "clustering", "pca", "anomaly", "recommender")
_FITTING = (*_DATA, "model", "candidates", "metric", "seed", "select", *_FAMILIES)
_PHOTOS = ("task", "seed", "data", "split", "ocr", "ocr_options")


@dataclass(frozen=True)
class Stage:
    name: str  # its module in `stages/`
    doing: str
    sections: tuple[str, ...]  # the settings that it may read, and so reruns for
    inputs: tuple[str, ...] = ()
    files: tuple[str, ...] = ()  # what it adds to the run folder


def _reported(*stages: Stage) -> tuple[Stage, ...]:
    sections = tuple(dict.fromkeys(section for stage in stages for section in stage.sections))
    names = tuple(stage.name for stage in stages)
    return *stages, Stage("report", "Writing the report", sections, names, ("report.html", "tables"))


TABLE_STAGES = _reported(
    Stage("split", "Reading and splitting", _DATA, (), ("split.csv",)),
    Stage("select", "Choosing a model", _FITTING, ("split",), ("selection.json",)),
    Stage("train", "Scoring it", _FITTING, ("split", "select"), ("metrics.json", "model", "outputs")),
    Stage("curves", "Drawing learning curves", (*_FITTING, "curves"), ("split", "select")),
    Stage("errors", "Analysing errors", _FITTING, ("split", "select")),
    Stage(
        "diagnose",
        "Trying remedies",
        (*_FITTING, "families", "curves", "diagnose"),
        ("split", "select", "curves", "errors"),
        ("diagnosis.json", "suspects.csv"),
    ),
)
OCR_STAGES = _reported(
    Stage("ocr_synthesize", "Making artificial data", _PHOTOS, (), ("split.csv",)),
    Stage("ocr_train", "Training the three stages", _PHOTOS, ("ocr_synthesize",), ("model",)),
    Stage(
        "ocr_ceiling",
        "Analysing ceilings",
        _PHOTOS,
        ("ocr_synthesize", "ocr_train"),
        ("ceiling.json", "metrics.json"),
    ),
)


def declared(stage: Stage, settings: Settings) -> dict[str, Any]:
    """The settings that the stage reads, as JSON values."""
    return msgspec.to_builtins({section: getattr(settings, section) for section in stage.sections})


def stages_of(task: str) -> tuple[Stage, ...]:
    return OCR_STAGES if task == "ocr" else TABLE_STAGES
