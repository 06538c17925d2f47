"""Ceiling analysis of the OCR pipeline, with a gallery of its failures by the stage at fault."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.exhibit import Exhibit, Picture
from trynext.contracts.job import Progress, silent
from trynext.contracts.wording import counted
from trynext.diagnostics.ceiling import INPUT, Stage, Trial, ceiling_analysis
from trynext.diagnostics.ceiling_table import CeilingOutcome
from trynext.ocr import truth
from trynext.ocr.album import Labelled
from trynext.ocr.pictures import close_up, sheet
from trynext.ocr.reader import Reader
from trynext.ocr.scoring import Tally, counts, f1, f1_interval, match, tally, word_scores
from trynext.ocr.words import Word, shared_area

MERGED = "segmentation+classification"
MOST_TILES, TILES_A_PHOTO, COLUMNS = 12, 2, 4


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


def failures(trial: Trial) -> Iterator[tuple[str, Word | None, list[Word]]]:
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


@dataclass
class Gallery:
    """One stage's failures: all in a table, and the first few as pictures."""

    tiles: list[Array] = field(default_factory=list)
    rows: list[tuple[str, str, str]] = field(default_factory=list)

    def add(self, trial: Trial, name: str, label: Word | None, words: list[Word]) -> None:
        true, read = (
            label.text if label else "",
            " ".join(word.text for word in sorted(words, key=lambda w: w.box)),
        )
        if len(self.tiles) < MOST_TILES and sum(row[0] == name for row in self.rows) < TILES_A_PHOTO:
            caption = f"{true or '(no label)'}  >  {read or '(not read)'}".replace("\n", " ")
            self.tiles.append(
                close_up(trial.example, (label or words[0]).box, [label] if label else [], words, caption)
            )
        self.rows.append((name, true, read))

    def exhibit(self, stage: str) -> Exhibit:
        missed = sum(bool(true) for _, true, _ in self.rows)
        caption = f"{counted(missed, 'labelled word')} lost here"
        if extra := len(self.rows) - missed:
            caption += f", and {counted(extra, 'word')} read where there is no label"
        return Exhibit(
            f"failures_{stage}",
            f"Failures of {stage}",
            f"{caption}. Labels are boxed in green, and wrong readings in red.",
            dict(zip(("photo", "label", "read"), map(list, zip(*self.rows, strict=True)), strict=True)),
            Picture(pixels=sheet(self.tiles, COLUMNS)),
        )


def analyse(
    reader: Reader,
    photos: Iterable[Labelled],
    names: Sequence[str],
    separate: bool,
    kind: str,
    groups: Sequence[int] | None = None,
    progress: Progress = silent,
) -> CeilingOutcome:
    """`kind` says what the photos are, as in "CV photo". The outcome's metrics hold them as the CV part."""
    stages = stages_of(reader, separate)
    galleries = {stage: Gallery() for stage in stages}
    tallies: list[Tally] = []

    def watch(trial: Trial) -> None:
        for stage, label, words in failures(trial):
            galleries[stage].add(trial, names[len(tallies)], label, words)
        tallies.append(tally(trial.output(), trial.truth))
        progress(f"photo {len(tallies):,} of {len(names):,}", len(tallies) / len(names))

    ceiling = ceiling_analysis(
        stages, photos, tally, metric=f1, name="word F1", groups=groups, copy=False, watch=watch
    )
    outcome = ceiling.outcome(kind)
    exhibits = [gallery.exhibit(stage) for stage, gallery in galleries.items() if gallery.rows]
    merged = "Some labels have no character boxes, so segmentation and classification share a row."
    return replace(
        outcome,
        exhibits=(*outcome.exhibits, *exhibits),
        notes=() if separate else (merged,),
        metrics={"cv": word_scores(np.array(tallies))},
        intervals={"cv": {"f1": f1_interval(np.array(tallies), groups)}},
    )
