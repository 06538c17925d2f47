"""From the evidence for each K to a choice, and the figures that show it."""

import math
from collections.abc import Sequence

import numpy as np

from trynext.contracts.exhibit import Exhibit, Guide, Lines, Points
from trynext.contracts.numerals import number
from trynext.tasks.clustering.outcomes import Option

# The least stability of clusters that can be relied on.
STABLE = 0.8
# At an elbow, distortion falls at least this many times faster before K than after.
SHARP = 2.0
# Below this silhouette, rows are hardly nearer to their own cluster than to the next.
COMPACT = 0.25


def is_marked(option: Option) -> bool:
    return option.silhouette.value >= COMPACT or option.elbow >= SHARP


def is_clear(option: Option) -> bool:
    return is_marked(option) and option.separated and option.stability >= STABLE


def still_rising(options: Sequence[Option]) -> bool:
    """Whether the largest K has the best silhouette and no elbow, so that the answer may lie beyond it."""
    last = options[-1]
    widest = max(options, key=lambda option: option.silhouette.value)
    return len(options) > 1 and last is widest and last.elbow < SHARP


def choose(options: Sequence[Option]) -> Option:
    """Of the clear Ks, the sharpest elbow, or without one the best silhouette.

    If none is clear: a stable K with the best silhouette times elbow, or else the most stable.
    """
    if clear := [option for option in options if is_clear(option)]:
        return max(clear, key=lambda option: (max(option.elbow, SHARP), option.silhouette.value))
    if stable := [option for option in options if option.stability >= STABLE and option.k > 1]:
        return max(stable, key=lambda option: option.silhouette.value * option.elbow)
    return max(options, key=lambda option: (option.k > 1, option.stability))


def elbow_plot(options: Sequence[Option], best: Option, spread: float) -> Exhibit:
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
    elif sharpest.elbow >= SHARP:
        caption = (
            f"The sharpest elbow is at K = {sharpest.k}: later clusters gain much less than earlier ones."
        )
    guides = (Guide(label="chosen", x=best.k),)
    chart = Lines(x="K", y="distortion", series="part", guides=guides, x_label="K", y_label="Distortion")
    return Exhibit("elbow", "Elbow plot", caption, table, chart)


def quality_plot(options: Sequence[Option], best: Option) -> Exhibit:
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
        f" Stability is the agreement with refits on half of the rows; {STABLE} or more is dependable."
    )
    guides = (Guide(label="chosen", x=best.k),)
    chart = Lines(x="K", y="value", series="measure", low="low", high="high", guides=guides, x_label="K")
    return Exhibit("silhouette", "Silhouette and stability", caption, table, chart)


def evidence_table(options: Sequence[Option]) -> Exhibit:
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
        f" silhouette of {COMPACT} or an elbow of {SHARP:g}. The elbow is how many times faster distortion"
        " falls before K than after it."
    )
    return Exhibit("leaderboard", "The evidence for each K", caption, table)


def starts_plot(best: Option) -> Exhibit:
    ends = np.sort(best.clusters.start_distortions)
    good = int(np.count_nonzero(ends <= 1.005 * ends[0]))
    caption = (
        f"{good} of {len(ends)} starts ended within 0.5% of the lowest distortion, {number(ends[0])}, on the"
        f" sample where starts are compared. The worst ended at {number(ends[-1])}."
    )
    table: dict = {"start": np.arange(1, len(ends) + 1), "distortion": ends}
    chart = Points(x="start", y="distortion", x_label="Start, best first", y_label="Distortion")
    return Exhibit("starts", f"Local optima at K = {best.k}", caption, table, chart)
