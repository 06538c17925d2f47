"""What the projection loses: by column, and in which CV rows."""

from dataclasses import dataclass

import numpy as np

from trynext.arrays import Array
from trynext.models.pca import PcaModel
from trynext.settings.thresholds import ROUNDING
from trynext.tasks.job import Job


@dataclass(frozen=True)
class ReconstructionErrors:
    columns: list[str]
    by_column: Array  # the squared error in each
    row: Array
    by_row: Array
    mostly_in: Array  # for each row, the index of the column with its largest error


def run(job: Job) -> ReconstructionErrors | None:
    """None if the components rebuild every row, but for rounding."""
    model: PcaModel = job.inputs["select"].model
    cv = job.inputs["split"].cv[: model.space.rows_that_fit]
    x = model.space.points(cv)
    errors = model.kept.errors(x)
    if errors.sum() <= ROUNDING * ((x - model.components.mean) ** 2).sum():
        return None
    columns, column = np.unique([column for _, column in model.space.names], return_inverse=True)
    by_column = np.bincount(column, errors.sum(axis=0))
    return ReconstructionErrors(
        columns.tolist(), by_column, cv.row, errors.sum(axis=1), column[errors.argmax(axis=1)]
    )
