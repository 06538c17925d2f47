"""The data that OCR trains on: artificial scenes, and the training part of the user's photos."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from trynext.evaluation.partition import CV, TEST, TRAIN
from trynext.ocr.folder import PhotoFolder
from trynext.ocr.options import OcrOptions
from trynext.ocr.photo_set import Labelled, PhotoSet
from trynext.ocr.synthesis.scenes import Studio
from trynext.tasks.job import Job
from trynext.tasks.outcomes import Split


@dataclass(frozen=True, kw_only=True)
class Synthesis(Split):
    """`parts` is for the lines of the user's labels.jsonl or, without a folder, for the artificial scenes."""

    scenes: PhotoSet
    photos: PhotoSet  # the user's training photos
    held_out: tuple[PhotoSet, ...]  # artificial CV and test scenes, if the user has no photos
    typefaces: int

    @property
    def kind(self) -> str:
        return "synthetic CV scene" if self.held_out else "CV photo"

    def held_out_photos(self, part: int, folder: str | None) -> Iterator[Labelled]:
        if folder is None:
            return iter(self.held_out[part - CV])
        return PhotoFolder.open(Path(folder)).photos(np.flatnonzero(self.parts == part))


TRAINING_PIXELS, TRAINING_QUALITY = 1_200_000, 95  # how the user's training photos are kept


def run(job: Job) -> Synthesis:

    settings, progress = job.settings, job.progress
    options = OcrOptions.of(settings.ocr_options)
    options.check()
    if settings.data.path is None:
        photos = PhotoSet.of([])
        parts = np.repeat([TRAIN, CV, TEST], [options.scenes, *[options.held_out_scenes] * 2])

    else:
        folder = PhotoFolder.open(Path(settings.data.path))
        parts = folder.parts(settings.split)
        for _ in folder.photos(np.flatnonzero(parts != TRAIN), kept_pixels=1):
            pass  # a damaged photo should stop the run now, not after training
        training = folder.photos(np.flatnonzero(parts == TRAIN), TRAINING_PIXELS)
        photos = PhotoSet.of((photo, words, TRAINING_QUALITY) for photo, words in training)

    studio = Studio(photos, settings.seed)
    scenes = studio.photo_set(TRAIN, options.scenes, progress)
    held_out = (
        () if len(photos) else tuple(studio.photo_set(part, options.held_out_scenes) for part in (CV, TEST))
    )
    return Synthesis(
        task="ocr",
        parts=parts,
        scenes=scenes,
        photos=photos,
        held_out=held_out,
        typefaces=len(studio.faces),
    )
