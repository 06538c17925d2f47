"""What stages return. A task subclasses these to carry its own values to its later stages."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.exhibit import Exhibit
from trynext.contracts.origin import Value
from trynext.contracts.stored import Stored
from trynext.contracts.table import ColumnFormat, Table

PARTS = ("train", "cv", "test", "dropped")
TRAIN, CV, TEST, DROPPED = range(4)


@dataclass(frozen=True)
class Estimate(Stored):
    """A value and its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Finding(Stored):
    """A trap in the data. An urgent one is shown above the verdict."""

    kind: str
    columns: tuple[str, ...]
    message: str
    urgent: bool = False


@dataclass(frozen=True, kw_only=True)
class Outcome(Stored):
    """The report shows every stage's exhibits, notes and findings."""

    exhibits: tuple[Exhibit, ...] = ()
    notes: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Split(Outcome):
    task: str  # never "auto"
    parts: Array  # for each data row of the file, an index into PARTS


@dataclass(frozen=True)
class Candidate(Stored):
    model: str
    params: dict[str, Any]
    train: float
    cv: float


@dataclass(frozen=True, kw_only=True)
class Selection(Outcome):
    metric: str
    chosen: Candidate
    candidates: tuple[Candidate, ...]


@dataclass(frozen=True)
class Predictions:
    """Output columns with one entry for each input row, and counts of what was unusual in the input."""

    columns: dict[str, Array]
    oddities: dict[str, int] = field(default_factory=dict)  # such as {"had a new 'city'": 3}


class Predictor(Stored, ABC):
    """Preprocessing and model together: what a run folder's `model/` holds."""

    @property
    @abstractmethod
    def formats(self) -> tuple[ColumnFormat, ...]:
        """The columns that it needs."""

    @abstractmethod
    def predict(self, table: Table) -> Predictions: ...

    @property
    @abstractmethod
    def levels(self) -> dict[str, tuple[str, ...]]:
        """The values that it knows in each column of categories or ids."""

    @property
    def labels(self) -> dict[str, Value]:
        """Each class in the target's own type, by its spelling."""
        return {}

    def typed(self, columns: dict[str, Array]) -> dict[str, Array]:
        """The columns of `predict`, with classes in the target's own type."""
        if not (labels := self.labels):
            return columns
        values = list(labels.values())
        is_numeric = all(type(value) is type(values[0]) is not str for value in values)
        place = {spelling: k for k, spelling in enumerate(labels)}
        chosen = [place[spelling] for spelling in columns["prediction"]]
        return columns | {"prediction": np.array(values, None if is_numeric else object)[chosen]}


@dataclass(frozen=True, kw_only=True)
class Scores(Outcome):
    metrics: dict[str, dict[str, float]]  # by part, then by name
    intervals: dict[str, dict[str, Estimate]] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Training(Scores):
    predictor: Stored  # a Predictor, unless the model reads photos


@dataclass(frozen=True)
class Advice(Stored):
    """A next step. The gain is on CV rows in the metric's units, and None where it cannot be measured."""

    action: str
    gain: float | None = None
    low: float | None = None
    high: float | None = None
    overrides: tuple[str, ...] = ()
    detail: str = ""  # the evidence, or the gain in plainer units


@dataclass(frozen=True)
class Forecast(Stored):
    factor: int
    gain: float
    low: float
    high: float


@dataclass(frozen=True)
class Slice(Stored):
    columns: tuple[str, ...]
    rule: str
    rows: int
    share_of_error: float
    p: float
    examples: tuple[int, ...] = ()
    detail: str = ""  # whether it looks fixable or merely noisy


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
