"""The scree plot."""

from dataclasses import replace

import numpy as np

from trynext.arrays import Array
from trynext.formatting import counted
from trynext.models.pca import Components
from trynext.report.figure import Figure, Guide, Lines
from trynext.tasks.job import Job
from trynext.tasks.pca.select import PcaSelection


def scree(components: Components, cv_retained: Array, k: int) -> Figure:
    retained, ks = components.retained, np.arange(1, components.k + 1)
    lines = {
        "each component": np.diff(retained, prepend=0),
        "retained, train": retained,
        "retained, CV": cv_retained,
    }
    table: dict = {
        "k": np.tile(ks, len(lines)),
        "series": [name for name in lines for _ in ks],
        "share": np.concatenate(list(lines.values())),
    }
    needs = ", ".join(f"{share:.0%} takes {components.needed_for(share)}" for share in (0.5, 0.9, 0.95, 0.99))
    caption = f"The first component holds {retained[0]:.0%} of the training variance; {needs}."
    chart = Lines(
        x="k",
        y="share",
        series="series",
        guides=(Guide(label="chosen", x=k),),
        x_label="Components",
        y_label="Share of the variance",
    )
    return Figure("scree", "Scree plot", caption, table, chart)


def present(selection: PcaSelection, job: Job) -> PcaSelection:
    k, notes = selection.model.k, []
    if k < (job.settings.pca.components or 0):
        notes.append(f"k was capped at {k}: the training rows vary in only {counted(k, 'direction')}.")
    return replace(
        selection, notes=tuple(notes), figures=(scree(selection.model.components, selection.cv_retained, k),)
    )
