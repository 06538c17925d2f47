"""What the clustering stages hand to each other."""

from dataclasses import dataclass

from trynext.contracts.arrays import Array
from trynext.contracts.outcomes import Estimate, Selection
from trynext.contracts.stored import Stored
from trynext.features.space import Space
from trynext.models.kmeans.search import Clusters
from trynext.tasks.encoded import EncodedSplit

MOST_CLUSTERS = 1000
# More clusters are tried only if each could have this many training rows.
ROWS_PER_CLUSTER = 5


@dataclass(frozen=True, kw_only=True)
class ImageSplit(EncodedSplit):
    """The rows are a sample of the image's pixels."""

    pixels: Array  # [height, width, 3] uint8


@dataclass(frozen=True)
class Option(Stored):
    """One K, and the evidence for it."""

    clusters: Clusters
    cv: float  # distortion
    elbow: float  # how many times faster distortion falls before this K than after it
    silhouette: Estimate
    stability: float  # mean adjusted Rand index with refits on half of the rows
    separated: bool  # whether rows thin out between every two clusters

    @property
    def k(self) -> int:
        return len(self.clusters.centroids)


@dataclass(frozen=True, kw_only=True)
class ClusteringSelection(Selection):
    space: Space
    options: tuple[Option, ...]
    best: Option
    spread: float  # the training distortion of a single cluster
