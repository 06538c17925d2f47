"""The scree plot, the loadings, and rows drawn in two or three components."""

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.exhibit import Exhibit, Guide, Heatmap, Lines, Points
from trynext.contracts.wording import counted, listed
from trynext.models.pca import Components

MAP_ROWS = 2000
MOST_COMPONENTS, MOST_FEATURES = 8, 20


def map_of(
    name: str, title: str, components: Components, x: Array, series: list[str] | None, axes: int = 2
) -> Exhibit:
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
    return Exhibit(name, title, caption, table, chart)


def scree(components: Components, cv_retained: Array, k: int) -> Exhibit:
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
    return Exhibit("scree", "Scree plot", caption, table, chart)


def loadings(components: Components, names: list[str]) -> Exhibit:
    directions = components.directions[:, :MOST_COMPONENTS]
    weight = directions**2 @ components.variances[: directions.shape[1]]
    shown = np.sort(np.argsort(-weight, kind="stable")[:MOST_FEATURES])
    table: dict = {
        "component": [f"z{c}" for _ in shown for c in range(1, directions.shape[1] + 1)],
        "feature": [names[j] for j in shown for _ in range(directions.shape[1])],
        "loading": directions[shown].ravel(),
    }
    leading = [names[j] for j in np.argsort(-np.abs(directions[:, 0]), kind="stable")[:3]]
    caption = f"Each feature's weight in the first components. z1 draws most on {listed(leading)}."
    return Exhibit(
        "loadings", "Loadings", caption, table, Heatmap(x="component", y="feature", value="loading")
    )
