"""The result of a run in the terminal."""

import io

from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from trynext.evaluation.metrics import find_metric
from trynext.formatting import number, printable
from trynext.report import wording
from trynext.report.digest import Digest, KeyScore, Outcomes
from trynext.tasks.outcomes import Advice, Scores, Selection

SHOWN_ADVICE, SHOWN_NOTES = 3, 4


def plain_text(words: str, style: str = "") -> Text:
    """Neither markup nor escape sequences in a user's names reach the terminal as such."""
    return Text(printable(words), style, overflow="fold")


def first_result(stage: str, outcomes: Outcomes) -> Text | None:
    """What a stage has just settled, if that is the model or its score, while the diagnosis is to come."""
    outcome, digest = outcomes.get(stage), Digest.of(outcomes)
    if isinstance(outcome, Selection):
        return plain_text(
            f"  {digest.model}: CV {wording.metric_label(digest.metric)} {number(outcome.chosen.cv)}"
        )
    if isinstance(outcome, Scores) and not digest.diagnosis and digest.key_scores:
        return plain_text(
            f"  {wording.PART_LABELS.get(digest.part, digest.part)} {_score(digest.key_scores[0])}"
        )
    return None


def _score(score: KeyScore) -> str:
    return f"{score.label} {score.value}" + (f" ({score.interval})" if score.interval else "")


def _step(advice: Advice, metric: str) -> Group:
    lines = [plain_text(advice.action, "bold")]
    if gain := wording.gain(advice, metric):
        lines.append(plain_text(gain))
    # The detail restates the gain in plainer terms, which a plain metric does not need.
    if advice.detail and not (gain and metric and find_metric(metric).is_plain):
        lines.append(plain_text(advice.detail))
    if advice.overrides:
        lines.append(plain_text(wording.overrides(advice), "cyan"))
    return Group(*lines)


def summary(outcomes: Outcomes) -> RenderableType:
    """Findings, the result, the verdict and the best advice."""
    digest = Digest.of(outcomes)
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="dim", no_wrap=True)
    grid.add_column()
    for finding in digest.findings:
        if finding.urgent:
            grid.add_row("Warning", plain_text(finding.message, "bold red"))
    # The last stages' findings bear most on the score.
    for finding in [finding for finding in digest.findings if not finding.urgent][-SHOWN_NOTES:]:
        grid.add_row("Note", plain_text(finding.message))
    if digest.model:
        grid.add_row("Model", plain_text(digest.model))
    if digest.key_scores:
        scores = map(_score, digest.key_scores)
        grid.add_row(wording.PART_LABELS.get(digest.part, digest.part), Group(*map(plain_text, scores)))
    if diagnosis := digest.diagnosis:
        grid.add_row("Verdict", Group(plain_text(diagnosis.headline, "bold"), plain_text(diagnosis.evidence)))
        for place, advice in enumerate(diagnosis.advice[:SHOWN_ADVICE], 1):
            grid.add_row(f"Try {place}", _step(advice, digest.metric))
    return grid


def as_text(shown: RenderableType) -> str:
    """Without colour or trailing spaces, for a `repr`."""
    console = Console(file=(text := io.StringIO()), width=100, color_system=None, force_jupyter=False)
    console.print(shown)
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines())
