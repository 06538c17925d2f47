"""Split a table for PCA."""

from trynext.contracts.job import Job
from trynext.tasks.encoded import EncodedSplit
from trynext.tasks.unsupervised import split_points


def run(job: Job) -> EncodedSplit:
    return split_points(job, "pca")
