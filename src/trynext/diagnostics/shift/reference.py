"""What new rows are compared with. A saved model carries one, so it holds summaries and no rows."""

from dataclasses import dataclass, field
from typing import Any

import msgspec

from trynext.data.dataset import Dataset
from trynext.diagnostics.shift.expected_score import ReferenceScore, reference_score
from trynext.diagnostics.shift.profile import ColumnProfile, profile, sampled
from trynext.evaluation.evaluation import Evaluation
from trynext.persistence.stored import Stored
from trynext.settings import Settings
from trynext.settings.thresholds.shift import ShiftLimits

# The keys of a run that also say how its model is to be scored on new rows.
COLUMN_KEYS = ("data.drop", "data.keep", "data.weight", "split.group", "split.time")
SCORING_SECTIONS = ("decision",)


@dataclass(frozen=True)
class Reference(Stored):
    columns: tuple[ColumnProfile, ...]
    rows: int
    score: ReferenceScore | None = None
    keys: dict[str, Any] = field(default_factory=dict)


def summarise(
    data: Dataset, evaluation: Evaluation | None, most: int, keys: dict[str, Any] | None = None
) -> Reference:
    """`evaluation` holds predictions that did not see their rows. At most `most` rows of each are used."""
    columns, score = profile(data, most), None
    if evaluation is not None and len(evaluation) >= ShiftLimits.FEWEST_SCORED:
        rows = sampled(len(evaluation), most)
        some = Evaluation(
            evaluation.data[rows], evaluation.predictions[rows], evaluation.metric, evaluation.threshold
        )
        score = reference_score(some, columns)
    return Reference(columns, len(data), score, keys or {})


def reference_of(learned: Dataset, evaluation: Evaluation, settings: Settings) -> Reference:
    """Of a run: the rows that its model learned from, and its held-out predictions."""
    keys = {"metric": settings.metric}
    for name in ("data", "split", *SCORING_SECTIONS):
        for key, value in msgspec.to_builtins(getattr(settings, name, None) or {}).items():
            if name in SCORING_SECTIONS or f"{name}.{key}" in COLUMN_KEYS:
                keys[f"{name}.{key}"] = value
    return summarise(learned, evaluation, ShiftLimits.SUMMARISED_ROWS, keys)
