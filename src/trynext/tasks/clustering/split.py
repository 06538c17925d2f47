"""Split a table, or an image's pixels, for clustering."""

from dataclasses import replace
from pathlib import Path

from trynext.data.engines.scan import held
from trynext.data.readers.photos import SUFFIXES, load_photo
from trynext.tasks.clustering.image import CHANNELS, pixel_table
from trynext.tasks.clustering.outcomes import ImageSplit
from trynext.tasks.job import Job
from trynext.tasks.tabular import unsupervised
from trynext.tasks.tabular.split import SplitResult, split_table


def _split_image(job: Job, path: Path) -> SplitResult:
    settings = job.settings
    pixels, _ = load_photo(path)
    table = pixel_table(pixels, settings.split.seed)
    settings = settings.changed({"data.keep": CHANNELS})
    result = split_table(settings, held(table), "clustering")
    return replace(result, split=ImageSplit(**vars(result.split), pixels=pixels))


def run(job: Job) -> SplitResult:
    path = Path(str(job.settings.data.path))
    if job.table is None and path.suffix.lower() in SUFFIXES:
        return _split_image(job, path)
    return unsupervised.run(job)
