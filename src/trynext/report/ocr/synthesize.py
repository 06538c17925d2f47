"""A contact sheet of the artificial scenes, and how the user's photos were split."""

from dataclasses import replace

import numpy as np

from trynext.formatting import counted
from trynext.report.figure import Figure, Picture
from trynext.report.ocr.pictures import TRUE, annotated, sheet
from trynext.tasks.job import Job
from trynext.tasks.ocr.synthesize import Synthesis


def present(synthesis: Synthesis, job: Job) -> Synthesis:
    scenes, note = synthesis.scenes, "No photos were given, so the CV and test scenes are artificial too."
    if not synthesis.held_out:
        note = "Your photos are split into {:,} for training, {:,} for CV and {:,} for the test.".format(
            *np.bincount(synthesis.parts)
        )
    caption = (
        f"A few of {counted(len(scenes), 'scene')}, which hold {sum(scenes.word_counts):,} words drawn"
        f" from {synthesis.typefaces} typefaces. Each word's box and cuts are known exactly, and marked here."
    )
    pixels = sheet([np.asarray(annotated(*scene, TRUE, named=False)) for scene in scenes.first(9)], 3)
    return replace(
        synthesis,
        notes=(note,),
        figures=(Figure("contact_sheet", "Artificial data", caption, {}, Picture(pixels=pixels)),),
    )
