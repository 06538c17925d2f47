"""Whether PCA is worth using on this table, and with how many components, in words."""

from collections.abc import Iterator

from trynext.formatting import counted
from trynext.report.advice import remedy_advice
from trynext.settings import Settings
from trynext.settings.overrides import as_overrides
from trynext.settings.thresholds.unsupervised import PcaLimits
from trynext.tasks.job import Job
from trynext.tasks.outcomes import Advice, Diagnosis
from trynext.tasks.pca.diagnose import PcaDiagnosis
from trynext.tasks.pca.select import PcaSelection


def _then(selection: PcaSelection, k: int) -> str:
    return f"CV rows then retain {selection.cv_retained[k - 1]:.1%} of their variance."


def _advice(settings: Settings, selection: PcaSelection, found: PcaDiagnosis) -> Iterator[Advice]:
    components, k = selection.model.components, selection.model.k
    if found.dominant:
        detail = "{!r} holds {:.0%} of the variance only because of its units.".format(*found.dominant)
        yield Advice("Scale the columns", overrides=as_overrides({"pca.scale": True}), detail=detail)
    if found.unscaled:
        variance = settings.pca.variance
        detail = (
            "Most span the same range, and scaling magnifies those that hardly vary. Unscaled,"
            f" {variance:.0%} of the variance takes {counted(found.unscaled, 'component')},"
            f" not {components.needed_for(variance)}."
        )
        action = "If the columns share one unit, leave them unscaled"
        yield Advice(action, overrides=as_overrides({"pca.scale": False}), detail=detail)
    if found.more:
        yield remedy_advice(found.more, _then(selection, found.more.remedy.overrides["pca.components"]))
    elif found.wanted:
        detail = (
            f"No k retains {found.wanted:.0%} of new rows: they vary in ways that the training rows do not."
        )
        yield Advice("Get more rows", detail=detail)
    elif (fewer := components.needed_for(0.9)) <= PcaLimits.LITTLE_SAVED * k:
        action = f"If 90% of the variance will do, keep {counted(fewer, 'component')}"
        yield Advice(
            action, overrides=as_overrides({"pca.components": fewer}), detail=_then(selection, fewer)
        )
    if settings.data.target is not None:
        overrides = as_overrides(
            {"task": "auto", "model": "auto", "metric": "auto", "pca.before_model": True}
        )
        detail = "Variance is not relevance. That run compares the components with the raw features."
        yield Advice(
            f"See what PCA costs in predicting {settings.data.target!r}", overrides=overrides, detail=detail
        )


def present(found: PcaDiagnosis, job: Job) -> Diagnosis:
    selection: PcaSelection = job.inputs["select"]
    k, width = selection.model.k, len(selection.model.space.names)
    retained = selection.model.components.retained[k - 1]
    headline = f"{counted(k, 'component')} in place of {counted(width, 'feature')}"
    evidence = (
        f"That retains {retained:.1%} of the training rows' variance and"
        f" {selection.cv_retained[k - 1]:.1%} of the CV rows'."
    )
    advice = list(_advice(job.settings, selection, found))
    if k > PcaLimits.LITTLE_SAVED * width:
        headline = f"PCA saves little: {headline}"
        evidence += " The features repeat each other too little to be compressed at this fidelity."
        advice.append(Advice("Keep the raw features", detail="They lose nothing, and keep their meaning."))
    else:
        advice.append(Advice("Put the components to use", detail="trynext predict writes z for any row."))
    return Diagnosis(headline=headline, evidence=evidence, advice=tuple(advice))
