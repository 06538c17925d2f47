"""Labels that look wrong, judged by predictions from models that never saw them."""

from dataclasses import dataclass

import numpy as np

from trynext.arrays import Array
from trynext.evaluation import scores
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.intervals import share_interval, standard_error
from trynext.evaluation.scores import Estimate
from trynext.evaluation.strangeness import deviations, label_odds
from trynext.settings.thresholds.errors import LabelLimits

MOST_SUSPECTS = 5000


def _most_suspect(strangeness: Array, least: float) -> Array:
    order = np.argsort(-strangeness, kind="stable")[:MOST_SUSPECTS]
    return order[strangeness[order] >= least]


def suspects(evaluation: Evaluation) -> dict[str, Array | list]:
    """The columns of suspects.csv, most suspect first."""
    rows, predicted, classes = evaluation.data, evaluation.predictions, evaluation.classes
    if not classes:
        away = deviations(rows.y, predicted)
        found = _most_suspect(away, LabelLimits.DEVIATIONS)
        return {
            "row": rows.row[found],
            "label": rows.y[found],
            "predicted": predicted[found],
            "typical_errors_away": away[found].round(1),
        }
    given = predicted[np.arange(len(rows)), rows.y]
    found = _most_suspect(label_odds(rows.y, predicted), LabelLimits.ODDS)
    return {
        "row": rows.row[found],
        "label": [classes[k] for k in rows.y[found]],
        "predicted": [classes[k] for k in predicted[found].argmax(axis=1)],
        "probability_of_label": given[found],
    }


def _depths(predicted: Array) -> Array:
    """Each row's place among those that are given the same class: 0 is the surest, and 1 the least sure."""
    called, depth = predicted.argmax(axis=1), np.empty(len(predicted))
    for k in np.unique(called):
        members = np.flatnonzero(called == k)
        depth[members[np.argsort(-predicted[members, k], kind="stable")]] = np.arange(len(members)) / len(
            members
        )
    return depth


def _errs_at(share: float, wrong: Array) -> bool:
    """Whether these rows' mistakes are surely not rare, and neither too few nor too many for that share."""
    from scipy.special import bdtr, bdtrc

    mistakes, rows = int(wrong.sum()), len(wrong)
    return bool(
        bdtrc(mistakes - 1, rows, LabelLimits.RARE * share) < LabelLimits.SURELY
        and bdtr(mistakes, rows, LabelLimits.FEWER * share) > LabelLimits.UNLIKE
        and bdtrc(mistakes - 1, rows, share / LabelLimits.FEWER) > LabelLimits.UNLIKE
    )


def flipped_share(evaluation: Evaluation) -> Estimate | None:
    """The share of labels that are wrong at random; None unless chancy outcomes cannot explain the mistakes.

    A chancy outcome surprises less as the model grows surer, and more in one class than in another. Wrong
    labels leave a floor of mistakes that is level over most of the rows, and alike whatever class is called.
    """
    called, group = evaluation.predictions.argmax(axis=1), evaluation.group
    wrong, depth = called != evaluation.y, _depths(evaluation.predictions)
    sure, surer = depth < LabelLimits.SURE, depth < LabelLimits.SURE / 2
    if not (sure & ~surer).any():
        return None
    share = share_interval(scores.mean(1.0 * wrong[sure]), group[sure], int(sure.sum()))
    first, second = (scores.ratio(1.0 * (wrong & part), 1.0 * part) for part in (surer, sure & ~surer))
    error = standard_error(first.influence - LabelLimits.OVERLAP * second.influence, group)[0]
    is_level = first.value - LabelLimits.OVERLAP * second.value > LabelLimits.NOISE_Z * error
    commonest = called == np.bincount(called).argmax()
    is_alike = all(_errs_at(share.value, wrong[surer & side]) for side in (commonest, ~commonest))
    is_plausible = share.low >= LabelLimits.LEAST_NOISE and share.value <= LabelLimits.MOST_NOISE
    return share if is_level and is_alike and is_plausible else None


@dataclass(frozen=True)
class OutlyingTargets:
    count: int
    share_of_error: float  # of the squared error


def outlying_targets(evaluation: Evaluation) -> OutlyingTargets | None:
    """A few targets so far from their predictions that they make up most of the squared error."""
    rows, predicted = evaluation.data, evaluation.predictions
    outlying, squared = (
        deviations(rows.y, predicted) >= LabelLimits.OUTLYING_DEVIATIONS,
        (rows.y - predicted) ** 2,
    )
    if (
        not outlying.any()
        or outlying.mean() > LabelLimits.MOST_OUTLYING
        or squared[outlying].sum() < LabelLimits.OUTLYING_ERROR * squared.sum()
    ):
        return None
    return OutlyingTargets(int(outlying.sum()), float(squared[outlying].sum() / squared.sum()))
