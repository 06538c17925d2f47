"""The table of a ceiling analysis, its paired intervals, and what follows from it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from trynext.arrays import Array
from trynext.evaluation.intervals import improvement, interval
from trynext.evaluation.scores import Estimate, Score, pooled
from trynext.persistence.stored import Stored
from trynext.settings.thresholds import ROUNDING

NONE = "none"


@dataclass(frozen=True)
class CeilingRow(Stored):
    """The score with this stage and all before it perfect, and the gain over the row above."""

    perfect: str
    value: float
    gain: float
    low: float
    high: float
    alone: float  # the gain over the real pipeline with only this stage perfect
    alone_low: float
    alone_high: float


@dataclass(frozen=True)
class Ceiling(Stored):
    rows: tuple[CeilingRow, ...]
    next: tuple[str, ...]  # the stage with the largest gain, then any that cannot be told from it
    overall: Estimate  # the real pipeline's score
    metric: str
    examples: int

    def record(self) -> dict[str, Any]:
        """The content of ceiling.json."""
        rows = [asdict(row) for row in self.rows]
        return {"rows": rows, "next": list(self.next), "metric": self.metric, "examples": self.examples}

    @property
    def best(self) -> CeilingRow:
        return next(row for row in self.rows if row.perfect == self.next[0])

    @property
    def headline(self) -> str:
        if self.best.gain <= ROUNDING:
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


def tabulate(
    stages: Sequence[str],
    tables: Mapping[tuple[str, ...], Array],
    metric: Callable[[Array], float],
    group: Array,
    name: str,
    higher_is_better: bool,
) -> Ceiling:
    """`tables` holds every example's scores for each choice of perfect stages."""
    scores = {perfect: pooled(table, metric) for perfect, table in tables.items()}

    def gain(perfect: tuple[str, ...], over: tuple[str, ...]) -> Score:
        return improvement(scores[perfect], scores[over], higher_is_better)

    rows, gains = [CeilingRow(NONE, scores[()].value, *[0.0] * 6)], {}
    for count, stage in enumerate(stages, 1):
        perfect = tuple(stages[:count])
        gains[stage] = gain(perfect, perfect[:-1])
        step, alone = interval(gains[stage], group), interval(gain((stage,), ()), group)
        rows.append(
            CeilingRow(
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
    tied = [stage for stage in ranked if interval(gains[ranked[0]] - gains[stage], group).low <= ROUNDING]
    return Ceiling(tuple(rows), tuple(tied), interval(scores[()], group), name, len(group))
