"""Read the data and split it into train, CV and test parts."""

from trynext.contracts.job import Job
from trynext.contracts.outcomes import Split
from trynext.stages.dispatch import for_task
from trynext.stages.files import write_split


def run(job: Job) -> Split:
    split: Split = for_task("split", job)
    write_split(job.out, split.parts)
    return split
