"""The evidence for each K."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from trynext.formatting import counted, number
from trynext.report.figure import Figure, Guide, Lines, Points
from trynext.settings.thresholds.unsupervised import ClusterLimits
from trynext.tasks.clustering.choice import is_clear
from trynext.tasks.clustering.outcomes import Clustering, ClusteringSelection, ImageSplit
from trynext.tasks.job import Job


def elbow_plot(options: Sequence[Clustering], best: Clustering, spread: float) -> Figure:
    shown = [option for option in options if option.k > 1]
    ks = [option.k for option in shown]
    table: dict = {
        "K": [1, *ks, *ks],
        "part": ["train"] * (len(ks) + 1) + ["CV"] * len(ks),
        "distortion": [spread, *(o.clusters.distortion for o in shown), *(o.cv for o in shown)],
    }
    sharpest = max(options, key=lambda option: option.elbow)
    caption = "Distortion falls smoothly, so the curve has no elbow to choose K by."
    if len(options) == 1:
        caption = f"K = {best.k} leaves {best.clusters.distortion / (spread or 1):.0%} of the variance."
    elif sharpest.elbow >= ClusterLimits.SHARP:
        caption = (
            f"The sharpest elbow is at K = {sharpest.k}: later clusters gain much less than earlier ones."
        )
    guides = (Guide(label="chosen", x=best.k),)
    chart = Lines(x="K", y="distortion", series="part", guides=guides, x_label="K", y_label="Distortion")
    return Figure("elbow", "Elbow plot", caption, table, chart)


def quality_plot(options: Sequence[Clustering], best: Clustering) -> Figure:
    blank = [math.nan] * len(options)
    table: dict = {
        "K": [option.k for option in options] * 2,
        "measure": ["silhouette"] * len(options) + ["stability"] * len(options),
        "value": [o.silhouette.value for o in options] + [o.stability for o in options],
        "low": [o.silhouette.low for o in options] + blank,
        "high": [o.silhouette.high for o in options] + blank,
    }
    widest = max(options, key=lambda option: option.silhouette.value)
    caption = (
        f"The silhouette on CV rows is highest at K = {widest.k}, with {widest.silhouette.value:.2f}."
        " Stability is the agreement with refits on half of the rows;"
        f" {ClusterLimits.STABLE} or more is dependable."
    )
    guides = (Guide(label="chosen", x=best.k),)
    chart = Lines(x="K", y="value", series="measure", low="low", high="high", guides=guides, x_label="K")
    return Figure("silhouette", "Silhouette and stability", caption, table, chart)


def evidence_table(options: Sequence[Clustering]) -> Figure:
    table: dict = {
        "K": [option.k for option in options],
        "train J": [option.clusters.distortion for option in options],
        "CV J": [option.cv for option in options],
        "elbow": [option.elbow for option in options],
        "silhouette": [option.silhouette.value for option in options],
        "stability": [option.stability for option in options],
        "gaps": ["yes" if option.separated else "no" for option in options],
        "clear": ["yes" if is_clear(option) else "no" for option in options],
    }
    caption = (
        f"J is the distortion. A K is clear if its clusters are stable and parted by gaps, with a"
        f" silhouette of {ClusterLimits.COMPACT} or an elbow of {ClusterLimits.SHARP:g}."
        " The elbow is how many times faster distortion"
        " falls before K than after it."
    )
    return Figure("leaderboard", "The evidence for each K", caption, table)


def starts_plot(best: Clustering) -> Figure:
    ends = np.sort(best.clusters.start_distortions)
    good = int(np.count_nonzero(ends <= 1.005 * ends[0]))
    caption = (
        f"{good} of {len(ends)} starts ended within 0.5% of the lowest distortion, {number(ends[0])}, on the"
        f" sample where starts are compared. The worst ended at {number(ends[-1])}."
    )
    table: dict = {"start": np.arange(1, len(ends) + 1), "distortion": ends}
    chart = Points(x="start", y="distortion", x_label="Start, best first", y_label="Distortion")
    return Figure("starts", f"Local optima at K = {best.k}", caption, table, chart)


def present(selection: ClusteringSelection, job: Job) -> ClusteringSelection:
    options, best, notes = selection.options, selection.best, []
    if capped := selection.capped_at:
        notes.append(
            f"K was capped at {capped}, as the training rows hold only {counted(capped, 'distinct point')}."
        )
    if last := selection.widened_from:
        notes.append(f"The silhouette was highest at K = {last}, so K went on to {2 * last}.")
    figures = [elbow_plot(options, best, selection.spread)]
    if not isinstance(job.inputs["split"], ImageSplit):
        figures += [evidence_table(options)] + [quality_plot(options, best)] * (len(options) > 1)
    return replace(selection, notes=tuple(notes), figures=(*figures, starts_plot(best)))
