"""What the projection loses: by column, and in which CV rows."""

import numpy as np

from trynext.contracts.exhibit import Bars, Exhibit
from trynext.contracts.job import Job
from trynext.contracts.outcomes import Outcome
from trynext.tasks.encoded import EncodedSplit
from trynext.tasks.pca.outcomes import PcaSelection

SHOWN = 10
# Less than this share of the variance is rounding error.
NOTHING = 1e-9


def run(job: Job) -> Outcome:
    split: EncodedSplit = job.inputs["split"]
    selection: PcaSelection = job.inputs["select"]
    space, kept = selection.space, selection.components.first(selection.k)
    cv = split.cv[: space.rows_that_fit]
    x = space.points(cv)
    errors = kept.errors(x)
    columns, column = np.unique([column for _, column in space.names], return_inverse=True)
    if errors.sum() <= NOTHING * ((x - kept.mean) ** 2).sum():
        return Outcome(notes=("The components rebuild every CV row exactly.",))
    lost = np.bincount(column, errors.sum(axis=0)) / errors.sum()
    order = np.argsort(-lost, kind="stable")[:SHOWN]
    by_column = Exhibit(
        "reconstruction_by_column",
        "What reconstruction loses",
        f"{str(columns[order[0]])!r} loses most: it holds {lost[order[0]]:.0%} of the error on CV rows.",
        {"column": columns[order].tolist(), "share of error": lost[order]},
        Bars(label="column", value="share of error", x_label="Share of the squared error"),
    )
    totals = errors.sum(axis=1)
    worst = np.argsort(-totals, kind="stable")[:SHOWN]
    by_row = Exhibit(
        "worst_reconstructions",
        "Rows that are rebuilt worst",
        f"These {len(worst)} of {len(cv):,} CV rows hold {totals[worst].sum() / totals.sum():.0%} of the"
        " error.",
        {
            "row": cv.row[worst],
            "squared error": totals[worst],
            "mostly in": columns[column[errors[worst].argmax(axis=1)]].tolist(),
        },
    )
    return Outcome(exhibits=(by_column, by_row))
