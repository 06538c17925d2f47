"""Look at what the chosen model gets wrong on CV rows."""

from trynext.contracts.job import Job
from trynext.contracts.outcomes import Outcome
from trynext.stages.dispatch import for_task


def run(job: Job) -> Outcome:
    return for_task("errors", job)
