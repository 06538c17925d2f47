"""Ceiling analysis of the OCR pipeline, with its failures by the stage at fault."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np

from trynext.diagnostics.ceiling import INPUT, ExampleRun, Stage, ceiling_analysis
from trynext.diagnostics.ceiling_table import Ceiling
from trynext.evaluation.partition import CV, TEST
from trynext.evaluation.scores import Estimate
from trynext.ocr import truth
from trynext.ocr.folder import PhotoFolder
from trynext.ocr.photo import Photo
from trynext.ocr.photo_set import Labelled
from trynext.ocr.reader import Reader
from trynext.ocr.scoring import Tally, counts, f1, f1_interval, match, tally, word_scores
from trynext.ocr.words import Word, shared_area
from trynext.progress import Progress, silent
from trynext.tasks.job import Job

MERGED = "segmentation+classification"
# A stage's first few failures keep their photo, to be shown.
MOST_SHOWN, SHOWN_OF_A_PHOTO = 12, 2


def has_character_boxes(labels: Iterable[Sequence[Word]]) -> bool:
    return all(word.cuts for words in labels for word in words if counts(word))


def stages_of(reader: Reader, separate: bool) -> dict[str, Stage]:
    """Without character boxes nothing can stand in for segmentation alone, so the last two stages merge."""
    detection = {"detection": Stage(reader.detector.detect, lambda labels, photo: truth.detect(labels))}
    if not separate:
        return detection | {
            MERGED: Stage(
                lambda photo, regions: reader.classifier.classify(
                    photo, reader.segmenter.segment(photo, regions)
                ),
                lambda labels, photo, regions: truth.recognise(regions, labels),
                (INPUT, "detection"),
            )
        }
    return detection | {
        "segmentation": Stage(
            reader.segmenter.segment,
            lambda labels, photo, regions: truth.segment(regions, labels),
            (INPUT, "detection"),
        ),
        "classification": Stage(
            reader.classifier.classify,
            lambda labels, photo, segmented: truth.classify(segmented, labels),
            (INPUT, "segmentation"),
        ),
    }


def failures(trial: ExampleRun) -> Iterator[tuple[str, Word | None, list[Word]]]:
    """The stage at fault, the label that was missed, and what was read there.

    A missed word is charged to the first row of the table that reads it. A word read where nothing is
    labelled is charged to detection.
    """
    stages = list(trial.stages)
    _, missed, wrong = match(trial.output(), trial.truth)
    rows = [match(trial.output(stages[:count]), trial.truth)[0] for count in range(1, len(stages))]
    for label in missed:
        stage = next(
            (stage for stage, found in zip(stages, rows, strict=False) if label in found), stages[-1]
        )
        yield stage, label, [word for word in wrong if shared_area(word.box, label.box)]
    for word in wrong:
        if not any(shared_area(word.box, label.box) for label in missed):
            yield stages[0], None, [word]


MOST_TRAINING_PHOTOS = 150  # that are scored


@dataclass(frozen=True)
class Failure:
    name: str  # of the photo
    label: Word | None  # that was missed
    words: list[Word]  # that were read there
    photo: Photo | None


@dataclass(frozen=True)
class OcrCeiling:
    ceiling: Ceiling
    failures: dict[str, list[Failure]]  # by stage
    kind: str  # what the photos are, as in "CV photo"
    metrics: dict[str, dict[str, float]]
    intervals: dict[str, dict[str, Estimate]]


def analyse(
    reader: Reader,
    photos: Iterable[Labelled],
    names: Sequence[str],
    separate: bool,
    kind: str,
    groups: Sequence[int] | None = None,
    progress: Progress = silent,
) -> OcrCeiling:
    """The photos are scored as the CV part."""
    stages = stages_of(reader, separate)
    found: dict[str, list[Failure]] = {stage: [] for stage in stages}
    tallies: list[Tally] = []

    def watch(trial: ExampleRun) -> None:
        name = names[len(tallies)]
        for stage, label, words in failures(trial):
            shown = [each.name for each in found[stage] if each.photo is not None]
            keep = len(shown) < MOST_SHOWN and shown.count(name) < SHOWN_OF_A_PHOTO
            found[stage].append(Failure(name, label, words, trial.example if keep else None))
        tallies.append(tally(trial.output(), trial.truth))
        progress(f"photo {len(tallies):,} of {len(names):,}", len(tallies) / len(names))

    ceiling = ceiling_analysis(
        stages, photos, tally, metric=f1, name="word F1", groups=groups, copy=False, watch=watch
    )
    table = np.array(tallies)
    return OcrCeiling(
        ceiling, found, kind, {"cv": word_scores(table)}, {"cv": {"f1": f1_interval(table, groups)}}
    )


def run(job: Job) -> OcrCeiling:
    """Analyse ceilings on the CV photos, then score the finished pipeline on every part."""
    synthesis, reader = job.inputs["ocr_synthesize"], job.inputs["ocr_train"].predictor
    path, rows = job.settings.data.path, np.flatnonzero(synthesis.parts == CV).tolist()
    if path is None:
        names, separate, group = [f"scene {row}" for row in rows], True, np.arange(len(synthesis.parts))
        training = synthesis.scenes.first(len(rows))
    else:
        folder = PhotoFolder.open(Path(path))
        names, separate = (
            [folder.records[row]["image"] for row in rows],
            has_character_boxes(map(folder.labels, rows)),
        )
        group, training = folder.groups(job.settings.split.group), synthesis.photos
    cv = synthesis.held_out_photos(CV, path)
    found = analyse(reader, cv, names, separate, synthesis.kind, group[rows].tolist(), job.progress)
    train, test = (
        np.array([tally(reader.read(photo), labels) for photo, labels in photos])
        for photos in (islice(training, MOST_TRAINING_PHOTOS), synthesis.held_out_photos(TEST, path))
    )
    return replace(
        found,
        metrics={"train": word_scores(train), **found.metrics, "test": word_scores(test)},
        intervals={
            **found.intervals,
            "test": {"f1": f1_interval(test, group[synthesis.parts == TEST].tolist())},
        },
    )
