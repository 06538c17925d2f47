"""Split a table, or an image's pixels, for clustering."""

from dataclasses import replace
from pathlib import Path

from trynext.contracts.job import Job
from trynext.engines.scan import held
from trynext.tables.photos import SUFFIXES, load_photo
from trynext.tasks.clustering.image import CHANNELS, pixel_table
from trynext.tasks.clustering.outcomes import ImageSplit
from trynext.tasks.encoded import EncodedSplit
from trynext.tasks.splitting import split_table
from trynext.tasks.unsupervised import split_points


def _split_image(job: Job, path: Path) -> ImageSplit:
    settings = job.settings
    pixels, _ = load_photo(path)
    table = pixel_table(pixels, settings.split.seed)
    settings = settings.changed({"data.keep": CHANNELS})
    split = split_table(settings, held(table), "clustering")
    height, width, _ = pixels.shape
    rows = "its pixels" if len(table) == height * width else f"{len(table):,} of its pixels, drawn at random"
    notes = (f"The image is {width:,} by {height:,}. The rows are {rows}.", split.notes[0])
    return ImageSplit(**vars(replace(split, notes=notes, findings=(), exhibits=())), pixels=pixels)


def run(job: Job) -> EncodedSplit:
    path = Path(str(job.settings.data.path))
    if job.table is None and path.suffix.lower() in SUFFIXES:
        return _split_image(job, path)
    return split_points(job, "clustering")
