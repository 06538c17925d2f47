"""The table of a ceiling analysis, its paired intervals, and what follows from it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.exhibit import Bars, Exhibit
from trynext.contracts.outcomes import Advice, Diagnosis, Estimate, Scores
from trynext.contracts.stored import Stored
from trynext.contracts.wording import counted
from trynext.numerics.intervals import interval
from trynext.numerics.scores import Score

NONE = "none"
ROUNDING = 1e-9


@dataclass(frozen=True)
class Row(Stored):
    """The score with this stage and all before it perfect, and the gain over the row above."""

    perfect: str
    value: float
    gain: float
    low: float
    high: float
    alone: float  # the gain over the real pipeline with only this stage perfect
    alone_low: float
    alone_high: float


@dataclass(frozen=True, kw_only=True)
class CeilingOutcome(Diagnosis, Scores):
    ceiling: "Ceiling"


@dataclass(frozen=True)
class Ceiling(Stored):
    rows: tuple[Row, ...]
    next: tuple[str, ...]  # the stage with the largest gain, then any that cannot be told from it
    overall: Estimate  # the real pipeline's score
    metric: str
    examples: int

    def record(self) -> dict[str, Any]:
        """The content of ceiling.json."""
        rows = [asdict(row) for row in self.rows]
        return {"rows": rows, "next": list(self.next), "metric": self.metric, "examples": self.examples}

    @property
    def _best(self) -> Row:
        return next(row for row in self.rows if row.perfect == self.next[0])

    @property
    def headline(self) -> str:
        if self._best.gain <= ROUNDING:
            return "No stage would gain from being perfect"
        if len(self.next) > 1:
            return f"Work on {' or '.join(self.next)}: they tie"
        return f"Work on {self.next[0]}"

    def __str__(self) -> str:
        width = max(len(row.perfect) for row in self.rows) + 4
        lines = [f"{'perfect':<{width}}{self.metric:>9}{'gain':>9}{'95% interval':>20}{'alone':>9}"]
        for row in self.rows:
            gains = f"{row.gain:>+9.3f}{f'{row.low:+.3f} to {row.high:+.3f}':>20}{row.alone:>+9.3f}"
            lines.append(f"{row.perfect:<{width}}{row.value:>9.3f}{'' if row.perfect == NONE else gains}")
        return "\n".join([*lines, f"{self.headline}."])

    def outcome(self, example: str = "example") -> CeilingOutcome:
        """For the report. `example` says what one is, as in "CV photo"."""
        best, stages = self._best, self.rows[1:]
        evidence = (
            f"On {counted(self.examples, example)} the pipeline's {self.metric} is {self.overall.value:.3f}."
            f" Making {best.perfect} perfect gains {best.gain:.3f} ({best.low:.3f} to {best.high:.3f})."
        )
        if len(self.next) > 1:
            evidence += f" There are too few to tell that from the gain of {' or '.join(self.next[1:])}."
        advice = [
            Advice(
                f"Improve {row.perfect}",
                row.gain,
                row.low,
                row.high,
                detail=f"The most it can gain once earlier stages are perfect. Fixed alone, it gains"
                f" {row.alone:.3f} ({row.alone_low:.3f} to {row.alone_high:.3f}).",
            )
            for row in sorted(stages, key=lambda row: -row.gain)
        ]
        return CeilingOutcome(
            ceiling=self,
            headline=self.headline,
            evidence=evidence,
            advice=tuple(step for step in advice if (step.gain or 0) > ROUNDING),
            metrics={"cv": {self.metric: self.overall.value}},
            intervals={"cv": {self.metric: self.overall}},
            exhibits=self._exhibits(example),
        )

    def _exhibits(self, example: str) -> tuple[Exhibit, ...]:
        table = {column: [getattr(row, column) for row in self.rows] for column in asdict(self.rows[0])}
        gains = {column: values[1:] for column, values in table.items()}
        alone = max(self.rows[1:], key=lambda row: row.alone)
        return (
            Exhibit(
                "ceiling",
                "Ceiling analysis",
                f"The {self.metric} goes from {self.rows[0].value:.3f} to {self.rows[-1].value:.3f} as"
                f" each stage in turn joins the perfect ones, on {counted(self.examples, example)}.",
                table,
                Bars(label="perfect", value="value", x_label=self.metric, y_label="perfect up to"),
            ),
            Exhibit(
                "ceiling_gains",
                "What each stage costs",
                f"Each row's gain over the row above, with a paired 95% interval. {self.headline}.",
                {column: gains[column] for column in ("perfect", "gain", "low", "high")},
                Bars(label="perfect", value="gain", low="low", high="high", x_label=f"gain in {self.metric}"),
            ),
            Exhibit(
                "ceiling_alone",
                "Each stage fixed alone",
                f"With all other stages left as they are, {alone.perfect} gains most: {alone.alone:.3f}."
                " A perfect stage cannot restore what an earlier one lost.",
                {column: gains[column] for column in ("perfect", "alone", "alone_low", "alone_high")},
                Bars(
                    label="perfect",
                    value="alone",
                    low="alone_low",
                    high="alone_high",
                    x_label=f"gain in {self.metric}",
                ),
            ),
        )


def pooled(table: Array, metric: Callable[[Array], float]) -> Score:
    """`metric` of the columns' means. Each row's influence follows by the delta method."""
    means = table.mean(axis=0)
    influence = np.zeros(len(table))
    for column, deviations in enumerate((table - means).T):
        if deviations.any():
            step = np.eye(len(means))[column] * 1e-5 * np.abs(deviations).mean()
            influence += deviations * (metric(means + step) - metric(means - step)) / (2 * step[column])
    return Score(float(metric(means)), influence)


def _minus(a: Score, b: Score) -> Score:
    return Score(a.value - b.value, a.influence - b.influence)


def tabulate(
    stages: Sequence[str],
    tables: Mapping[tuple[str, ...], Array],
    metric: Callable[[Array], float],
    unit: Array,
    name: str,
    higher_is_better: bool,
) -> Ceiling:
    """`tables` holds every example's scores for each choice of perfect stages."""
    scores = {perfect: pooled(table, metric) for perfect, table in tables.items()}

    def gain(perfect: tuple[str, ...], over: tuple[str, ...]) -> Score:
        return (
            _minus(scores[perfect], scores[over])
            if higher_is_better
            else _minus(scores[over], scores[perfect])
        )

    rows, gains = [Row(NONE, scores[()].value, *[0.0] * 6)], {}
    for count, stage in enumerate(stages, 1):
        perfect = tuple(stages[:count])
        gains[stage] = gain(perfect, perfect[:-1])
        step, alone = interval(gains[stage], unit), interval(gain((stage,), ()), unit)
        rows.append(
            Row(
                stage,
                scores[perfect].value,
                step.value,
                step.low,
                step.high,
                alone.value,
                alone.low,
                alone.high,
            )
        )
    ranked = sorted(stages, key=lambda stage: -gains[stage].value)
    tied = [
        stage for stage in ranked if interval(_minus(gains[ranked[0]], gains[stage]), unit).low <= ROUNDING
    ]
    return Ceiling(tuple(rows), tuple(tied), interval(scores[()], unit), name, len(unit))
