"""Scores and error rates for each value of a column."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from trynext.arrays import Array
from trynext.data.table import Column
from trynext.evaluation import scores
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.intervals import interval, share_interval
from trynext.evaluation.scores import Estimate, Score
from trynext.evaluation.summary import all_scores
from trynext.settings.thresholds.evaluating import GroupLimits

BLANK, REST = "(blank)", "(all others)"
OF_PROBABILITIES = ("cost", "log_loss", "roc_auc", "average_precision")


@dataclass(frozen=True)
class GroupScores:
    value: str
    rows: int
    scores: dict[str, Estimate]  # without those that its rows do not define
    excess: Estimate | None  # how much worse the metric is than on the other rows, allowing for every group


def usual_scores(evaluation: Evaluation, has_probabilities: bool = True) -> dict[str, Estimate]:
    """Bare labels have no log loss and no ranking."""
    return {k: v for k, v in all_scores(evaluation).items() if has_probabilities or k not in OF_PROBABILITIES}


def _ranges(column: Column) -> tuple[Array, list[str]]:
    cuts = np.arange(1, GroupLimits.RANGES) / GroupLimits.RANGES
    edges = np.unique(np.quantile(column.values[~column.blank], cuts, method="lower"))
    ends = Column(column.format, edges).texts()
    between = [f"over {low}, up to {high}" for low, high in pairwise(ends)]
    codes = np.where(column.blank, -1, np.searchsorted(edges, column.values))
    return codes, [f"up to {ends[0]}", *between, f"over {ends[-1]}"]


def _groups(column: Column) -> tuple[Array, list[str]]:
    """Each row's place among the names. Quantities of many values go by ranges, and rare levels together."""
    distinct = np.unique(column.values[~column.blank])
    is_code = column.kind == "number" and (distinct == distinct.round()).all()
    if column.kind != "string" and len(distinct) > (GroupLimits.MOST if is_code else 4 * GroupLimits.RANGES):
        codes, names = _ranges(column)
        return codes % (len(names) + 1), [*names, BLANK]
    labels = column.as_labels()
    names = [*labels.levels, BLANK]
    codes = labels.values % len(names)
    kept = np.argsort(-np.bincount(codes, minlength=len(names)), kind="stable")[: GroupLimits.MOST]
    kept = kept if column.kind == "string" else np.sort(kept)
    place = np.full(len(names), len(kept))
    place[kept] = np.arange(len(kept))
    return place[codes], [*(names[code] for code in kept), REST]


def _rates(own: Evaluation) -> dict[str, Estimate]:
    weight = np.ones(len(own)) if own.data.weight is None else own.data.weight
    if not own.classes:
        return {"bias": interval(scores.mean(own.predictions - own.y, weight), own.group)}
    everyone, actual, flagged = np.ones(len(own), bool), own.y == 1, own.decisions == 1
    shares = {"error": (own.decisions != own.y, everyone)}
    if len(own.classes) == 2:
        shares |= {
            "false_positive_rate": (flagged, ~actual),
            "false_negative_rate": (~flagged, actual),
            "flagged_share": (flagged, everyone),
            "positive_share": (actual, everyone),
        }
    return {
        name: share_interval(scores.ratio(weight * (event & among), weight * among), own.group, among.sum())
        for name, (event, among) in shares.items()
        if among.any()
    }


def _scores(own: Evaluation, has_probabilities: bool) -> dict[str, Estimate]:
    found = usual_scores(own, has_probabilities) | _rates(own)
    undefined = {"cost"} if own.classes or np.ptp(own.y) else {"cost", "r2"}
    if len(own.classes) == 2:
        undefined |= set() if own.y.any() else {"recall", "f1"}
        undefined |= set() if own.decisions.any() else {"precision"}
    return {name: value for name, value in found.items() if name not in undefined}


def _excess(evaluation: Evaluation, inside: Array, tries: int) -> Estimate | None:
    sides = [evaluation[np.flatnonzero(rows)] for rows in (inside, ~inside)]
    # A score of the positive class rests on that class's rows.
    of_positives = len(evaluation.classes) == 2 and evaluation.metric.higher_is_better
    if (
        min(side.y.sum() if of_positives else side.data.group_count for side in sides)
        < GroupLimits.FEWEST_ROWS
    ):
        return None
    (own, rest), influence = (side.score() for side in sides), np.empty(len(inside))
    if math.isnan(own.value + rest.value):
        return None
    # A small group may show no spread by luck, so it is given at least that of the other rows.
    influence[inside], influence[~inside] = own.influence / inside.mean(), -rest.influence / (~inside).mean()
    sign = -1 if evaluation.metric.higher_is_better else 1
    found = interval(Score(sign * (own.value - rest.value), influence), evaluation.group, tries)
    pooled = interval(evaluation.score(), evaluation.group, tries)
    margin = max(found.high - found.value, (pooled.high - pooled.value) / math.sqrt(inside.var()))
    return Estimate(found.value, found.value - margin, found.value + margin)


def scores_by(evaluation: Evaluation, name: str, has_probabilities: bool = True) -> list[GroupScores]:
    data = evaluation.data
    evaluation = Evaluation(data, evaluation.predictions, evaluation.metric, evaluation.threshold)
    codes, names = _groups(data.cells([name])[name])
    present, found = np.flatnonzero(np.bincount(codes)), []
    # The comparison with the other rows scores them all again for each group.
    compared = slice(None, None, 1 + len(data) // GroupLimits.COMPARED_ROWS)
    for code in present.tolist():
        own = evaluation[np.flatnonzero(codes == code)]
        excess = _excess(evaluation[compared], codes[compared] == code, len(present))
        found.append(GroupScores(names[code], len(own), _scores(own, has_probabilities), excess))
    return found
