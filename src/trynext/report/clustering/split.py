"""What the split tells the user about an image. A table's notes are those of any task."""

from dataclasses import replace

from trynext.report import split as table_notes
from trynext.report.split import sizes_note
from trynext.tasks.clustering.outcomes import ImageSplit
from trynext.tasks.job import Job
from trynext.tasks.tabular.outcomes import TableSplit
from trynext.tasks.tabular.split import SplitResult


def present(result: SplitResult, job: Job) -> TableSplit:
    split = result.split
    if not isinstance(split, ImageSplit):
        return table_notes.present(result, job)
    height, width, _ = split.pixels.shape
    rows = (
        "its pixels"
        if len(split.table) == height * width
        else f"{len(split.table):,} of its pixels, drawn at random"
    )
    return replace(
        split,
        notes=(
            f"The image is {width:,} by {height:,}. The rows are {rows}.",
            sizes_note(job.settings, result.assignment.sizes),
        ),
    )
