"""Whether PCA is worth using on this table, and with how many components."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from trynext.contracts.job import Job
from trynext.contracts.numerals import spelled
from trynext.contracts.outcomes import Advice, Diagnosis
from trynext.contracts.rows import Layout
from trynext.contracts.settings import Settings
from trynext.contracts.wording import counted
from trynext.engines.memory import in_memory
from trynext.models.pca import principal_components
from trynext.numerics import scores
from trynext.numerics.intervals import interval
from trynext.tasks.encoded import EncodedSplit
from trynext.tasks.pca.outcomes import PcaSelection

# PCA saves little if it keeps more than this share of the features.
LITTLE_SAVED = 0.8
# Components overfit if CV rows lose more than training rows by this share of the variance.
OVERFIT = 0.02
DOMINANT = 0.9


def _then(selection: PcaSelection, k: int) -> str:
    return f"CV rows then retain {selection.cv_retained[k - 1]:.1%} of their variance."


def _resize(action: str, split: EncodedSplit, selection: PcaSelection, k: int) -> Advice:
    """Another k, with the change that it makes to the CV rows' error."""
    cv = split.cv[: selection.space.rows_that_fit]
    x = selection.space.points(cv)
    now, then = (selection.components.first(size).errors(x).sum(axis=1) for size in (selection.k, k))
    gain = interval(scores.mean(now - then), cv.unit)
    return Advice(
        action, gain.value, gain.low, gain.high, spelled({"pca.components": k}), _then(selection, k)
    )


def _in_one_unit(layout: Layout) -> bool:
    """Whether most columns span the same range, as pixels and answers to a survey do."""
    spans = np.array([number.high - number.low for number in layout.numbers if number.distinct > 1])
    return len(spans) >= 5 and not layout.categories and np.mean(spans >= 0.9 * spans.max()) > 0.5


def _unscaled(settings: Settings, split: EncodedSplit, selection: PcaSelection) -> Iterator[Advice]:
    space = replace(selection.space, scaled=False)
    components = principal_components(space.over(in_memory(split.train)), len(space.names))
    k, now = (each.needed_for(settings.pca.variance) for each in (components, selection.components))
    if k < 0.9 * now:
        detail = (
            "Most span the same range, and scaling magnifies those that hardly vary. Unscaled,"
            f" {settings.pca.variance:.0%} of the variance takes {counted(k, 'component')}, not {now}."
        )
        action = "If the columns share one unit, leave them unscaled"
        yield Advice(action, overrides=spelled({"pca.scale": False}), detail=detail)


def _advice(settings: Settings, split: EncodedSplit, selection: PcaSelection) -> Iterator[Advice]:
    components, k, names = selection.components, selection.k, selection.space.names
    variances = components.directions**2 @ components.variances
    if not settings.pca.scale and len(names) > 1 and variances.max() > DOMINANT * variances.sum():
        share, name = variances.max() / variances.sum(), names[variances.argmax()][0]
        detail = f"{name!r} holds {share:.0%} of the variance only because of its units."
        yield Advice("Scale the columns", overrides=spelled({"pca.scale": True}), detail=detail)
    if settings.pca.scale and _in_one_unit(split.train.layout):
        yield from _unscaled(settings, split, selection)
    retained = components.retained[k - 1]
    if retained - selection.cv_retained[k - 1] > OVERFIT:
        wanted = retained if settings.pca.components else settings.pca.variance
        enough = int(np.searchsorted(selection.cv_retained, wanted)) + 1
        if enough <= components.k:
            yield _resize(
                f"Keep {enough} components, to retain as much of new rows", split, selection, enough
            )
        else:
            detail = (
                f"No k retains {wanted:.0%} of new rows: they vary in ways that the training rows do not."
            )
            yield Advice("Get more rows", detail=detail)
    elif (fewer := components.needed_for(0.9)) <= LITTLE_SAVED * k:
        action = f"If 90% of the variance will do, keep {counted(fewer, 'component')}"
        yield Advice(action, overrides=spelled({"pca.components": fewer}), detail=_then(selection, fewer))
    if settings.data.target is not None:
        overrides = spelled({"task": "auto", "model": "auto", "metric": "auto", "pca.before_model": True})
        detail = "Variance is not relevance. That run compares the components with the raw features."
        yield Advice(
            f"See what PCA costs in predicting {settings.data.target!r}", overrides=overrides, detail=detail
        )


def run(job: Job) -> Diagnosis:
    split: EncodedSplit = job.inputs["split"]
    selection: PcaSelection = job.inputs["select"]
    k, width = selection.k, len(selection.space.names)
    retained = selection.components.retained[k - 1]
    headline = f"{counted(k, 'component')} in place of {counted(width, 'feature')}"
    evidence = (
        f"That retains {retained:.1%} of the training rows' variance and"
        f" {selection.cv_retained[k - 1]:.1%} of the CV rows'."
    )
    advice = list(_advice(job.settings, split, selection))
    if k > LITTLE_SAVED * width:
        headline = f"PCA saves little: {headline}"
        evidence += " The features repeat each other too little to be compressed at this fidelity."
        advice.append(Advice("Keep the raw features", detail="They lose nothing, and keep their meaning."))
    else:
        advice.append(Advice("Put the components to use", detail="trynext predict writes z for any row."))
    return Diagnosis(headline=headline, evidence=evidence, advice=tuple(advice))
