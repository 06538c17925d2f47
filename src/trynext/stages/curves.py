"""Measure the error against the number of training rows."""

from trynext.contracts.job import Job
from trynext.contracts.outcomes import Outcome
from trynext.stages.dispatch import for_task


def run(job: Job) -> Outcome:
    return for_task("curves", job)
