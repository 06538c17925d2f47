"""The data that OCR trains on: artificial scenes, and the training part of the user's photos."""

from pathlib import Path

import numpy as np

from trynext.contracts.exhibit import Exhibit, Picture
from trynext.contracts.job import Progress
from trynext.contracts.outcomes import CV, TEST, TRAIN
from trynext.contracts.settings import Settings
from trynext.contracts.wording import counted
from trynext.ocr.album import Album
from trynext.ocr.folder import PhotoFolder
from trynext.ocr.options import Options
from trynext.ocr.outcomes import Synthesis
from trynext.ocr.pictures import TRUE, annotated, sheet
from trynext.ocr.synthesis.scenes import Studio

TRAINING_PIXELS, TRAINING_QUALITY = 1_200_000, 95  # how the user's training photos are kept


def synthesise(settings: Settings, progress: Progress) -> Synthesis:
    options = Options.of(settings.ocr_options)
    options.check()
    if settings.data.path is None:
        photos = Album.of([])
        parts = np.repeat([TRAIN, CV, TEST], [options.scenes, *[options.held_out_scenes] * 2])
        note = "No photos were given, so the CV and test scenes are artificial too."
    else:
        folder = PhotoFolder.open(Path(settings.data.path))
        parts = folder.parts(settings.split)
        for _ in folder.photos(np.flatnonzero(parts != TRAIN), kept_pixels=1):
            pass  # a damaged photo should stop the run now, not after training
        training = folder.photos(np.flatnonzero(parts == TRAIN), TRAINING_PIXELS)
        photos = Album.of((photo, words, TRAINING_QUALITY) for photo, words in training)
        note = "Your photos are split into {:,} for training, {:,} for CV and {:,} for the test.".format(
            *np.bincount(parts)
        )
    studio = Studio(photos, settings.seed)
    scenes = studio.album(TRAIN, options.scenes, progress)
    held_out = (
        () if len(photos) else tuple(studio.album(part, options.held_out_scenes) for part in (CV, TEST))
    )
    contact_sheet = Exhibit(
        "contact_sheet",
        "Artificial data",
        f"A few of {counted(len(scenes), 'scene')}, which hold {sum(scenes.word_counts):,} words drawn"
        f" from {len(studio.faces)} typefaces. Each word's box and cuts are known exactly, and marked here.",
        {},
        Picture(
            pixels=sheet([np.asarray(annotated(*scene, TRUE, named=False)) for scene in scenes.first(9)], 3)
        ),
    )
    return Synthesis(
        task="ocr",
        parts=parts,
        scenes=scenes,
        photos=photos,
        held_out=held_out,
        exhibits=(contact_sheet,),
        notes=(note,),
    )
