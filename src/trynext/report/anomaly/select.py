"""The candidates of an anomaly detector, and its features before and after their transforms."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from trynext.arrays import Array
from trynext.data.features import Features
from trynext.evaluation.metric import Metric
from trynext.evaluation.metrics import find_metric
from trynext.formatting import counted, number
from trynext.models.anomaly.density import SAMPLE_ROWS, Density
from trynext.models.anomaly.transforms import learn_transforms
from trynext.models.learner import Candidate
from trynext.report.advice import skipped_notes
from trynext.report.figure import Figure, Heatmap, Histograms
from trynext.tasks.anomaly.outcomes import AnomalySelection
from trynext.tasks.anomaly.scoring import is_labelled
from trynext.tasks.job import Job

SHOWN_FEATURES, BINS = 4, 30


def candidates_grid(candidates: Sequence[Candidate], chosen: Candidate, metric: Metric) -> Figure:
    best: dict[tuple[str, str], float] = {}
    for candidate in candidates:
        key = candidate.model, candidate.params["transform"]
        best[key] = min(best.get(key, candidate.cv), candidate.cv, key=metric.sort_key)
    label = metric.label
    table: dict = {
        "model": [model for model, _ in best],
        "transform": [transform for _, transform in best],
        label: list(best.values()),
    }
    caption = (
        f"CV {label}; {'higher' if metric.higher_is_better else 'lower'} is better."
        f" The best is {chosen.model} with the"
        f" transform {chosen.params['transform']!r}, at {number(chosen.cv, 3)}."
    )
    chart = Heatmap(x="transform", y="model", value=label, x_label="Transform")
    return Figure("transforms_tried", "Models and transforms", caption, table, chart)


def _bins(values: Array) -> tuple[Array, Array, Array]:
    """Bin centres, their densities, and the density of the fitted Gaussian there."""
    low, high = np.quantile(values, [0.001, 0.999])
    bins = min(BINS, len(np.unique(values)))
    counts, edges = np.histogram(values, bins, (low, high) if high > low else None)
    centres, deviation = (edges[:-1] + edges[1:]) / 2, values.std()
    bell = np.exp(-(((centres - values.mean()) / deviation) ** 2) / 2) / (deviation * math.sqrt(2 * math.pi))
    return centres, counts / len(values) / np.diff(edges), bell


def _misshape(x: Array) -> Array:
    """Each column's Jarque-Bera distance from a Gaussian's skew and tails."""
    z = (x - np.nanmean(x, axis=0)) / np.nanstd(x, axis=0)
    return np.nanmean(z**3, axis=0) ** 2 + (np.nanmean(z**4, axis=0) - 3) ** 2 / 4


def histograms(density: Density, train: Features) -> Iterator[Figure]:
    x, transforms = density.measures(train[:SAMPLE_ROWS]), density.transforms
    varied = np.flatnonzero(np.fmax.reduce(x, axis=0) > np.fmin.reduce(x, axis=0))
    if not len(varied):
        return
    caption = f"{transforms.changed.sum()} of {counted(x.shape[1], 'numeric feature')} were transformed."
    if not transforms.changed.any():
        transforms = learn_transforms(x, "power")
        caption = "No feature was transformed."
        if transforms.changed.any():
            caption += " The right-hand side shows what a power transform would have done."
    after = transforms(x)
    strange = _misshape(x[:, varied])
    order = np.lexsort(
        (-strange, (_misshape(after[:, varied]) + 0.1) / (strange + 0.1), ~transforms.changed[varied])
    )
    panels = {}
    for j in varied[order][: min(SHOWN_FEATURES, int(transforms.changed.sum()) or SHOWN_FEATURES)].tolist():
        name, present = density.measures.names[j], ~np.isnan(x[:, j])
        panels[name] = _bins(x[present, j])
        if transforms.changed[j]:
            panels[f"{name}: {transforms.describe(j)}"] = _bins(after[present, j])
    centre, height, bell = (np.concatenate(column) for column in zip(*panels.values(), strict=True))
    table: dict = {"feature": [name for name, bins in panels.items() for _ in bins[0]]}
    table |= {"value": centre, "density": height, "Gaussian": bell}
    chart = Histograms(panel="feature", x="value", y="density", curve="Gaussian")
    caption += " Bars are training rows, and the line is a Gaussian with their mean and variance."
    yield Figure("histograms", "Features before and after their transforms", caption, table, chart)


def present(selection: AnomalySelection, job: Job) -> AnomalySelection:
    split, notes = job.inputs["split"], skipped_notes(selection.unsupported)
    if split.share and not is_labelled(split.cv):
        notes = (
            "The CV rows do not hold both kinds of row, so the labels played no part in any choice.",
            *notes,
        )
    grid = candidates_grid(selection.candidates, selection.chosen, find_metric(selection.metric))
    return replace(selection, notes=notes, figures=(grid, *histograms(selection.density, split.train)))
