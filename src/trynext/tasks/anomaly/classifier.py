"""With many labelled anomalies: would a supervised model do better?

The CV rows are cut into stratified folds. For each, boosted trees learn from the training rows and the
other folds, and are judged beside the Gaussian on that fold. Test rows play no part.
"""

from dataclasses import dataclass

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.exhibit import Bars, Exhibit
from trynext.contracts.outcomes import Estimate
from trynext.contracts.rows import Rows
from trynext.contracts.settings import Settings
from trynext.engines.streamed import concatenated
from trynext.models.trees.learner import BoostedTrees
from trynext.numerics.intervals import share_interval
from trynext.numerics.partition import assign_parts, fair_order
from trynext.numerics.threads import side_by_side
from trynext.tasks.anomaly.judge import Judge
from trynext.tasks.anomaly.outcomes import AnomalySelection, AnomalySplit

FOLDS = 3
# The trees see at most this many rows of each class.
MOST_ROWS = 10_000


@dataclass(frozen=True)
class Contest:
    gain: Estimate  # of the classifier over the Gaussian
    wins: bool  # clearly, by the metric or else by F1
    exhibit: Exhibit


def _training_rows(train: Rows, cv: Rows, seed: int) -> Rows:
    rows = concatenated([cv, train])
    rows = rows[np.concatenate([np.flatnonzero(rows.y == k)[:MOST_ROWS] for k in (0, 1)])]
    return rows[fair_order(rows.unit, rows.y, seed)]


def _folds(split: AnomalySplit, seed: int) -> list[tuple[Array, Array]]:
    """The CV rows that are learned from, and those that are judged. By time, the older teach the newer."""
    cv = split.cv
    if split.by_time:
        newer = np.arange(len(cv)) < cv.boundary(len(cv) // 2)
        return [(~newer, newer)]
    fold = assign_parts(cv.unit, cv.y, [1 / FOLDS] * FOLDS, seed)
    return [(fold != k, fold == k) for k in range(FOLDS)]


def contest(settings: Settings, split: AnomalySplit, selection: AnomalySelection) -> Contest | None:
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

    side_by_side(predict, folds)
    judge = Judge.of(cv.y[judged], cv.unit[judged], split.share)
    rivals = {selection.chosen.model: selection.cv_scores[judged], "boosted_trees": probability[judged]}
    found = [
        share_interval(judge.measure(metric, s), judge.unit, judge.actual.sum()) for s in rivals.values()
    ]
    gaussian, trees = rivals.values()
    gain = judge.gain(metric, trees, gaussian)
    # Near 1, one high-scoring normal row makes average precision too uncertain to part them. F1 still can.
    lead = gain if gain.low > 0 or gain.high < 0 else judge.gain("f1", trees, gaussian, tries=2)
    winner = "The classifier is better" if lead.low > 0 else "The Gaussian is better" if lead.high < 0 else ""
    caption = (
        f"{winner or 'They tie'}{' by F1' if winner and lead is not gain else ''} on the same held-out rows:"
        f" the classifier has {judge.mistakes(trees)}, and the Gaussian {judge.mistakes(gaussian)}."
        " A classifier finds only the kinds of anomaly that it has seen."
    )
    table: dict = {"model": list(rivals)}
    table |= {name: [getattr(estimate, name) for estimate in found] for name in ("value", "low", "high")}
    chart = Bars(
        label="model", value="value", low="low", high="high", x_label=f"CV {metric.replace('_', ' ')}"
    )
    exhibit = Exhibit("supervised", "Anomaly detection or supervised learning?", caption, table, chart)
    return Contest(gain, lead.low > 0, exhibit)
