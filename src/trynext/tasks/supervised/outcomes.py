"""What the supervised stages hand to each other."""

from dataclasses import dataclass

from trynext.contracts.arrays import Array
from trynext.contracts.learner import Model
from trynext.contracts.outcomes import Candidate, Selection
from trynext.contracts.stored import Stored


@dataclass(frozen=True)
class Finalist(Stored):
    """A family's best candidate, fitted on all training rows."""

    candidate: Candidate
    model: Model
    cv_predictions: Array
    threshold: float = 0.5  # what its scores were measured at


@dataclass(frozen=True, kw_only=True)
class SupervisedSelection(Selection):
    finalists: tuple[Finalist, ...]  # the chosen one first
    baseline: Finalist  # the best constant
    threshold: float  # 0.5 unless there are two classes and another was chosen
