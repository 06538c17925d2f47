"""The columns and the CV rows that PCA rebuilds worst."""

import numpy as np

from trynext.report.figure import Bars, Figure
from trynext.tasks.job import Job
from trynext.tasks.outcomes import Outcome
from trynext.tasks.pca.errors import ReconstructionErrors

SHOWN = 10


def present(found: ReconstructionErrors | None, job: Job) -> Outcome:
    if found is None:
        return Outcome(notes=("The components rebuild every CV row exactly.",))
    lost, totals = found.by_column / found.by_column.sum(), found.by_row
    order, worst = (np.argsort(-each, kind="stable")[:SHOWN] for each in (lost, totals))
    by_column = Figure(
        "reconstruction_by_column",
        "What reconstruction loses",
        f"{found.columns[order[0]]!r} loses most: it holds {lost[order[0]]:.0%} of the error on CV rows.",
        {"column": [found.columns[j] for j in order], "share of error": lost[order]},
        Bars(label="column", value="share of error", x_label="Share of the squared error"),
    )
    by_row = Figure(
        "worst_reconstructions",
        "Rows that are rebuilt worst",
        f"These {len(worst)} of {len(totals):,} CV rows hold"
        f" {totals[worst].sum() / totals.sum():.0%} of the error.",
        {
            "row": found.row[worst],
            "squared error": totals[worst],
            "mostly in": [found.columns[j] for j in found.mostly_in[worst]],
        },
    )
    return Outcome(figures=(by_column, by_row))
