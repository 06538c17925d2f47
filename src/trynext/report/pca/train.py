"""The kept components: maps of the rows, and loadings."""

from dataclasses import replace

import numpy as np

from trynext.formatting import listed
from trynext.models.pca import Components
from trynext.report.figure import Figure, Heatmap
from trynext.report.row_maps import MAP_ROWS, map_of, target_bands
from trynext.tasks.job import Job
from trynext.tasks.outcomes import Finding, Training
from trynext.tasks.pca.train import PcaTraining

MOST_COMPONENTS, MOST_FEATURES = 8, 20


def loadings(components: Components, names: list[str]) -> Figure:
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
    return Figure(
        "loadings", "Loadings", caption, table, Heatmap(x="component", y="feature", value="loading")
    )


def present(result: PcaTraining, job: Job) -> Training:
    shown, model = job.inputs["split"].train[:MAP_ROWS], result.model
    x, bands = model.space.points(shown), target_bands(shown.data, job.settings.data.target)
    names = [name for name, _ in model.space.names]
    figures = [
        map_of("map_2d", "The first two components", model.components, x, bands),
        loadings(model.kept, names),
    ]
    if model.components.k >= 3:
        figures.append(map_of("map_3d", "The first three components", model.components, x, bands, axes=3))
    findings = []
    if outlier := result.outlier:
        message = (
            f"Row {outlier.row} alone makes {outlier.share_of_error:.0%} of the test error:"
            f" its {outlier.column!r}"
            " is far from the training rows'."
        )
        findings.append(Finding("outliers", (outlier.column,), message))
    return replace(result.training, figures=tuple(figures), findings=tuple(findings))
