"""The path of `trynext improve`: on the page, in the terminal and as steps.json."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from rich.table import Table

from trynext.formatting import counted, format_score
from trynext.report import wording
from trynext.report.figure import Figure
from trynext.report.terminal import plain_text
from trynext.tasks.improvement import ImprovementPath, SkippedStep, Step
from trynext.tasks.outcomes import Advice, Diagnosis, Outcome

UNDIAGNOSED = Diagnosis(
    headline="Stopped before this step was diagnosed",
    evidence="Its model is the best so far. Run its command to see what to try next.",
)
_ENDINGS = {
    "nothing_helps": "No further step is proven to help.",
    "step_limit": "That is the most that one search takes. To go on, give its overrides to `improve`.",
    "interrupted": "The search was interrupted, and this is the best so far.",
}
_REASONS = {
    "leak": "it nearly gives the target, so it is likely a leak",
    "no_gain": "once applied, it did not better the CV score",
    "not_comparable": "it changes the test rows or the metric, so try it as a run of its own",
    "failed": "it could not be run",
}


def action_of(step: Step) -> str:
    return step.advice.action if step.advice else "Start"


def _skipped(step: SkippedStep) -> str:
    return f"{step.advice.action}: {_REASONS[step.reason]}. {step.error}".strip()


def _test_result(path: ImprovementPath) -> str:
    start, end, gain = path.steps[0].test, path.steps[-1].test, path.test_gain
    if gain is None or start is None or end is None:
        return ""
    amount = "better by {} ({})".format(*wording.estimate(gain.value, gain.low, gain.high))
    if gain.value < 0:
        amount = "worse by {} ({})".format(*wording.estimate(-gain.value, -gain.high, -gain.low))
    tie = "" if gain.low > 0 or gain.high < 0 else " These rows cannot tell the two apart."
    return (
        f"On the test rows, which chose nothing, {wording.metric_label(path.metric)} went from"
        f" {format_score(start)} to {format_score(end)}: {amount}.{tie}"
    )


def _ending(path: ImprovementPath) -> str:
    taken = len(path.steps) - 1
    return f"Took {counted(taken, 'step') if taken else 'no step'}. {_ENDINGS[path.ending]}"


def present(path: ImprovementPath) -> Outcome:
    label = wording.metric_label(path.metric)
    table: dict[str, Any] = {
        "step": list(range(len(path.steps))),
        "change": list(map(action_of, path.steps)),
        "measured gain": [
            wording.gain(step.advice, path.metric) if step.advice else "" for step in path.steps
        ],
        "model": [step.model for step in path.steps],
        f"CV {label}": [step.cv for step in path.steps],
        f"test {label}": [float("nan") if step.test is None else step.test for step in path.steps],
    }
    caption = (
        "The CV rows chose the steps, so their scores flatter them. Only the two ends meet the test rows."
    )
    notes = (_ending(path), _test_result(path), *(f"Skipped {_skipped(step)}" for step in path.skipped))
    return Outcome(
        figures=(Figure("steps", "Steps taken", caption, table),), notes=tuple(filter(None, notes))
    )


def _terminal_rows(path: ImprovementPath) -> Iterator[tuple[str, str]]:
    label = wording.metric_label(path.metric)
    for number, step in enumerate(path.steps):
        score = f"CV {label} {format_score(step.cv)}, {step.model}"
        if step.advice is None:
            yield "Start", score
        else:
            yield f"Step {number}", step.advice.action
            yield "", "; ".join(filter(None, [wording.gain(step.advice, path.metric), score]))
    yield from (("Skipped", _skipped(step)) for step in path.skipped)
    yield "End", _ending(path)
    if result := _test_result(path):
        yield "Gain", result


def terminal_path(path: ImprovementPath) -> Table:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="dim", no_wrap=True)
    grid.add_column()
    for heading, text in _terminal_rows(path):
        grid.add_row(heading, plain_text(text, "bold" if heading.startswith(("Step", "Gain")) else ""))
    return grid


def _advice_record(advice: Advice | None) -> dict[str, Any]:
    found = asdict(advice or Advice("Start"))
    return {key: found[key] for key in ("action", "overrides", "gain", "low", "high")}


def record(path: ImprovementPath) -> dict[str, Any]:
    """The content of steps.json."""
    gain = path.test_gain
    return {
        "metric": path.metric,
        "steps": [
            {"step": number, **_advice_record(step.advice), "model": step.model, "cv": step.cv}
            | ({} if step.test is None else {"test": step.test})
            for number, step in enumerate(path.steps)
        ],
        "skipped": [_advice_record(s.advice) | {"reason": s.reason, "error": s.error} for s in path.skipped],
        "ending": path.ending,
        "test_gain": gain and {"gain": gain.value, "low": gain.low, "high": gain.high},
        "overrides": path.overrides,
        "command": path.command,
        "params": path.params,
    }
