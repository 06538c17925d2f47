"""Analyse ceilings on the CV photos, then score the finished pipeline on every part."""

from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from trynext.contracts.job import Job
from trynext.contracts.outcomes import CV, TEST, Finding
from trynext.diagnostics.ceiling_table import CeilingOutcome
from trynext.ocr.ceiling import analyse, has_character_boxes
from trynext.ocr.folder import PhotoFolder
from trynext.ocr.scoring import f1_interval, tally, word_scores
from trynext.stages.files import write_json, write_metrics

MOST_TRAINING_PHOTOS = 150  # that are scored
SYNTHETIC = Finding(
    "synthetic",
    (),
    "These figures were measured on synthetic scenes, and real photos will differ. To measure on"
    " your own labelled photos, run: trynext ceiling RUN FOLDER --out DIR",
    urgent=True,
)


def run(job: Job) -> CeilingOutcome:
    synthesis, reader = job.inputs["ocr_synthesize"], job.inputs["ocr_train"].predictor
    path, rows = job.settings.data.path, np.flatnonzero(synthesis.parts == CV).tolist()
    if path is None:
        names, separate, unit = [f"scene {row}" for row in rows], True, np.arange(len(synthesis.parts))
        training = synthesis.scenes.first(len(rows))
    else:
        folder = PhotoFolder.open(Path(path))
        names, separate = (
            [folder.records[row]["image"] for row in rows],
            has_character_boxes(map(folder.labels, rows)),
        )
        unit, training = folder.units(job.settings.split.group), synthesis.photos
    cv = synthesis.held_out_photos(CV, path)
    outcome = analyse(reader, cv, names, separate, synthesis.kind, unit[rows].tolist(), job.progress)
    train, test = (
        np.array([tally(reader.read(photo), labels) for photo, labels in photos])
        for photos in (islice(training, MOST_TRAINING_PHOTOS), synthesis.held_out_photos(TEST, path))
    )
    outcome = replace(
        outcome,
        metrics={"train": word_scores(train), **outcome.metrics, "test": word_scores(test)},
        intervals={
            **outcome.intervals,
            "test": {"f1": f1_interval(test, unit[synthesis.parts == TEST].tolist())},
        },
        findings=() if path else (SYNTHETIC,),
    )
    write_json(job.out / "ceiling.json", outcome.ceiling.record() | {"synthetic": path is None})
    write_metrics(job.out, outcome)
    return outcome
