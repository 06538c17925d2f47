"""Each cluster in the user's own columns."""

from dataclasses import dataclass

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.exhibit import Exhibit, Heatmap
from trynext.contracts.numerals import number
from trynext.contracts.rows import Rows
from trynext.contracts.wording import listed
from trynext.features.encoder import Encoder
from trynext.features.space import Space

# A feature marks a cluster if its mean there is this many standard deviations from the other rows'.
MARKED = 0.5
MOST_MARKS, MOST_FEATURES = 3, 25


@dataclass(frozen=True)
class Profiles:
    space: Space
    dates: frozenset[str]
    sizes: Array  # [K]
    means: Array  # [K + 1, n] in the user's units, the last over all rows; shares for categories and words
    contrast: Array  # [K, n] each cluster's mean less the overall one, in standard deviations
    between: Array  # [n] each feature's variance between clusters

    @classmethod
    def of(cls, encoder: Encoder, space: Space, rows: Rows, labels: Array, k: int) -> "Profiles":
        x, member = space.points(rows), np.eye(k)[labels].T
        sizes = member.sum(axis=1)
        offsets = member @ (x - x.mean(axis=0)) / np.maximum(sizes, 1)[:, None]
        deviation, between = x.std(axis=0), sizes @ offsets**2 / len(x)
        shown = (x != 0).astype(np.float64)
        shown[:, : rows.numbers.shape[1]] = rows.numbers
        groups, present = np.vstack([member, np.ones(len(x))]), ~np.isnan(shown)
        with np.errstate(invalid="ignore"):
            means = groups @ np.where(present, shown, 0) / (groups @ present)
        dates = frozenset(format.name for format in encoder.formats if format.kind == "date")
        return cls(space, dates, sizes, means, offsets / np.where(deviation > 0, deviation, 1), between)

    def shares_by_column(self) -> dict[str, float]:
        """How much of the variance between clusters lies in each of the user's columns, largest first."""
        shares: dict[str, float] = {}
        for (_, column), variance in zip(self.space.names, self.between.tolist(), strict=True):
            shares[column] = shares.get(column, 0) + variance / (self.between.sum() or 1)
        return dict(sorted(shares.items(), key=lambda item: -item[1]))

    def _spelled(self, name: str, j: int, value: float) -> str:
        if np.isnan(value):
            return "blank"
        if j >= len(self.space.layout.numbers):
            return f"{value:.0%}"
        return (
            str(np.datetime64(round(value), "s").astype("datetime64[D]"))
            if name in self.dates
            else number(value)
        )

    def describe(self, cluster: int) -> str:
        others = max(1 - self.sizes[cluster] / self.sizes.sum(), 0.05)
        contrast, names = self.contrast[cluster] / others, self.space.names
        is_number = np.arange(len(contrast)) < len(self.space.layout.numbers)
        strength = np.where(is_number, np.abs(contrast), contrast)  # what it is, not what it is not
        marks: dict[str, str] = {}
        for j in np.argsort(-strength, kind="stable")[: np.count_nonzero(strength >= MARKED)].tolist():
            name, column = names[j]
            here, overall = (self._spelled(name, j, self.means[row, j]) for row in (cluster, -1))
            words = ("early", "late") if name in self.dates else ("low", "high")
            side = f"{words[int(contrast[j] > 0)]} " if is_number[j] else ""
            key = name if j >= len(names) - len(self.space.words) else column
            marks.setdefault(key, f"{side}{name} ({here} against {overall})")
        return "; ".join(list(marks.values())[:MOST_MARKS]) or "near the average in every column"

    def exhibits(self) -> tuple[Exhibit, ...]:
        k, names = len(self.sizes), [name for name, _ in self.space.names]
        clusters = [f"cluster {cluster}" for cluster in range(k)]
        summary: dict = {
            "cluster": list(range(k)),
            "training rows": self.sizes.astype(np.int64),
            "share": [f"{size / self.sizes.sum():.1%}" for size in self.sizes],
            "what marks it (its mean against all rows')": [self.describe(cluster) for cluster in range(k)],
        }
        order = np.argsort(-self.between, kind="stable").tolist()
        centres: dict = {"feature": [names[j] for j in order]}
        for row, heading in enumerate([*clusters, "all rows"]):
            centres[heading] = [self._spelled(names[j], j, self.means[row, j]) for j in order]
        shown = order[:MOST_FEATURES]
        cells: dict = {
            "cluster": [str(cluster) for _ in shown for cluster in range(k)],
            "feature": [names[j] for j in shown for _ in range(k)],
            "contrast": self.contrast[:, shown].T.ravel(),
        }
        leading = f"The clusters differ most in {listed(list(self.shares_by_column())[:3])}."
        scale = "How far each cluster's mean lies from the overall mean, in standard deviations."
        chart = Heatmap(x="cluster", y="feature", value="contrast", x_label="Cluster")
        return (
            Exhibit("clusters", "The clusters", leading, summary),
            Exhibit("cluster_contrasts", "What sets each cluster apart", scale, cells, chart),
            Exhibit(
                "cluster_means", "Cluster means", "In the file's own units; shares for the rest.", centres
            ),
        )
