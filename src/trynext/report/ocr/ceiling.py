"""The OCR pipeline's ceilings, with a gallery of each stage's failures."""

from dataclasses import replace

from trynext.formatting import counted
from trynext.report.ceiling import ceiling_outcome
from trynext.report.figure import Figure, Picture
from trynext.report.ocr.pictures import close_up, sheet
from trynext.tasks.job import Job
from trynext.tasks.ocr.ceiling import MERGED, Failure, OcrCeiling
from trynext.tasks.outcomes import CeilingOutcome, Finding

SYNTHETIC = Finding(
    "synthetic",
    (),
    "These figures were measured on synthetic scenes, and real photos will differ. To measure on"
    " your own labelled photos, run: trynext ceiling RUN FOLDER --out DIR",
    urgent=True,
)


COLUMNS = 4


def _gallery(stage: str, failures: list[Failure]) -> Figure:
    labels = [each.label.text if each.label else "" for each in failures]
    readings = [
        " ".join(word.text for word in sorted(each.words, key=lambda word: word.box)) for each in failures
    ]
    tiles = []
    for each, true, read in zip(failures, labels, readings, strict=True):
        if each.photo is not None:
            caption = f"{true or '(no label)'}  >  {read or '(not read)'}".replace("\n", " ")
            box = (each.label or each.words[0]).box
            tiles.append(close_up(each.photo, box, [each.label] if each.label else [], each.words, caption))
    missed = sum(map(bool, labels))
    caption = f"{counted(missed, 'labelled word')} lost here"
    if extra := len(failures) - missed:
        caption += f", and {counted(extra, 'word')} read where there is no label"
    return Figure(
        f"failures_{stage}",
        f"Failures of {stage}",
        f"{caption}. Labels are boxed in green, and wrong readings in red.",
        {"photo": [each.name for each in failures], "label": labels, "read": readings},
        Picture(pixels=sheet(tiles, COLUMNS)),
    )


def ocr_outcome(found: OcrCeiling) -> CeilingOutcome:
    outcome = ceiling_outcome(found.ceiling, found.kind)
    galleries = [_gallery(stage, failures) for stage, failures in found.failures.items() if failures]
    merged = "Some labels have no character boxes, so segmentation and classification share a row."
    return replace(
        outcome,
        figures=(*outcome.figures, *galleries),
        notes=(merged,) if MERGED in found.failures else (),
        metrics=found.metrics,
        intervals=found.intervals,
    )


def present(found: OcrCeiling, job: Job) -> CeilingOutcome:
    return replace(ocr_outcome(found), findings=() if job.settings.data.path else (SYNTHETIC,))
