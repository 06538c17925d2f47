"""Find the components of the training rows, and the smallest k that retains the chosen variance."""

from functools import partial

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.job import Job
from trynext.contracts.outcomes import Candidate
from trynext.contracts.wording import counted
from trynext.engines.memory import in_memory
from trynext.features.space import Space
from trynext.models.pca import Components, principal_components
from trynext.tasks.encoded import EncodedSplit
from trynext.tasks.pca.figures import scree
from trynext.tasks.pca.outcomes import PcaSelection
from trynext.tasks.unsupervised import families_for, metric_among

USUAL_SHARES = (0.5, 0.8, 0.9, 0.95, 0.99)


def _squares(components: Components, x: Array) -> tuple[float, Array]:
    """The rows' total squared distance from the training mean, and its part along each component."""
    return float(((x - components.mean) ** 2).sum()), (components.project(x) ** 2).sum(axis=0)


def run(job: Job) -> PcaSelection:
    split: EncodedSplit = job.inputs["split"]
    settings = job.settings
    metric = metric_among(settings, "pca", ["distortion"])
    (name, pca), *_ = families_for(settings, "pca").items()
    space = Space(split.train.layout, settings.pca.scale)
    train, cv = (space.over(in_memory(rows)) for rows in (split.train, split.cv))
    components = principal_components(train, len(space.names))
    k = pca.size(components)
    total, along = cv.map_reduce(partial(_squares, components))
    cv_left = np.maximum(total - np.cumsum(along), 0)
    train_left = np.maximum(1 - components.retained, 0) * components.variances.sum()
    candidates = {
        size: Candidate(
            name, {"components": size}, float(train_left[size - 1]), float(cv_left[size - 1] / len(cv))
        )
        for size in sorted({k, *map(components.needed_for, USUAL_SHARES)})
    }
    cv_retained, notes = 1 - cv_left / (total or 1), []
    if k < (settings.pca.components or 0):
        notes.append(f"k was capped at {k}: the training rows vary in only {counted(k, 'direction')}.")
    return PcaSelection(
        metric=metric,
        chosen=candidates[k],
        candidates=tuple(candidates.values()),
        space=space,
        components=components,
        k=k,
        cv_retained=cv_retained,
        notes=tuple(notes),
        exhibits=(scree(components, cv_retained, k),),
    )
