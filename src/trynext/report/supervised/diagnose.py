"""A supervised diagnosis as the user reads it: the verdict, the steps in order, slices and findings."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from trynext.arrays import Array
from trynext.data.dataset import Dataset
from trynext.diagnostics.by_refitting.forecast import no_forecast_reason
from trynext.diagnostics.by_refitting.remedies import RemedyResult
from trynext.diagnostics.data_checks.missing_codes import MissingCode
from trynext.diagnostics.from_predictions.importance import Importance
from trynext.diagnostics.from_predictions.slice_search import Slice
from trynext.evaluation.evaluation import Evaluation
from trynext.features.encoder import columns_of
from trynext.formatting import input_heading, listed, number
from trynext.report.advice import best_first, remedy_advice
from trynext.report.figure import Bars, Figure, interval_columns
from trynext.report.learning_curve import NO_FORECAST
from trynext.report.split import missing_code_finding
from trynext.report.supervised import advice, data_findings, feature_step, measured_steps, time_baselines
from trynext.report.supervised.curves import curve_figure
from trynext.report.supervised.verdict import VERDICTS, evidence_of, headline, in_a_sentence, shown_score
from trynext.settings.overrides import as_overrides
from trynext.settings.thresholds.verdict import ForecastLimits
from trynext.tasks.job import Job
from trynext.tasks.outcomes import Advice, Diagnosis
from trynext.tasks.supervised.diagnose import SupervisedDiagnosis, blanking_remedy
from trynext.tasks.supervised.experiment import Experiment
from trynext.tasks.supervised.slice_causes import ExplainedSlice
from trynext.tasks.tabular.outcomes import TableSplit

SHOWN_COLUMNS, SUSPECTS_COLUMNS = 15, 6


def _importance_figure(found: Importance, label: str, columns: int) -> Figure:
    """`columns` is how many the model has, of which only some may have been shuffled."""
    clear = [column for column, cost in found.costs.items() if cost.low > 0]
    caption = f"Shuffling no single column clearly worsens the {label} of {found.rows:,} CV rows."
    if clear:
        caption = (
            f"The model relies most on {listed(clear[:3])}: shuffling the first worsens the {label} of"
            f" {found.rows:,} CV rows by {number(found.costs[clear[0]].value, 3)}. Check that each is known"
            " at the time of prediction. Columns that repeat each other share the credit."
        )
    if len(found.costs) < columns:
        caption += f" Of {columns:,} columns, the {len(found.costs)} most promising were tried."
    shown = dict(islice(found.costs.items(), SHOWN_COLUMNS))
    axis = f"How much worse the {label} is with the column shuffled"
    chart = Bars(label="column", value="value", low="low", high="high", x_label=axis)
    return Figure(
        "importance",
        "Which columns matter",
        caption,
        {"column": list(shown), **interval_columns(shown.values())},
        chart,
    )


def _cause(each: ExplainedSlice, classes: tuple[str, ...]) -> str:
    if each.remedy:
        return f"Fixable: one remedy ({in_a_sentence(each.remedy)}) removes {each.amount:.0%} of it."
    if each.bias:
        return (
            f"Likely fixable: {data_findings.bias_in_words(each.bias, classes)},"
            " so a feature that marks these rows should help."
        )
    if each.cause == "few_rows":
        return f"Likely fixable by more rows: the last doubling of the rows removed {each.amount:.0%} of it."
    if each.cause == "scale":
        return (
            f"Looks noisy: the target is {each.amount:.1f} times as large here, and its errors grow with it."
        )
    mixed = (
        f" the classes are mixed ({each.amount:.0%} are {classes[1]!r}), and"
        if 0.25 < each.amount < 0.75
        else ""
    )
    return f"Looks noisy:{mixed} no model that was tried does much better here."


def _slice(each: ExplainedSlice, cv: Evaluation) -> Slice:
    size = f"Its {cv.metric.row_loss_label} is {each.found.ratio:.1f} times the other rows'."
    detail = (
        f"{size if each.found.ratio < 1000 else 'Nearly all the error is here.'} {_cause(each, cv.classes)}"
    )
    return replace(each.found.slice, detail=detail)


def _with_cells(
    suspects: dict[str, Array | list], data: Dataset, columns: list[str]
) -> dict[str, Array | list]:
    """With the cells of those columns, by which a reader can judge the label."""
    if len(suspects) == 1:
        return suspects
    cells = replace(data, row=np.asarray(suspects["row"])).cells(columns)
    return suspects | {input_heading(name, suspects): cells[name].texts() for name in columns}


def _notes(found: SupervisedDiagnosis, split: TableSplit) -> Iterator[str]:
    assessment = found.assessment
    extrapolation, unused = assessment.extrapolation, split.training_rows - len(split.train)
    if assessment.has_errors_to_study and (reason := no_forecast_reason(assessment.curves.curve)):
        yield f"There is no forecast for more rows: {NO_FORECAST[reason]}."
    if extrapolation and unused > 0:
        gain = extrapolation.gain(min(split.training_rows / len(split.train), ForecastLimits.FARTHEST))
        worth = (
            "nothing that matters" if gain.high <= assessment.fit.margin else f"about {number(gain.value, 2)}"
        )
        yield (
            f"This diagnosis rests on a sample. The file's other {unused:,} training rows should gain {worth}"
            f" in {assessment.experiment.metric.label} (at most {number(gain.high, 2)})."
        )
    if skipped := "; ".join(remedy.action for remedy in (*assessment.skipped, *found.further.skipped)):
        yield f"Not tried, to save time: {skipped}. Raise diagnose.effort to try them."
    if found.features:
        yield from feature_step.notes(found.features)


def _blanking(
    experiment: Experiment, codes: Sequence[MissingCode], result: RemedyResult | None, target: str
) -> Advice:
    """With the gain on CV rows, if it is clear. A code in the target changes the rows, so it has none."""
    if result and result.gain.low > 0:
        before, after = (
            shown_score(experiment, each.candidate.cv) for each in (experiment.chosen, result.finalist)
        )
        return remedy_advice(result, f"On CV rows, {experiment.metric.label} goes from {before} to {after}.")
    remedy, detail = (
        blanking_remedy(experiment.settings, codes),
        f"Rows with it in {target!r} will be left out. Do this first.",
    )
    if result:
        detail = "It brings no clear gain on CV rows, but keeps the code out of the model."
    return Advice(remedy.action, overrides=as_overrides(remedy.overrides), detail=detail)


def _tried(found: SupervisedDiagnosis) -> tuple[list[Advice], list[Advice]]:
    """The measured steps to advise, and those that do not clearly help."""
    assessment, features = found.assessment, found.features
    helped, failed = advice.remedies(assessment)
    steps = [measured_steps.step_advice(step, assessment) for step in found.further.measured]
    if features and features.measured:
        steps.append(feature_step.feature_advice(features, assessment, features.rests_on(found.leaking)))
    known = {step.overrides for step in (*helped, *failed)}
    for step in steps:
        if step.overrides not in known:
            (helped if step.proven else failed).append(step)
    return helped, best_first(failed)


def present(found: SupervisedDiagnosis, job: Job) -> Diagnosis:
    split, assessment = job.inputs["split"], found.assessment
    experiment, target, codes = assessment.experiment, split.target.name, split.missing_codes
    cv, columns, extrapolation = (
        experiment.evaluation,
        columns_of(experiment.train.schema),
        assessment.extrapolation,
    )
    leak = [data_findings.leak_finding(found.leak, experiment, target)] if found.leak else []
    if found.features and not leak:
        leak += feature_step.leak_finding(found.features, target)
    blanking = [_blanking(experiment, codes, found.blanking, target)] if codes else []
    # A code that spoils the score makes the verdict, and the other steps, beside the point.
    spoils = bool(codes) and (found.blanking is None or found.blanking.gain.low > 0)
    findings = (
        *leak,
        *time_baselines.findings(assessment),
        *data_findings.no_better_than_baseline(assessment),
        *([data_findings.drift(found.drift, cv.classes, target)] if found.drift else []),
        *data_findings.dependent_rows(found.dependence),
        *data_findings.label_noise(found, target),
        *data_findings.skew(experiment, target),
        *([replace(missing_code_finding(codes), urgent=True)] if spoils else []),
    )
    helped, failed = _tried(found)
    tried = advice.in_order([*helped, *advice.more_rows(assessment, split)])
    tried.sort(key=lambda step: not step.proven)  # a measurement outranks a forecast
    runnable, to_collect = (
        [step for step in tried if bool(step.overrides) is runs] for runs in (True, False)
    )
    steps = (
        *(step for finding in leak for step in advice.without_leak(experiment, finding)),
        *(blanking if spoils else []),
        *runnable,
        *measured_steps.refit_advice(found.refit, assessment),
        *advice.fairer_splits(findings),
        *([] if spoils else blanking),
        *to_collect,
        *time_baselines.advice(assessment),
        *advice.by_hand(assessment, found.slices, findings, bool(tried)),
    )
    figures = [
        curve_figure(assessment.curves, experiment.selection, extrapolation, job.settings.diagnose.goal)
    ]
    if found.features and (step := found.features.measured) and assessment.fit.helps(step.gain):
        figures += feature_step.figures(found.features, target)
    figures += time_baselines.figures(assessment)
    if found.importance:
        figures.append(_importance_figure(found.importance, cv.metric.label, len(columns)))
    telling = list(found.importance.costs) if found.importance else columns
    doubt, verdict = (
        "the likely leak" if leak else "the code for missing values" if spoils else "",
        assessment.verdict.name,
    )
    return Diagnosis(
        verdict=verdict,
        headline=f"Check {doubt} first (with it: {VERDICTS[verdict]})" if doubt else headline(assessment),
        evidence=evidence_of(assessment),
        advice=steps,
        did_not_help=tuple(failed),
        forecast=extrapolation.forecasts() if extrapolation else (),
        slices=tuple(_slice(each, cv) for each in found.slices),
        suspects=_with_cells(found.suspects, cv.data, telling[:SUSPECTS_COLUMNS]),
        findings=findings,
        notes=tuple(_notes(found, split)),
        figures=tuple(figures),
    )
