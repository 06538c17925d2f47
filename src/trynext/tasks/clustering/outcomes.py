"""What the clustering stages hand to each other."""

from dataclasses import dataclass

from trynext.arrays import Array
from trynext.evaluation.scores import Estimate
from trynext.features.dense import DenseFeatures
from trynext.models.kmeans.search import Clusters
from trynext.persistence.stored import Stored
from trynext.selection.scorer import Finalist
from trynext.tasks.outcomes import Selection
from trynext.tasks.tabular.outcomes import TableSplit

MOST_CLUSTERS = 1000


@dataclass(frozen=True, kw_only=True)
class ImageSplit(TableSplit):
    """The rows are a sample of the image's pixels."""

    pixels: Array  # [height, width, 3] uint8


@dataclass(frozen=True)
class Clustering(Stored):
    """One K, and the evidence for it."""

    finalist: Finalist  # with the CV rows' squared distances
    clusters: Clusters
    elbow: float  # how many times faster distortion falls before this K than after it
    silhouette: Estimate
    stability: float  # mean adjusted Rand index with refits on half of the rows
    separated: bool  # whether rows thin out between every two clusters

    @property
    def k(self) -> int:
        return len(self.clusters.centroids)

    @property
    def cv(self) -> float:
        return self.finalist.candidate.cv


@dataclass(frozen=True, kw_only=True)
class ClusteringSelection(Selection):
    space: DenseFeatures
    options: tuple[Clustering, ...]
    best: Clustering
    spread: float  # the training distortion of a single cluster
    capped_at: int | None = None  # the number of distinct points, if some K was beyond it
    widened_from: int | None = None  # the largest K that was asked for, if the search went on
