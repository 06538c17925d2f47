"""Find the components of the training rows, and the smallest k that retains the chosen variance."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from trynext.arrays import Array
from trynext.data.engines.memory import in_memory
from trynext.models.learner import Candidate
from trynext.models.pca import Components, PcaModel
from trynext.tasks.job import Job
from trynext.tasks.outcomes import Selection
from trynext.tasks.tabular.outcomes import TableSplit

USUAL_SHARES = (0.5, 0.8, 0.9, 0.95, 0.99)


def _squares(components: Components, x: Array) -> tuple[float, Array]:
    """The rows' total squared distance from the training mean, and its part along each component."""
    return float(((x - components.mean) ** 2).sum()), (components.project(x) ** 2).sum(axis=0)


@dataclass(frozen=True, kw_only=True)
class PcaSelection(Selection):
    model: PcaModel
    cv_retained: Array  # the share of the CV rows' variance in the first 1, 2, ... components


def run(job: Job) -> PcaSelection:
    split: TableSplit = job.inputs["split"]
    metric = job.task.metric(job.settings, split.cv.data)
    (name, pca), *_ = job.task.learners(job.settings).items()
    model = pca.fit_one(split.train, {})
    # One projection of the CV rows scores every k, so there is no search.
    components, cv = model.components, model.space.over(in_memory(split.cv))
    total, along = cv.map_reduce(partial(_squares, components))
    cv_left = np.maximum(total - np.cumsum(along), 0)
    train_left = np.maximum(1 - components.retained, 0) * components.variances.sum()
    candidates = {
        k: Candidate(name, {"components": k}, float(train_left[k - 1]), float(cv_left[k - 1] / len(cv)))
        for k in sorted({model.k, *map(components.needed_for, USUAL_SHARES)})
    }
    return PcaSelection(
        metric=metric.name,
        chosen=candidates[model.k],
        candidates=tuple(candidates.values()),
        model=model,
        cv_retained=1 - cv_left / (total or 1),
    )
