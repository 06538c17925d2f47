"""What the anomaly stages hand to each other."""

from dataclasses import dataclass

from trynext.contracts.arrays import Array
from trynext.contracts.outcomes import Advice, Outcome, Selection
from trynext.models.anomaly.density import Density
from trynext.tasks.encoded import EncodedSplit


@dataclass(frozen=True, kw_only=True)
class AnomalySplit(EncodedSplit):
    share: float  # of the file's rows that are labelled as anomalies; 0 without labels


@dataclass(frozen=True, kw_only=True)
class AnomalySelection(Selection):
    density: Density
    threshold: float  # -log epsilon: a row with a higher score is flagged
    cv_scores: Array


@dataclass(frozen=True, kw_only=True)
class AnomalyErrors(Outcome):
    trials: tuple[Advice, ...] = ()  # changes of features, each measured
