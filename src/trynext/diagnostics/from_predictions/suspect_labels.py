"""Labels that look wrong, judged by predictions from models that never saw them."""

from dataclasses import dataclass

import numpy as np

from trynext.arrays import Array
from trynext.evaluation import scores
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.intervals import share_interval, standard_error
from trynext.evaluation.scores import Estimate
from trynext.settings.thresholds.errors import LabelLimits

MOST_SUSPECTS = 5000


def _most_suspect(strangeness: Array, least: float) -> Array:
    order = np.argsort(-strangeness, kind="stable")[:MOST_SUSPECTS]
    return order[strangeness[order] >= least]


def deviations(y: Array, predicted: Array) -> Array:
    """Each error as a multiple of the typical error of rows with a like prediction."""
    errors, typical = np.abs(y - predicted), np.empty(len(y))
    for like in np.array_split(np.argsort(predicted, kind="stable"), max(min(len(y) // 100, 10), 1)):
        typical[like] = np.quantile(errors[like], 0.68)  # a Gaussian's standard deviation
    least = max(LabelLimits.LEAST_TYPICAL * float(np.quantile(errors, 0.68)), 1e-3 * float(y.std()), 1e-300)
    return errors / np.maximum(typical, least)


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
    found = _most_suspect(
        predicted.max(axis=1) / np.maximum(given, scores.LEAST_PROBABILITY), LabelLimits.ODDS
    )
    return {
        "row": rows.row[found],
        "label": [classes[k] for k in rows.y[found]],
        "predicted": [classes[k] for k in predicted[found].argmax(axis=1)],
        "probability_of_label": given[found],
    }


def _is_sure_of_classes(wrong: Array, predicted: Array) -> bool:
    """A model that is sure of one class only has found no more than a base rate."""
    called, sure = predicted.argmax(axis=1), 0
    for k in np.unique(called):
        members = np.flatnonzero(called == k)
        surest = members[np.argsort(-predicted[members, k], kind="stable")[: len(members) // 3]]
        sure += len(members) >= LabelLimits.FEWEST_CALLED and wrong[surest].mean() <= LabelLimits.SURE
    return sure >= max(2, predicted.shape[1] / 2)


def flipped_share(evaluation: Evaluation) -> Estimate | None:
    """The share of labels that seem to be wrong at random; None if there is no sign of any.

    Mistakes from overlapping classes die away as the model grows surer. Wrong labels do not, so they leave
    the surest rows about as often wrong as the next surest.
    """
    rows, predicted = evaluation.data, evaluation.predictions
    wrong = predicted.argmax(axis=1) != rows.y
    if not _is_sure_of_classes(wrong, predicted):
        return None
    quarter = 4 * np.argsort(np.argsort(-predicted.max(axis=1), kind="stable")) // len(rows)
    for quarters, most in ((1, LabelLimits.MOST_NOISE), (2, LabelLimits.MOST_NOISE / 2)):
        surest, following = quarter < quarters, quarter == quarters
        first, second = (scores.ratio(1.0 * (wrong & part), 1.0 * part) for part in (surest, following))
        # Overlap alone leaves the surer rows less than this share of the mistakes: more where it is heavy.
        overlap = LabelLimits.OVERLAP + 2 * first.value
        error = standard_error(first.influence - overlap * second.influence, rows.group)[0]
        share = share_interval(scores.mean(1.0 * wrong[surest]), rows.group[surest], int(surest.sum()))
        if (
            first.value - overlap * second.value > LabelLimits.NOISE_Z * error
            and share.low >= LabelLimits.LEAST_NOISE
            and share.value <= most
        ):
            return share
    return None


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
