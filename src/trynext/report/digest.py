"""What the outcomes of a run add up to, whatever the task."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TypeVar

from trynext.evaluation.metrics import find_metric
from trynext.formatting import format_score
from trynext.report import wording
from trynext.settings.thresholds.verdict import VerdictLimits
from trynext.tasks.outcomes import Diagnosis, Finding, Outcome, Scores, Selection

Kind = TypeVar("Kind", bound=Outcome)
Outcomes = Mapping[str, Outcome]  # by stage, in the order of the stages

# After the metric of the selection, these say most to a reader.
_PLAINEST = ("accuracy", "f1", "precision_at", "r2", "mae")
_KEY_SCORES = 3


@dataclass(frozen=True)
class KeyScore:
    label: str
    value: str
    interval: str


def last(outcomes: Outcomes, kind: type[Kind]) -> Kind | None:
    return next((outcome for outcome in reversed(list(outcomes.values())) if isinstance(outcome, kind)), None)


def _worse_on_test(scores: Scores | None, selection: Selection | None) -> Iterator[Finding]:
    """The diagnosis never sees test rows, so it cannot say that they disagree with it."""
    if not (scores and selection):
        return
    metric = find_metric(selection.metric)
    cv, test = (scores.intervals.get(part, {}).get(metric.name) for part in ("cv", "test"))
    if not (cv and test):
        return
    apart = test.high < cv.low or test.low > cv.high
    if apart and metric.loss(test.value) > VerdictLimits.MUCH_WORSE * metric.loss(cv.value):
        message = (
            f"Test {metric.label} is {format_score(test.value)},"
            f" clearly worse than the {format_score(cv.value)} of "
            "the CV rows on which the verdict rests. Either the data drifts, or the CV rows flatter the "
            "choices made on them. Expect the test score on new rows."
        )
        yield Finding("worse_on_test", (), message)


@dataclass(frozen=True)
class Digest:
    diagnosis: Diagnosis | None
    scores: Scores | None
    selection: Selection | None
    findings: tuple[Finding, ...]

    @classmethod
    def of(cls, outcomes: Outcomes) -> "Digest":
        # A later stage may repeat a finding, or make it urgent.
        findings = {f.message: f for outcome in outcomes.values() for f in outcome.findings}
        stages = last(outcomes, Diagnosis), last(outcomes, Scores), last(outcomes, Selection)
        return cls(*stages, (*findings.values(), *_worse_on_test(*stages[1:])))

    @property
    def metric(self) -> str:
        return self.selection.metric if self.selection else ""

    @property
    def model(self) -> str:
        """The chosen model and its settings."""
        if not self.selection:
            return ""
        name, settings = self.selection.chosen.model, wording.settings_of(self.selection.chosen)
        return f"{name} ({settings})" if settings else name

    @property
    def part(self) -> str:
        """The most held-out part that has scores."""
        scored = [part for part, values in self.scores.metrics.items() if values] if self.scores else []
        return next((part for part in ("test", "cv", *scored) if part in scored), "")

    @property
    def key_scores(self) -> list[KeyScore]:
        if not self.scores or not self.part:
            return []
        values = self.scores.metrics[self.part]
        plain = [name for start in _PLAINEST for name in values if name.startswith(start)]
        if self.metric and find_metric(self.metric).decision:  # show what its threshold achieves
            plain = ["precision", "recall"]
        # Cost restates another score.
        ordered = dict.fromkeys([self.metric, *plain, *(name for name in values if name != "cost")])
        names = [name for name in ordered if math.isfinite(values.get(name, math.nan))]
        return [
            KeyScore(wording.metric_label(name), *self.scored(self.part, name))
            for name in names[:_KEY_SCORES]
        ]

    def scored(self, part: str, name: str) -> tuple[str, str]:
        """A score and its interval in words; either is empty where there is none."""
        assert self.scores
        interval = self.scores.intervals.get(part, {}).get(name)
        ends = (interval.low, interval.high) if interval else (None, None)
        return wording.estimate(self.scores.metrics[part].get(name, math.nan), *ends)
