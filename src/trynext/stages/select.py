"""Fit the candidates on training rows and choose one on CV rows."""

from dataclasses import asdict

from trynext.contracts.job import Job
from trynext.contracts.outcomes import Selection
from trynext.stages.dispatch import for_task
from trynext.stages.files import write_json


def run(job: Job) -> Selection:
    selection: Selection = for_task("select", job)
    record = {
        "metric": selection.metric,
        "chosen": asdict(selection.chosen),
        "candidates": [asdict(candidate) for candidate in selection.candidates],
    }
    write_json(job.out / "selection.json", record)
    return selection
