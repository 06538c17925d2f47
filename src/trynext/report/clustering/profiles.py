"""Each cluster, described in the user's own columns."""

import numpy as np

from trynext.formatting import listed, number
from trynext.report.figure import Figure, Heatmap
from trynext.settings.thresholds.unsupervised import ClusterLimits
from trynext.tasks.clustering.profiles import Profiles

MOST_MARKS, MOST_FEATURES = 3, 25


def _spelled(profiles: Profiles, name: str, j: int, value: float) -> str:
    if np.isnan(value):
        return "blank"
    if j >= len(profiles.space.schema.numbers):
        return f"{value:.0%}"
    return (
        str(np.datetime64(round(value), "s").astype("datetime64[D]"))
        if name in profiles.dates
        else number(value)
    )


def describe(profiles: Profiles, cluster: int) -> str:
    others = max(1 - profiles.sizes[cluster] / profiles.sizes.sum(), 0.05)
    contrast, names = profiles.contrast[cluster] / others, profiles.space.names
    is_number = np.arange(len(contrast)) < len(profiles.space.schema.numbers)
    strength = np.where(is_number, np.abs(contrast), contrast)  # what it is, not what it is not
    marks: dict[str, str] = {}
    for j in np.argsort(-strength, kind="stable")[
        : np.count_nonzero(strength >= ClusterLimits.MARKED)
    ].tolist():
        name, column = names[j]
        here, overall = (_spelled(profiles, name, j, profiles.means[row, j]) for row in (cluster, -1))
        words = ("early", "late") if name in profiles.dates else ("low", "high")
        side = f"{words[int(contrast[j] > 0)]} " if is_number[j] else ""
        key = name if j >= len(names) - len(profiles.space.words) else column
        marks.setdefault(key, f"{side}{name} ({here} against {overall})")
    return "; ".join(list(marks.values())[:MOST_MARKS]) or "near the average in every column"


def profile_figures(profiles: Profiles) -> tuple[Figure, ...]:
    k, names = len(profiles.sizes), [name for name, _ in profiles.space.names]
    clusters = [f"cluster {cluster}" for cluster in range(k)]
    summary: dict = {
        "cluster": list(range(k)),
        "training rows": profiles.sizes.astype(np.int64),
        "share": [f"{size / profiles.sizes.sum():.1%}" for size in profiles.sizes],
        "what marks it (its mean against all rows')": [describe(profiles, cluster) for cluster in range(k)],
    }
    order = np.argsort(-profiles.between, kind="stable").tolist()
    centres: dict = {"feature": [names[j] for j in order]}
    for row, heading in enumerate([*clusters, "all rows"]):
        centres[heading] = [_spelled(profiles, names[j], j, profiles.means[row, j]) for j in order]
    shown = order[:MOST_FEATURES]
    cells: dict = {
        "cluster": [str(cluster) for _ in shown for cluster in range(k)],
        "feature": [names[j] for j in shown for _ in range(k)],
        "contrast": profiles.contrast[:, shown].T.ravel(),
    }
    leading = f"The clusters differ most in {listed(list(profiles.shares_by_column())[:3])}."
    scale = "How far each cluster's mean lies from the overall mean, in standard deviations."
    chart = Heatmap(x="cluster", y="feature", value="contrast", x_label="Cluster")
    return (
        Figure("clusters", "The clusters", leading, summary),
        Figure("cluster_contrasts", "What sets each cluster apart", scale, cells, chart),
        Figure("cluster_means", "Cluster means", "In the file's own units; shares for the rest.", centres),
    )
