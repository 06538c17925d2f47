"""Rows drawn in two or three principal components, coloured by a target that the model never saw."""

import numpy as np

from trynext.arrays import Array
from trynext.data.dataset import Dataset
from trynext.formatting import counted
from trynext.models.pca import Components
from trynext.report.figure import Figure, Points

MAP_ROWS = 2000


def map_of(
    name: str, title: str, components: Components, x: Array, series: list[str] | None, axes: int = 2
) -> Figure:
    """The points `x` along the first `axes` components."""
    shown = min(axes, components.k)
    z, shares = np.zeros((len(x), axes)), np.zeros(axes)
    z[:, :shown] = components.first(shown).project(x)
    shares[:shown] = np.diff(components.retained[:shown], prepend=0)
    table: dict = {f"z{j}": column for j, column in enumerate(z.T, 1)} | ({"group": series} if series else {})
    labels = [f"z{j} ({share:.0%} of the variance)" for j, share in enumerate(shares, 1)]
    chart = Points(
        x="z1",
        y="z2",
        z="z3" if axes == 3 else None,
        series="group" if series else None,
        x_label=labels[0],
        y_label=labels[1],
        z_label=labels[2] if axes == 3 else "",
    )
    caption = f"{counted(len(x), 'training row')} on axes that hold {shares.sum():.0%} of the variance."
    if shares.sum() < 0.7:
        caption += " Rows that look close here may differ in the rest."
    return Figure(name, title, caption, table, chart)


MOST_GROUPS = 10


def target_bands(data: Dataset, column: str | None) -> list[str] | None:
    """The target, which the model never sees, in a few groups to show beside its results."""
    if column is None:
        return None
    cells = data.cells([column])[column]
    texts = np.array(cells.texts(), object)
    values, counts = np.unique(texts, return_counts=True)
    if cells.kind == "string" or len(values) <= MOST_GROUPS:
        common = set(values[np.argsort(-counts, kind="stable")[:MOST_GROUPS]])
        return [(text or "(blank)") if text in common else "(other)" for text in texts]
    thirds = np.searchsorted(np.nanquantile(cells.values, [1 / 3, 2 / 3]), cells.values)
    names = [f"low {column}", f"middle {column}", f"high {column}", "(blank)"]
    return [names[third] for third in np.where(cells.blank, 3, thirds)]
