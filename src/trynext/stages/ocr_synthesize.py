"""Make artificial scenes, and split the user's photos."""

from trynext.contracts.job import Job
from trynext.contracts.outcomes import Outcome
from trynext.ocr import extra
from trynext.stages.files import write_split


def run(job: Job) -> Outcome:
    extra.require(extra.TRAINING)
    from trynext.ocr.synthesis.making import synthesise

    synthesis = synthesise(job.settings, job.progress)
    write_split(job.out, synthesis.parts)
    return synthesis
