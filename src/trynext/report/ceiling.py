"""A ceiling analysis as a headline, advice and figures."""

from dataclasses import asdict

from trynext.diagnostics.ceiling_table import Ceiling
from trynext.formatting import counted
from trynext.report.figure import Bars, Figure
from trynext.settings.thresholds import ROUNDING
from trynext.tasks.outcomes import Advice, CeilingOutcome


def ceiling_outcome(ceiling: Ceiling, example: str = "example") -> CeilingOutcome:
    """For the report. `example` says what one is, as in "CV photo"."""
    best, stages = ceiling.best, ceiling.rows[1:]
    evidence = (
        f"On {counted(ceiling.examples, example)} the pipeline's"
        f" {ceiling.metric} is {ceiling.overall.value:.3f}."
        f" Making {best.perfect} perfect gains {best.gain:.3f} ({best.low:.3f} to {best.high:.3f})."
    )
    if len(ceiling.next) > 1:
        evidence += f" There are too few to tell that from the gain of {' or '.join(ceiling.next[1:])}."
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
        ceiling=ceiling,
        headline=ceiling.headline,
        evidence=evidence,
        advice=tuple(step for step in advice if (step.gain or 0) > ROUNDING),
        metrics={"cv": {ceiling.metric: ceiling.overall.value}},
        intervals={"cv": {ceiling.metric: ceiling.overall}},
        figures=_figures(ceiling, example),
    )


def _figures(ceiling: Ceiling, example: str) -> tuple[Figure, ...]:
    table = {column: [getattr(row, column) for row in ceiling.rows] for column in asdict(ceiling.rows[0])}
    gains = {column: values[1:] for column, values in table.items()}
    alone = max(ceiling.rows[1:], key=lambda row: row.alone)
    return (
        Figure(
            "ceiling",
            "Ceiling analysis",
            f"The {ceiling.metric} goes from {ceiling.rows[0].value:.3f} to {ceiling.rows[-1].value:.3f} as"
            f" each stage in turn joins the perfect ones, on {counted(ceiling.examples, example)}.",
            table,
            Bars(label="perfect", value="value", x_label=ceiling.metric, y_label="perfect up to"),
        ),
        Figure(
            "ceiling_gains",
            "What each stage costs",
            f"Each row's gain over the row above, with a paired 95% interval. {ceiling.headline}.",
            {column: gains[column] for column in ("perfect", "gain", "low", "high")},
            Bars(label="perfect", value="gain", low="low", high="high", x_label=f"gain in {ceiling.metric}"),
        ),
        Figure(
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
                x_label=f"gain in {ceiling.metric}",
            ),
        ),
    )
