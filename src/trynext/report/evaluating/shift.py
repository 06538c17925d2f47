"""What moved since the reference, and what that does to the score."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from trynext.diagnostics.shift.check import Shift
from trynext.diagnostics.shift.expected_score import ScoreChange
from trynext.evaluation.evaluation import Evaluation
from trynext.formatting import counted, format_score, listed
from trynext.report import wording
from trynext.report.figure import Bars, Figure, interval_columns
from trynext.report.shift import move_in_words, shift_finding
from trynext.tasks.outcomes import Advice, Finding, Outcome


def has_fallen(shift: Shift) -> bool:
    return bool(shift.change and shift.change.is_fall)


def _causes(change: ScoreChange) -> dict[str, Any]:
    return {"other inputs": change.inputs, "a changed relation": change.relation}


def change_in_words(shift: Shift) -> str:
    change, score = shift.change, shift.reference.score
    assert change and score
    against = f"{wording.metric_label(score.metric)} of {format_score(score.value)}"
    if change.fall.high < 0:
        return f"That is better than the reference's {against}. If the model learned from these rows, they flatter it."
    if not has_fallen(shift):
        return f"That is no clear fall from the reference's {against}."
    inputs, relation = (wording.spanned(each) for each in _causes(change).values())
    words = (
        f"That is {wording.spanned(change.fall)} worse than the reference's {against}: {inputs} from other inputs,"
        f" and {relation} from a changed relation between the inputs and the target."
    )
    if shift.unfamiliar >= 0.01:
        words += (
            f" The first includes the {shift.unfamiliar:.0%} of rows with values that the reference lacked."
        )
    return words


def estimate_in_words(shift: Shift) -> str:
    score = shift.reference.score
    if not (score and shift.estimate):
        return "There are no labels, and the reference has no score to estimate one from."
    words = (
        f"Without labels, {wording.metric_label(score.metric)} is estimated at {wording.spanned(shift.estimate)},"
        f" against {format_score(score.value)} on the reference. The estimate assumes that the target depends on"
        " the inputs as it did: only labels can show a change in that."
    )
    if shift.unfamiliar >= 0.01:
        words += f" {shift.unfamiliar:.0%} of the rows have values that the reference lacked, so it may be far too good."
    return words


def headline(shift: Shift) -> str:
    """Empty where the shift is not the news."""
    first = shift.moves[0].column if shift.moves and shift.moves[0].matters else None
    if shift.change is None:
        return f"The inputs have moved, {first!r} above all" if first else ""
    if not has_fallen(shift):
        return ""
    inputs, relation = shift.change.inputs, shift.change.relation
    if relation.low > 0 and relation.value >= inputs.value:
        return "The score fell: the relation has changed"
    if inputs.low > 0 and inputs.value > relation.value:
        return f"The score fell: {f'{first!r} has' if first else 'the inputs have'} moved"
    return "The score fell, and the cause is unclear"


def shift_advice(shift: Shift, has_labels: bool) -> Iterator[Advice]:
    if shift.suspect:
        columns, gain = listed([move.column for move in shift.suspect], 4), shift.repair
        action, detail = (
            f"Check the units and the source of {columns}",
            "Many values lie where the reference had none.",
        )
        if gain is None:
            yield Advice(action, detail=detail)
        elif gain.low > 0:
            detail += " The gain is from putting them back on the reference's scale, in their own order."
            yield Advice(action, gain.value, gain.low, gain.high, detail=detail, metric=shift.metric)
    if (
        has_fallen(shift)
        and shift.change
        and not (shift.repair and shift.repair.low > shift.change.fall.value / 2)
    ):
        if shift.change.relation.low > 0:
            yield Advice(
                "Train again on recent rows", detail="The old rows teach a relation that no longer holds."
            )
        elif shift.change.inputs.low > 0:
            yield Advice(
                "Add rows like these to the training data", detail="The model is weaker on such rows."
            )
    if not has_labels and any(move.matters for move in shift.moves):
        yield Advice(
            "Label a sample of these rows", detail="With labels, `evaluate` measures the score and its fall."
        )


def _figures(shift: Shift, own: Evaluation) -> Iterator[Figure]:
    if moves := shift.moves:
        table: dict[str, Any] = {
            "column": [move.column for move in moves],
            "effect": [move.effect for move in moves],
            "rows that differ": [f"{move.gap:.0%}" for move in moves],
            "how": list(map(move_in_words, moves)),
            "p": [f"{move.p:.2g}" if move.p >= 0.001 else "< 0.001" for move in moves],
        }
        caption = (
            f"The effect is how far a {'probability' if own.classes else 'prediction'} changes, on average, when the"
            " column is put back to the reference's distribution. The p-values allow for every column."
        )
        yield Figure("shift", "Columns that moved", caption, table)
    if shift.change and shift.reference.score and has_fallen(shift):
        causes = {"the whole fall": shift.change.fall, **_causes(shift.change)}
        axis = f"How much worse the {wording.metric_label(shift.reference.score.metric)} is"
        chart = Bars(label="cause", value="value", low="low", high="high", x_label=axis)
        caption = (
            "Other inputs are harder rows, or rows unlike the reference's. The rest is a changed relation."
        )
        table = {"cause": list(causes), **interval_columns(causes.values())}
        yield Figure("score_change", "Why the score fell", caption, table, chart)


def present_shift(shift: Shift, own: Evaluation, is_given: bool) -> Outcome:
    source = "the reference" if is_given else "the rows that the model learned from"
    findings = []
    if shift.moves:
        is_urgent = bool(shift.suspect) and (shift.repair is None or shift.repair.low > 0)
        findings.append(shift_finding(shift.moves, f"against {source}", urgent=is_urgent))
    if shift.retyped:
        message = (
            f"{listed(shift.retyped)} held numbers in the reference, and text here. Look for stray cells."
        )
        findings.append(Finding("shift", tuple(shift.retyped), message, urgent=True))
    if has_fallen(shift) and shift.change and shift.change.relation.low > 0:
        message = (
            "The target depends on the inputs otherwise than it did, or the reference's predictions had seen their"
            f" rows. That costs {wording.spanned(shift.change.relation)} of {wording.metric_label(shift.metric)}."
        )
        message = (
            message
            if is_given
            else message.replace(", or the reference's predictions had seen their rows", "")
        )
        findings.append(Finding("changed_relation", (str(own.data.target),), message))
    moved = f"{len(shift.moves):,} moved" if shift.moves else "None moved clearly"
    note = f"{counted(shift.compared, 'column')} compared with {source} ({shift.reference.rows:,} rows). {moved}."
    record = {
        "columns": [{"column": m.column, "effect": m.effect, "gap": m.gap, "p": m.p} for m in shift.moves],
        "metric": shift.metric,
        "unfamiliar": shift.unfamiliar,
        "change": shift.change and asdict(shift.change),
        "estimate": shift.estimate and asdict(shift.estimate),
    }
    return Outcome(
        figures=tuple(_figures(shift, own)),
        notes=(note,),
        findings=tuple(findings),
        records={"shift": record},
    )
