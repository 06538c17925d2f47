"""What moved since the reference, and what that does to the score."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from trynext.diagnostics.shift.check import Shift
from trynext.evaluation.evaluation import Evaluation
from trynext.formatting import counted, format_score, listed
from trynext.report import wording
from trynext.report.figure import Bars, Figure, interval_columns
from trynext.report.shift import move_in_words, shift_finding
from trynext.tasks.outcomes import Advice, Finding, Outcome

# By the cause of what the inputs do not explain: its name, the headline, and a step with its reason.
CAUSES = {
    "relation": (
        "a changed relation",
        "The score fell: the relation has changed",
        Advice("Train again on recent rows", detail="The old rows teach a relation that no longer holds."),
    ),
    "overfitting": (
        "overfitting",
        "The model overfits the reference's rows",
        Advice(
            "Regularise the model, or give it more rows",
            detail="Trees fitted to part of the reference do as well on these rows as on the rest of it, so"
            " the relation holds. The model seems to have learned from the reference.",
        ),
    ),
    "either": (
        "overfitting or a changed relation",
        "The score fell, and the cause is unclear",
        Advice(
            "Use a reference that the model did not learn from",
            detail="If it did not learn from this one, the relation to the target has changed.",
        ),
    ),
}


def has_fallen(shift: Shift) -> bool:
    return bool(shift.change and shift.change.is_fall)


def change_in_words(shift: Shift) -> str:
    change, score = shift.change, shift.reference.score
    assert change and score
    against = f"the reference's {wording.metric_label(score.metric)} of {format_score(score.value)}"
    if change.fall.high < 0:
        return f"That is better than {against}. If the model learned from these rows, they flatter it."
    if not has_fallen(shift):
        return f"That is no clear fall from {against}."
    words = (
        f"That is {wording.spanned(change.fall)} worse than {against}: {wording.spanned(change.inputs)} from"
        f" other inputs, and {wording.spanned(change.relation)} from {CAUSES[shift.cause][0]}."
    )
    if shift.unfamiliar >= 0.01:
        words += f" The first includes the {shift.unfamiliar:.0%} of rows with values new to the reference."
    return words


def estimate_in_words(shift: Shift, is_given: bool) -> str:
    score = shift.reference.score
    if not (score and shift.estimate):
        return "There are no labels, and the reference has no score to estimate one from."
    words = (
        f"Without labels, {wording.metric_label(score.metric)} is estimated at"
        f" {wording.spanned(shift.estimate)}, against {format_score(score.value)} on the reference. That"
        " assumes that the target depends on the inputs as it did, which only labels can show"
    )
    words += ", and that the model did not learn from the reference." if is_given else "."
    if shift.unfamiliar >= 0.01:
        words += (
            f" {shift.unfamiliar:.0%} of the rows have values new to the reference, so it may be too good."
        )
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
        return CAUSES[shift.cause][1]
    if inputs.low > 0 and inputs.value > relation.value:
        return f"The score fell: {f'{first!r} has' if first else 'the inputs have'} moved"
    return CAUSES["either"][1]


def shift_advice(shift: Shift, has_labels: bool) -> Iterator[Advice]:
    change, repair = shift.change, shift.repair
    if shift.suspect:
        action = f"Check the units and the source of {listed([move.column for move in shift.suspect], 4)}"
        detail = "Many values lie where the reference had none."
        if repair is None:
            yield Advice(action, detail=detail)
        elif repair.low > 0:
            detail += " The gain is from putting them back on the reference's scale, in their own order."
            yield Advice(action, repair.value, repair.low, repair.high, detail=detail, metric=shift.metric)
    if change and change.is_fall and not (repair and repair.low > change.fall.value / 2):
        if change.relation.low > 0:
            yield CAUSES[shift.cause][2]
        elif change.inputs.low > 0:
            yield Advice("Train on more rows like these", detail="The model is weaker on such rows.")
    if not has_labels and any(move.matters for move in shift.moves):
        yield Advice("Label a sample of these rows", detail="With labels, `evaluate` measures the score.")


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
            "The effect is how far that column's move takes a"
            f" {'probability' if own.classes else 'prediction'}, on average. The p-values allow for every"
            " column."
        )
        yield Figure("shift", "Columns that moved", caption, table)
    if shift.change and shift.reference.score and has_fallen(shift):
        causes = {"the whole fall": shift.change.fall, "other inputs": shift.change.inputs}
        causes[CAUSES[shift.cause][0]] = shift.change.relation
        axis = f"How much worse the {wording.metric_label(shift.reference.score.metric)} is"
        chart = Bars(label="cause", value="value", low="low", high="high", x_label=axis)
        caption = "Other inputs are more of the hard rows, or rows unlike any in the reference."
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
    if shift.change and shift.change.is_fall and shift.change.relation.low > 0 and shift.cause == "relation":
        message = (
            "The target depends on the inputs otherwise than it did. That costs"
            f" {wording.spanned(shift.change.relation)} of {wording.metric_label(shift.metric)}."
        )
        findings.append(Finding("changed_relation", (str(own.data.target),), message))
    moved = f"{len(shift.moves):,} moved" if shift.moves else "None moved clearly"
    compared = counted(shift.compared, "column")
    note = f"{compared} compared with {source} ({shift.reference.rows:,} rows). {moved}."
    record = {
        "columns": [{"column": m.column, "effect": m.effect, "gap": m.gap, "p": m.p} for m in shift.moves],
        "metric": shift.metric,
        "unfamiliar": shift.unfamiliar,
        "change": shift.change and asdict(shift.change),
        "cause": shift.cause if has_fallen(shift) else None,
        "estimate": shift.estimate and asdict(shift.estimate),
    }
    return Outcome(
        figures=tuple(_figures(shift, own)),
        notes=(note,),
        findings=tuple(findings),
        records={"shift": record},
    )
