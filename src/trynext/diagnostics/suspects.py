"""Labels that look wrong, judged by predictions from models that never saw them."""

from dataclasses import dataclass

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.outcomes import Estimate
from trynext.contracts.rows import Rows
from trynext.numerics import scores
from trynext.numerics.intervals import share_interval, standard_error

MOST_SUSPECTS = 5000
# A class is suspect if another is this many times as likely; a value, this many typical errors away.
ODDS = 3.0
DEVIATIONS = 4.0
WILD_DEVIATIONS = 10.0
# Noise is reported between these shares of wrong labels among the surest rows.
LEAST_NOISE, MOST_NOISE = 0.015, 0.25
SURE = 0.3  # the most mistakes among the surest third of the rows that are given a class


def _most_suspect(strangeness: Array, least: float) -> Array:
    order = np.argsort(-strangeness, kind="stable")[:MOST_SUSPECTS]
    return order[strangeness[order] >= least]


def deviations(y: Array, predicted: Array) -> Array:
    """Each error as a multiple of the typical error of rows with a like prediction."""
    errors, typical = np.abs(y - predicted), np.empty(len(y))
    for like in np.array_split(np.argsort(predicted, kind="stable"), max(min(len(y) // 100, 10), 1)):
        typical[like] = np.quantile(errors[like], 0.68)  # a Gaussian's standard deviation
    least = max(0.3 * float(np.quantile(errors, 0.68)), 1e-3 * float(y.std()), 1e-300)
    return errors / np.maximum(typical, least)


def suspects(rows: Rows, predicted: Array) -> dict[str, Array | list]:
    """The columns of suspects.csv, most suspect first."""
    classes = rows.layout.classes
    if not classes:
        away = deviations(rows.y, predicted)
        found = _most_suspect(away, DEVIATIONS)
        return {
            "row": rows.row[found],
            "label": rows.y[found],
            "predicted": predicted[found],
            "typical_errors_away": away[found].round(1),
        }
    given = predicted[np.arange(len(rows)), rows.y]
    found = _most_suspect(predicted.max(axis=1) / np.maximum(given, scores.LEAST_PROBABILITY), ODDS)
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
        sure += len(members) >= 20 and wrong[surest].mean() <= SURE
    return sure >= max(2, predicted.shape[1] / 2)


def flipped_share(rows: Rows, predicted: Array) -> Estimate | None:
    """The share of labels that seem to be wrong at random; None if there is no sign of any.

    Mistakes from overlapping classes die away as the model grows surer. Wrong labels do not, so they leave
    the surest rows about as often wrong as the next surest.
    """
    wrong = predicted.argmax(axis=1) != rows.y
    if not _is_sure_of_classes(wrong, predicted):
        return None
    quarter = 4 * np.argsort(np.argsort(-predicted.max(axis=1), kind="stable")) // len(rows)
    for quarters, most in ((1, MOST_NOISE), (2, MOST_NOISE / 2)):
        surest, following = quarter < quarters, quarter == quarters
        first, second = (scores.ratio(1.0 * (wrong & part), 1.0 * part) for part in (surest, following))
        # Overlap alone leaves the surer rows less than this share of the mistakes: more where it is heavy.
        overlap = 0.35 + 2 * first.value
        error = standard_error(first.influence - overlap * second.influence, rows.unit)[0]
        share = share_interval(scores.mean(1.0 * wrong[surest]), rows.unit[surest], int(surest.sum()))
        if (
            first.value - overlap * second.value > 1.75 * error
            and share.low >= LEAST_NOISE
            and share.value <= most
        ):
            return share
    return None


@dataclass(frozen=True)
class WildValues:
    count: int
    share_of_error: float  # of the squared error


def wild_values(rows: Rows, predicted: Array) -> WildValues | None:
    """A few targets so far from their predictions that they make up most of the squared error."""
    wild, squared = deviations(rows.y, predicted) >= WILD_DEVIATIONS, (rows.y - predicted) ** 2
    if not wild.any() or wild.mean() > 0.1 or squared[wild].sum() < 0.5 * squared.sum():
        return None
    return WildValues(int(wild.sum()), float(squared[wild].sum() / squared.sum()))
