"""Choose the kind of Gaussian, the transforms and epsilon on CV rows."""

import numpy as np

from trynext.data.features import Features
from trynext.models.anomaly.density import Density
from trynext.models.families import supported
from trynext.selection.search import Search
from trynext.settings import Settings
from trynext.settings.thresholds.unsupervised import AnomalyLimits
from trynext.tasks.anomaly.outcomes import AnomalySelection, AnomalySplit
from trynext.tasks.anomaly.scoring import AnomalyScorer, evaluate, is_labelled, threshold_for_rate
from trynext.tasks.job import Job


def threshold_of(settings: Settings, density: Density, train: Features, cv: Features, share: float) -> float:
    """-log epsilon: by CV F1 if there are labels, else by the false-alarm rate."""
    score, rate = density.predict(cv), settings.anomaly.false_alarm_rate
    if is_labelled(cv):
        return evaluate(cv.data, score, share).threshold
    # A few CV rows make a poor quantile. Training rows score almost like new ones if they are many for
    # each feature, and are in any case better than an epsilon beyond the strangest CV row, however strange.
    if rate * len(cv) < (
        AnomalyLimits.FEW_ALARMS if len(train) >= AnomalyLimits.ROWS_PER_FEATURE * len(density.names) else 1
    ):
        score = np.append(score, density.predict(train))
    return threshold_for_rate(score, rate)


def run(job: Job) -> AnomalySelection:
    split: AnomalySplit = job.inputs["split"]
    settings, train, cv = job.settings, split.train, split.cv
    search = Search(train, AnomalyScorer(job.task.metric(settings, cv.data), cv, share=split.share))
    families, unsupported = supported(job.task.learners(settings), train)
    for name, learner in families.items():
        search.run(name, learner, learner.grid(train))
    best = search.best.finalist
    assert isinstance(best.model, Density)
    return AnomalySelection(
        metric=search.scorer.metric.name,
        chosen=best.candidate,
        candidates=tuple(search.candidates),
        density=best.model,
        threshold=threshold_of(settings, best.model, train, cv, split.share),
        cv_scores=best.cv_predictions,
        unsupported=unsupported,
    )
