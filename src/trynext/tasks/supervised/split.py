"""Split a table for regression or classification."""

from trynext.data import target
from trynext.tasks.job import Job
from trynext.tasks.tabular.scanning import open_table
from trynext.tasks.tabular.split import SplitResult, split_table


def run(job: Job) -> SplitResult:
    settings, task = job.settings, job.settings.task
    with open_table(job) as scan:
        column = target.tally(scan, str(settings.data.target))
        if task == "classification" or (task == "auto" and target.looks_like_classes(column)):
            return split_table(
                settings, scan, "classification", target.classes(column, settings.data.positive)
            )
        return split_table(settings, scan, "regression", target.quantities(column))
