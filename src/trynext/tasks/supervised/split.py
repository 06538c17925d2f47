"""Split a table for regression or classification."""

from trynext.contracts.job import Job
from trynext.tasks import target
from trynext.tasks.encoded import EncodedSplit
from trynext.tasks.splitting import split_table, table_of


def run(job: Job) -> EncodedSplit:
    settings, table = job.settings, table_of(job)
    column = table[str(settings.data.target)]
    if settings.task == "classification" or (settings.task == "auto" and target.looks_like_classes(column)):
        return split_table(settings, table, "classification", target.classes(column, settings.data.positive))
    return split_table(settings, table, "regression", target.quantities(column))
