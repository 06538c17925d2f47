"""With many labelled anomalies: would a supervised model do better?

The CV rows are cut into stratified folds. For each, boosted trees learn from the training rows and the
other folds, and are judged beside the Gaussian on that fold. Test rows play no part.
"""

from dataclasses import dataclass, replace

import numpy as np

from trynext.arrays import Array
from trynext.data.features import Features, concatenated
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.metrics import F1, find_metric
from trynext.evaluation.partition import assign_parts, stratified_order
from trynext.evaluation.scores import Estimate
from trynext.models.trees.learner import BoostedTrees
from trynext.numerics.threads import thread_map
from trynext.settings import Settings
from trynext.settings.thresholds.unsupervised import AnomalyLimits
from trynext.tasks.anomaly.outcomes import AnomalySelection, AnomalySplit
from trynext.tasks.anomaly.scoring import evaluate

# The trees see at most this many rows of each class.
MOST_ROWS = 10_000


@dataclass(frozen=True)
class ClassifierComparison:
    """Both on the same held-out rows."""

    gaussian: Evaluation
    classifier: Evaluation
    gain: Estimate  # of the classifier
    lead: Estimate  # the same, or the gain in F1 where that is unclear


def _training_rows(train: Features, cv: Features, seed: int) -> Features:
    rows = concatenated([cv, train])
    rows = rows[np.concatenate([np.flatnonzero(rows.y == k)[:MOST_ROWS] for k in (0, 1)])]
    return rows[stratified_order(rows.group, rows.y, seed)]


def _folds(split: AnomalySplit, seed: int) -> list[tuple[Array, Array]]:
    """The CV rows that are learned from, and those that are judged. By time, the older teach the newer."""
    cv = split.cv
    if split.by_time:
        newer = np.arange(len(cv)) < cv.data.boundary(len(cv) // 2)
        return [(~newer, newer)]
    fold = assign_parts(cv.group, cv.y, [1 / AnomalyLimits.FOLDS] * AnomalyLimits.FOLDS, seed)
    return [(fold != k, fold == k) for k in range(AnomalyLimits.FOLDS)]


def compare_with_classifier(
    settings: Settings, split: AnomalySplit, selection: AnomalySelection
) -> ClassifierComparison | None:
    """None if some fold has no anomaly to learn from, or none is left to judge."""
    cv, metric, folds = split.cv, selection.metric, _folds(split, settings.seed)
    judged = np.any([held_out for _, held_out in folds], axis=0)
    if not all(cv.y[seen].any() and held_out.any() for seen, held_out in folds) or np.ptp(cv.y[judged]) == 0:
        return None
    learner, probability = BoostedTrees(settings), np.zeros(len(cv))

    def predict(fold: tuple[Array, Array]) -> None:
        seen, held_out = fold
        rows = _training_rows(split.train[:MOST_ROWS], cv[seen], settings.seed)
        model = learner.fit_one(rows, {"leaves": 8, "rate": 0.1, "rounds": 100})
        probability[held_out] = model.predict(cv[held_out])[:, 1]

    thread_map(predict, folds)
    gaussian, trees = (
        evaluate(cv.data[judged], s[judged], split.share, find_metric(metric))
        for s in (selection.cv_scores, probability)
    )
    gain = trees.gain_over(gaussian)
    # Near 1, one high-scoring normal row makes average precision too uncertain to part them. F1 still can.
    lead = gain if gain.low > 0 or gain.high < 0 else replace(trees, metric=F1).gain_over(gaussian, tries=2)
    return ClassifierComparison(gaussian, trees, gain, lead)
