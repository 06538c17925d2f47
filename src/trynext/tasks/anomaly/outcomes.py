"""What the anomaly stages hand to each other."""

from dataclasses import dataclass, field

import numpy as np

from trynext.arrays import Array
from trynext.diagnostics.by_refitting.remedies import RemedyResult
from trynext.evaluation.metrics import find_metric
from trynext.models.anomaly.density import Density
from trynext.selection.scorer import Finalist
from trynext.tasks.anomaly.scoring import AnomalyScorer
from trynext.tasks.outcomes import Outcome, Selection
from trynext.tasks.tabular.outcomes import TableSplit


@dataclass(frozen=True, kw_only=True)
class AnomalySplit(TableSplit):
    share: float  # of the file's rows that are labelled as anomalies; 0 without labels
    texts: tuple[str, ...]  # columns that were left out, as words have no Gaussian
    times: tuple[str, ...]  # columns of which only the hour, day and month count


@dataclass(frozen=True, kw_only=True)
class AnomalySelection(Selection):
    density: Density
    threshold: float  # -log epsilon: a row with a higher score is flagged
    cv_scores: Array
    unsupported: dict[str, str]

    @property
    def finalist(self) -> Finalist:
        return Finalist(self.chosen, self.density, self.cv_scores, self.threshold)

    def scorer(self, split: AnomalySplit) -> AnomalyScorer:
        return AnomalyScorer(find_metric(self.metric), split.cv, share=split.share)


@dataclass(frozen=True, kw_only=True)
class AnomalyErrors(Outcome):
    """Indices are into the CV rows, worst first."""

    missed: Array = field(default_factory=lambda: np.arange(0))
    false_alarms: Array = field(default_factory=lambda: np.arange(0))
    ratios: tuple[RemedyResult, ...] = ()
    dropped: tuple[RemedyResult, ...] = ()
