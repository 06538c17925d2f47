"""The notes of any table's split, and the columns that an anomaly detector does not use as they are."""

from dataclasses import replace

from trynext.formatting import listed
from trynext.report import split as table_notes
from trynext.tasks.anomaly.outcomes import AnomalySplit
from trynext.tasks.job import Job
from trynext.tasks.tabular.outcomes import TableSplit
from trynext.tasks.tabular.split import SplitResult


def present(result: SplitResult, job: Job) -> TableSplit:
    split, notes = table_notes.present(result, job), []
    assert isinstance(split, AnomalySplit)
    if split.texts:
        notes.append(f"Free text is not used to detect anomalies, so {listed(split.texts)} was left out.")
    if split.times:
        notes.append(
            f"Being early or late in {listed(split.times)} is not strange; only a rare hour, day or month is."
        )
    return replace(split, notes=(*split.notes, *notes))
