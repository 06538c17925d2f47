"""Each cluster in the user's own columns."""

from dataclasses import dataclass

import numpy as np

from trynext.arrays import Array
from trynext.data.features import Features
from trynext.features.dense import DenseFeatures
from trynext.features.encoder import Encoder


@dataclass(frozen=True)
class Profiles:
    space: DenseFeatures
    dates: frozenset[str]
    sizes: Array  # [K]
    means: Array  # [K + 1, n] in the user's units, the last over all rows; shares for categories and words
    contrast: Array  # [K, n] each cluster's mean less the overall one, in standard deviations
    between: Array  # [n] each feature's variance between clusters

    @classmethod
    def of(cls, encoder: Encoder, space: DenseFeatures, rows: Features, labels: Array, k: int) -> "Profiles":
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
