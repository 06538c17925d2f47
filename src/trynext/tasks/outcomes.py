"""What stages return. A task subclasses these to carry its own values to its later stages."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from trynext.arrays import Array
from trynext.diagnostics.by_refitting.forecast import Forecast
from trynext.diagnostics.ceiling_table import Ceiling
from trynext.diagnostics.from_predictions.slice_search import Slice
from trynext.evaluation.scores import Estimate, Score
from trynext.models.learner import Candidate
from trynext.persistence.stored import Stored


@dataclass(frozen=True)
class Finding(Stored):
    """A trap in the data. An urgent one is shown above the verdict."""

    kind: str
    columns: tuple[str, ...]
    message: str
    urgent: bool = False


@dataclass(frozen=True, kw_only=True)
class Outcome(Stored):
    """A stage computes the fields of a subclass. `report/` then fills in these, from that typed result."""

    figures: tuple[Any, ...] = ()
    notes: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    plots: dict[str, dict[str, Any]] = field(default_factory=dict)  # the columns of dvc.yaml's plots
    records: dict[str, Any] = field(default_factory=dict)  # further keys of diagnosis.json


@dataclass(frozen=True, kw_only=True)
class Split(Outcome):
    task: str  # never "auto"
    parts: Array  # for each data row of the file, an index into PARTS


@dataclass(frozen=True, kw_only=True)
class Selection(Outcome):
    metric: str
    chosen: Candidate
    candidates: tuple[Candidate, ...]


@dataclass(frozen=True, kw_only=True)
class Scores(Outcome):
    metrics: dict[str, dict[str, float]]  # by part, then by name
    intervals: dict[str, dict[str, Estimate]] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Training(Scores):
    predictor: Stored  # a Predictor, unless the model reads photos
    test_score: Score | None = None  # in the run's metric, so that two runs on one split can be paired


@dataclass(frozen=True)
class Advice(Stored):
    """A next step. The gain is on CV rows in the metric's units, and None where it cannot be measured."""

    action: str
    gain: float | None = None
    low: float | None = None
    high: float | None = None
    overrides: tuple[str, ...] = ()
    detail: str = ""  # the evidence, or the gain in plainer units
    proven: bool = False  # whether running its overrides gained clearly, on rows that did not suggest it
    leak: bool = False  # whether it would add a formula that nearly gives the target
    metric: str = ""  # of the gain, where that is not the run's own


@dataclass(frozen=True, kw_only=True)
class Diagnosis(Outcome):
    headline: str  # the conclusion in a few words
    evidence: str  # one or two sentences behind it
    verdict: str | None = None
    advice: tuple[Advice, ...] = ()  # best first
    did_not_help: tuple[Advice, ...] = ()
    forecast: tuple[Forecast, ...] = ()
    slices: tuple[Slice, ...] = ()
    suspects: dict[str, Array | list[Any]] = field(default_factory=lambda: {"row": []})


@dataclass(frozen=True, kw_only=True)
class CeilingOutcome(Diagnosis, Scores):
    ceiling: "Ceiling"


def point_values(intervals: Mapping[str, Mapping[str, Estimate]]) -> dict[str, dict[str, float]]:
    """`Scores.metrics`, from `Scores.intervals`."""
    return {part: {name: each.value for name, each in found.items()} for part, found in intervals.items()}
