"""From the evidence for each K to a choice."""

from collections.abc import Sequence

from trynext.settings.thresholds.unsupervised import ClusterLimits
from trynext.tasks.clustering.outcomes import Clustering


def is_marked(option: Clustering) -> bool:
    return option.silhouette.value >= ClusterLimits.COMPACT or option.elbow >= ClusterLimits.SHARP


def is_clear(option: Clustering) -> bool:
    return is_marked(option) and option.separated and option.stability >= ClusterLimits.STABLE


def still_rising(options: Sequence[Clustering]) -> bool:
    """Whether the largest K has the best silhouette and no elbow, so that the answer may lie beyond it."""
    last = options[-1]
    widest = max(options, key=lambda option: option.silhouette.value)
    return len(options) > 1 and last is widest and last.elbow < ClusterLimits.SHARP


def choose(options: Sequence[Clustering]) -> Clustering:
    """Of the clear Ks, the sharpest elbow, or without one the best silhouette.

    If none is clear: a stable K with the best silhouette times elbow, or else the most stable.
    """
    if clear := [option for option in options if is_clear(option)]:
        return max(
            clear, key=lambda option: (max(option.elbow, ClusterLimits.SHARP), option.silhouette.value)
        )
    if stable := [option for option in options if option.stability >= ClusterLimits.STABLE and option.k > 1]:
        return max(stable, key=lambda option: option.silhouette.value * option.elbow)
    return max(options, key=lambda option: (option.k > 1, option.stability))
