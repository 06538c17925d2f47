"""New features as advice, with the figures that show why they help."""

from collections.abc import Iterator
from dataclasses import replace

from trynext.diagnostics.feature_search.effect import effect_of
from trynext.diagnostics.feature_search.search import Proposal
from trynext.evaluation.evaluation import Evaluation
from trynext.formatting import counted, listed
from trynext.report.figure import Bars, Chart, Figure, Guide, Lines, interval_columns
from trynext.report.supervised.measured_steps import step_advice
from trynext.tasks.outcomes import Advice, Finding
from trynext.tasks.supervised.assessment import Assessment
from trynext.tasks.supervised.feature_step import FeatureStep

SHOWN_FEATURES, LONGEST_LABEL = 3, 45


def _name(proposal: Proposal) -> str:
    return f"the words of {proposal.text}" if proposal.key == "words" else proposal.text


def feature_advice(step: FeatureStep, assessment: Assessment, is_leak: bool) -> Advice:
    """`is_leak`: whether the step is built on a likely leak, or is one."""
    assert step.measured is not None
    is_crossed = (
        len(step.measured.after) == len(assessment.experiment.cv) > len(assessment.experiment.folds[0].cv)
    )
    rows = (
        ", each half scoring what a search of the other found"
        if is_crossed
        else " that the search did not see"
    )
    advice = step_advice(step.measured, assessment, rows)
    if not is_leak:
        return advice
    return replace(
        advice,
        action=f"{advice.action}, only if known at the time of prediction (likely leak)",
        leak=True,
    )


def leak_finding(step: FeatureStep, target: str) -> Iterator[Finding]:
    if leak := step.leak:
        message = (
            f"Likely leak: {leak.formula} alone explains {1 - leak.unexplained:.1%} of {target!r}. Check that"
            f" {listed(leak.columns)} {'are' if leak.columns[1:] else 'is'} known at the time of prediction,"
            f" and not worked out from {target!r}."
        )
        yield Finding("leak", leak.columns, message, urgent=True)


def notes(step: FeatureStep) -> Iterator[str]:
    if not step.proposals:
        yield (
            f"None of {counted(step.search.tried, 'candidate feature')} explained the errors of"
            f" {counted(len(step.search.searched), 'row')} better than chance."
        )


def _figure(name: str, proposal: Proposal, searched: Evaluation, target: str) -> Iterator[Figure]:
    if (effect := effect_of(proposal, searched)) is None:
        return
    shown = f"share of {searched.classes[effect.output]}" if searched.classes else f"mean {target}"
    if effect.of_residuals:
        axis = f"Actual minus predicted {shown}"
        reading = "A model that had caught this would be near 0 throughout."
    else:
        axis = shown[0].upper() + shown[1:]
        reading = "The model is right on average, but has to piece this together, which adds noise."
    caption = f"{axis}, on the {len(searched):,} rows that were searched. {reading}"
    chart: Chart = Bars(label="feature", value="value", low="low", high="high", x_label=axis)
    if not proposal.labels:
        chart = Lines(
            x="feature",
            y="value",
            low="low",
            high="high",
            x_label=proposal.text if len(proposal.text) <= LONGEST_LABEL else "The new feature",
            y_label=axis,
            guides=(Guide(label="no error", y=0.0),) if effect.of_residuals else (),
        )
    table = {"feature": list(effect.places), **interval_columns(effect.means)}
    yield Figure(name, f"Why to try {_name(proposal)}", caption, table, chart)


def figures(step: FeatureStep, target: str) -> Iterator[Figure]:
    for place, proposal in enumerate(step.proposals[:SHOWN_FEATURES], 1):
        yield from _figure(f"new_feature_{place}", proposal, step.search.searched, target)
