"""What the PCA stages hand to each other."""

from dataclasses import dataclass

from trynext.contracts.arrays import Array
from trynext.contracts.outcomes import Selection
from trynext.features.space import Space
from trynext.models.pca import Components


@dataclass(frozen=True, kw_only=True)
class PcaSelection(Selection):
    space: Space
    components: Components  # all that the training rows have
    k: int
    cv_retained: Array  # the share of the CV rows' variance in the first 1, 2, ... components
