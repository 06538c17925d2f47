"""The last lines of a run in the terminal."""

import re

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from trynext.evaluation.metrics import find_metric
from trynext.report import wording
from trynext.report.digest import Digest, Outcomes
from trynext.tasks.outcomes import Advice

SHOWN_ADVICE, SHOWN_NOTES = 3, 4


def _text(words: str, style: str = "") -> Text:
    """Neither markup nor escape sequences in a user's names reach the terminal as such."""
    return Text(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", words), style, overflow="fold")


def _step(advice: Advice, metric: str) -> Group:
    lines = [_text(advice.action, "bold")]
    if gain := wording.gain(advice, metric):
        lines.append(_text(gain))
    # The detail restates the gain in plainer terms, which a plain metric does not need.
    if advice.detail and not (gain and metric and find_metric(metric).is_plain):
        lines.append(_text(advice.detail))
    if advice.overrides:
        lines.append(_text(wording.overrides(advice), "cyan"))
    return Group(*lines)


def summary(outcomes: Outcomes) -> RenderableType:
    """Findings, the result, the verdict and the best advice."""
    digest = Digest.of(outcomes)
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="dim", no_wrap=True)
    grid.add_column()
    for finding in digest.findings:
        if finding.urgent:
            grid.add_row("Warning", _text(finding.message, "bold red"))
    # The last stages' findings bear most on the score.
    for finding in [finding for finding in digest.findings if not finding.urgent][-SHOWN_NOTES:]:
        grid.add_row("Note", _text(finding.message))
    if digest.model:
        grid.add_row("Model", _text(digest.model))
    if digest.key_scores:
        scores = (
            f"{s.label} {s.value}" + (f" ({s.interval})" if s.interval else "") for s in digest.key_scores
        )
        grid.add_row(wording.PART_LABELS.get(digest.part, digest.part), Group(*map(_text, scores)))
    if diagnosis := digest.diagnosis:
        grid.add_row("Verdict", Group(_text(diagnosis.headline, "bold"), _text(diagnosis.evidence)))
        for place, advice in enumerate(diagnosis.advice[:SHOWN_ADVICE], 1):
            grid.add_row(f"Try {place}", _step(advice, digest.metric))
    return grid
