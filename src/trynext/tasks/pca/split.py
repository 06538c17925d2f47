"""Split a table for PCA. A target, if one is named, is no feature."""

from trynext.contracts.job import Job
from trynext.tasks.encoded import EncodedSplit
from trynext.tasks.scanning import open_table
from trynext.tasks.splitting import split_table


def run(job: Job) -> EncodedSplit:
    with open_table(job) as scan:
        return split_table(job.settings, scan, "pca")
