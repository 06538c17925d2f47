"""Reach a verdict, and measure what to try next."""

from trynext.contracts.job import Job
from trynext.contracts.outcomes import Diagnosis
from trynext.stages.dispatch import for_task
from trynext.stages.files import diagnosis_record, write_json
from trynext.tables.writing import write_table


def run(job: Job) -> Diagnosis:
    diagnosis: Diagnosis = for_task("diagnose", job)
    write_json(job.out / "diagnosis.json", diagnosis_record(diagnosis, job.inputs))
    write_table(job.out / "suspects.csv", diagnosis.suspects)
    return diagnosis
