"""The path that `trynext improve` took."""

from dataclasses import dataclass
from typing import Literal

from trynext.evaluation.scores import Estimate
from trynext.tasks.outcomes import Advice

Ending = Literal["nothing_helps", "step_limit", "interrupted"]
# Why proven advice was not followed.
Reason = Literal["leak", "no_gain", "not_comparable", "failed"]


@dataclass(frozen=True)
class Step:
    """The start has no `advice`. Only the start and the end have a `test` score."""

    advice: Advice | None
    model: str
    cv: float
    test: float | None = None


@dataclass(frozen=True)
class SkippedStep:
    advice: Advice
    reason: Reason
    error: str = ""


@dataclass(frozen=True)
class ImprovementPath:
    metric: str
    steps: tuple[Step, ...]  # the start first
    skipped: tuple[SkippedStep, ...]
    ending: Ending
    test_gain: Estimate | None  # of the end over the start, paired on the same test rows
    overrides: tuple[str, ...]  # the user's own and every step's, which reproduce the end
    command: str  # empty where the table was given in memory
    params: str  # the same as lines of params.yaml
