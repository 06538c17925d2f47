"""An evaluation as the outcomes that a run has, so that the page, the terminal and MLflow take it as one."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any

from trynext.data.table import Table
from trynext.diagnostics.shift.check import Shift
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.scores import Estimate
from trynext.formatting import counted, format_score
from trynext.models.learner import Candidate
from trynext.report import wording
from trynext.report.evaluating import advice
from trynext.report.evaluating import shift as shift_words
from trynext.report.figure import Figure
from trynext.report.supervised.data_findings import bias_in_words
from trynext.report.supervised.errors import error_outcome
from trynext.settings import Settings
from trynext.tasks.evaluating.analysis import Analysis, CountedSlice
from trynext.tasks.outcomes import Advice, Diagnosis, Finding, Outcome, Scores, Selection, point_values
from trynext.tasks.supervised.errors import analyse_errors

BASELINE = "the best constant"


@dataclass(frozen=True)
class Evaluated:
    models: dict[str, Evaluation]
    analysis: Analysis | None  # with labels
    shift: Shift | None  # with a reference
    table: Table
    chance_of: str | None
    warnings: tuple[str, ...]
    reference_is_given: bool = False

    @property
    def own(self) -> Evaluation:
        return next(iter(self.models.values()))


def _data(found: Evaluated) -> Outcome:
    own, notes = found.own, list(found.table.notes)
    if left_out := len(found.table) - len(own):
        notes.append(f"Left out, for want of a target or a weight: {counted(left_out, 'row')}.")
    if found.chance_of is not None:
        notes.append(
            f"The predictions were read as the chance of {found.chance_of!r}. data.positive can name the"
            " other."
        )
    if len(own.classes) == 2:
        notes.append(f"The positive class is {own.classes[1]!r}, from a threshold of {own.threshold:.3g}.")
    if found.analysis and (rows := found.analysis.corrections.rows) < len(own):
        notes.append(
            f"Slices were sought, and corrections measured, on samples of up to {rows:,} rows."
            if rows
            else "There are too few rows, groups or classes to measure a correction."
        )
    findings = tuple(Finding("shift", (), message, urgent=True) for message in found.warnings)
    return Outcome(notes=tuple(notes), findings=findings)


def _scores(found: Evaluated) -> Scores:
    analysis, shift, parts = found.analysis, found.shift, dict[str, dict[str, Estimate]]()
    if analysis:
        parts = {"test": next(iter(analysis.scores.values())), "baseline": analysis.baseline}
    if shift and (score := shift.reference.score):
        parts |= {"estimated": {score.metric: shift.estimate}} if shift.estimate else {}
        parts["reference"] = {score.metric: score.estimate}
    names = [name for name in dict.fromkeys(n for each in parts.values() for n in each) if name != "cost"]
    table: dict[str, Any] = {"score": list(map(wording.metric_label, names))}
    for part, values in parts.items():
        table[wording.PART_LABELS[part]] = [wording.spanned(values[n]) if n in values else "" for n in names]
    caption = "With 95% intervals." + f" The baseline is {BASELINE} for these rows." * bool(analysis)
    figures = (Figure("scores", "Scores", caption, table),) if parts else ()
    return Scores(metrics=point_values(parts), intervals=parts, figures=figures)


def _selection(found: Evaluated) -> Selection:
    analysis, metric = found.analysis, found.own.metric
    values = {name: each.score().value if analysis else math.nan for name, each in found.models.items()}
    first = next(iter(values))
    selection = Selection(metric=metric.name, chosen=Candidate(first, {}, math.nan, math.nan), candidates=())
    if not (analysis and analysis.pairs):
        return selection
    ranked = sorted(values, key=lambda name: metric.sort_key(values[name]))
    shown = {
        "model": ranked,
        metric.label: [wording.spanned(found.models[name].estimate()) for name in ranked],
    }
    pairs = {
        "model": [new for _, new in analysis.pairs],
        "against": [old for old, _ in analysis.pairs],
        f"gain in {metric.label}": [wording.spanned(gain.gain) for gain in analysis.pairs.values()],
        "reading": [advice.comparison(gain, *names) for names, gain in analysis.pairs.items()],
    }
    caption = "Each pair is scored on the same rows. The intervals hold together 95% of the time."
    figures = (
        Figure("leaderboard", "The models", f"Best first. The rest of this page is about {first!r}.", shown),
        Figure("comparison", "Paired comparison", caption, pairs),
    )
    records = {
        "models": {name: wording.records(scores) for name, scores in analysis.scores.items()},
        "comparison": [
            {"model": new, "against": old, "gain": g.gain.value, "low": g.gain.low, "high": g.gain.high}
            for (old, new), g in analysis.pairs.items()
        ],
    }
    return replace(selection, figures=figures, records=records)


def _slice_detail(each: CountedSlice, own: Evaluation) -> str:
    size = f"Its {own.metric.row_loss_label} is {each.ratio:.1f} times the other rows'."
    words = size if each.ratio < 1000 else "Nearly all the error is here."
    return f"{words} Likely fixable: {bias_in_words(each.bias, own.classes)}." if each.bias else words


def _findings(analysis: Analysis, found: Evaluated) -> Iterator[Finding]:
    own, lead, scores = found.own, analysis.lead, next(iter(analysis.scores.values()))
    if len(own.classes) == 2 and (ranking := scores.get("roc_auc")) and ranking.high < 0.5:
        message = (
            f"The probabilities rank the rows backwards (ROC AUC {format_score(ranking.value)}). If they are"
            f" the chance of {own.classes[0]!r}, set data.positive to that."
        )
        yield Finding("reversed", (), message, urgent=True)
    if not lead.gain.low > 0:
        is_worse = lead.gain.high < 0
        message = (
            f"The model is {'worse than' if is_worse else 'not clearly better than'} a constant:"
            f" {lead.metric.label} is {format_score(lead.after)}, against {format_score(lead.before)} for"
            " the same answer to every row."
        )
        yield Finding("baseline", (), message, urgent=is_worse)
    if share := analysis.flipped:
        message = (
            f"About {share.value:.0%} of the labels ({share.low:.0%} to {share.high:.0%}) disagree with the"
            " model even where it is surest. suspects.csv lists the likeliest mistakes."
        )
        yield Finding("label_noise", (str(own.data.target),), message)


def _with_labels(analysis: Analysis, found: Evaluated) -> Diagnosis:
    own, shift, lead, steps = found.own, found.shift, analysis.lead, advice.steps(analysis)
    slices = tuple(replace(each.slice, detail=_slice_detail(each, own)) for each in analysis.slices)
    of_shift = list(shift_words.shift_advice(shift, True)) if shift else []
    helped = [step.advice for step in steps if step.helps]
    looks = [
        Advice(
            f"Look at the rows where {each.rule}",
            detail=f"{each.rows:,} rows make {each.share_of_error:.0%} of the error. {each.detail}",
        )
        for each in slices[:1]
    ]

    def prominence(step: advice.Step) -> tuple[bool, float]:
        return step.advice.metric not in ("", own.metric.name), -step.own_share

    headlines = [
        shift_words.headline(shift) if shift and shift.change else "",
        "Worse than a constant" if lead.gain.high < 0 else "",
        *(step.headline for step in sorted(steps, key=prominence) if step.helps),
        "" if lead.gain.low > 0 else "Not clearly better than a constant",
        *(f"The error is concentrated where {each.rule}" for each in slices),
        "No correction clearly improves it" if steps else "Better than a constant",
    ]
    evidence = (
        f"On {counted(len(own), 'row')}, {own.metric.label} is {wording.spanned(own.estimate())}, where"
        f" {BASELINE} gets {format_score(lead.before)}."
    )
    is_one_class = bool(own.classes) and own.y.min() == own.y.max()
    if is_one_class:
        headlines, evidence = (
            ["Cannot tell"],
            "The rows are all of one class, so no baseline applies.",
        )
    return Diagnosis(
        headline=next(filter(None, headlines)),
        evidence=f"{evidence} {shift_words.change_in_words(shift)}" if shift and shift.change else evidence,
        advice=(*(s for s in of_shift if s.gain), *helped, *(s for s in of_shift if not s.gain), *looks),
        did_not_help=tuple(advice.failed(steps, own.metric)),
        slices=slices,
        suspects=analysis.suspects,
        findings=() if is_one_class else tuple(_findings(analysis, found)),
        figures=tuple(advice.correction_figures(analysis, own)),
        records={"lead_over_baseline": asdict(lead.gain)},
    )


def _without_labels(found: Evaluated) -> Diagnosis:
    if (shift := found.shift) is None:
        evidence = "This model holds no summary of its training rows. Give them as --reference to learn more."
        return Diagnosis(headline="The inputs have moved", evidence=evidence)
    calm = "What moved hardly changes the predictions" if shift.moves else "No column has clearly moved"
    return Diagnosis(
        headline=shift_words.headline(shift)
        or ("Columns have changed their type" if shift.retyped else calm),
        evidence=shift_words.estimate_in_words(shift, found.reference_is_given),
        advice=tuple(shift_words.shift_advice(shift, False)),
    )


def present(found: Evaluated, settings: Settings) -> dict[str, Outcome]:
    analysis = found.analysis
    outcomes: dict[str, Outcome] = {
        "split": _data(found),
        "select": _selection(found),
        "train": _scores(found),
    }
    if analysis:
        errors = analyse_errors(found.own)
        has_probabilities = analysis.has_probabilities or not found.own.classes
        outcomes["errors"] = error_outcome(errors, settings, "row", has_probabilities)
    outcomes["diagnose"] = _with_labels(analysis, found) if analysis else _without_labels(found)
    if found.shift:
        outcomes["shift"] = shift_words.present_shift(found.shift, found.own, found.reference_is_given)
    return outcomes
