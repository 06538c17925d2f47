"""The score that new rows should get if the target depends on the inputs as it did in the reference.

Each row is given two possible targets, weighted so that their error is the expected one, and the metric
scores those. So any metric can be estimated, and the actual score can be set against it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from trynext.arrays import Array
from trynext.diagnostics.shift.error_model import REPLICATES, ErrorModel, fit_error_model
from trynext.diagnostics.shift.profile import ColumnProfile
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.intervals import standard_error
from trynext.evaluation.scores import Estimate, Score
from trynext.persistence.stored import Stored
from trynext.settings.thresholds.shift import ShiftLimits

CRITICAL = 2.1  # Student's t, as the jackknife's part of a variance has few degrees of freedom
LEAST_CHANCE = 1e-6


@dataclass(frozen=True)
class ReferenceScore(Stored):
    """A model's score on the reference, from predictions that did not see their rows."""

    metric: str
    threshold: float
    value: float
    error: float  # its standard error
    rows: int
    model: ErrorModel
    expected: Array  # what each fit of `model` expects of the reference itself
    ends: tuple[float, float]  # of its interval

    @property
    def estimate(self) -> Estimate:
        return Estimate(self.value, *self.ends)


def _possible_targets(evaluation: Evaluation, centre: Array, errors: Array) -> tuple[Array, Array]:
    """[2, m] targets around the predictions `centre`, and the chance of each."""
    if centre.ndim == 1:
        size = errors ** (1 / evaluation.metric.objective.power)
        return np.array([centre - size, centre + size]), np.full((2, len(centre)), 0.5)
    called, others = centre.argmax(axis=1), centre + np.float32(LEAST_CHANCE)
    others[np.arange(len(called)), called] = 0
    totals = others.cumsum(axis=1)
    drawn = (totals < np.random.default_rng(0).random((len(called), 1)) * totals[:, -1:]).sum(axis=1)
    wrong = np.clip(errors, LEAST_CHANCE, 1 - LEAST_CHANCE)
    return np.array([called, drawn]), np.array([1 - wrong, wrong])


def _score(
    evaluation: Evaluation, errors: Array, known: Array | None = None, centre: Array | None = None
) -> Score:
    """Rows that are `known` keep their own target."""
    predicted, weight = evaluation.predictions, evaluation.data.weight
    y, chance = _possible_targets(evaluation, predicted if centre is None else centre, errors)
    y = y if known is None else np.where(known, evaluation.y, y)
    chance = chance if weight is None else chance * weight
    both = evaluation.metric(y.ravel(), np.concatenate([predicted] * 2), evaluation.threshold, chance.ravel())
    return Score(both.value, both.influence.reshape(2, -1).mean(axis=0))


def _variance(score: Score, evaluation: Evaluation) -> float:
    return standard_error(score.influence, evaluation.group)[0] ** 2


def _estimate(value: float, variance: float) -> Estimate:
    margin = CRITICAL * math.sqrt(variance)
    return Estimate(value, value - margin, value + margin)


def reference_score(evaluation: Evaluation, profiles: Sequence[ColumnProfile]) -> ReferenceScore | None:
    score = evaluation.score()
    if not math.isfinite(score.value + (error := math.sqrt(_variance(score, evaluation)))):
        return None
    model = fit_error_model(evaluation, profiles)
    expected = [
        _score(evaluation, each).value for each in model.expected(evaluation.data, evaluation.predictions)
    ]
    name, threshold = evaluation.metric.name, float(evaluation.threshold)
    found = evaluation.estimate()
    ends = float(found.low), float(found.high)
    return ReferenceScore(
        name, threshold, score.value, error, len(evaluation), model, np.array(expected), ends
    )


def _change_from_inputs(reference: ReferenceScore, new: Evaluation) -> tuple[float, float, Array]:
    """The expected change of the score, its variance from the error model, and each row's expected error."""
    errors = reference.model.expected(new.data, new.predictions)
    changes = np.array([_score(new, each).value for each in errors]) - reference.expected
    return float(changes[0]), (REPLICATES - 1) * float(changes[1:].var()), errors[0]


@dataclass(frozen=True)
class ScoreChange:
    """How much worse the new rows score, in the metric's units. `inputs` and `relation` add up to `fall`."""

    fall: Estimate
    inputs: Estimate  # from another mix of rows such as the reference had, and from rows such as it lacked
    relation: Estimate  # from rows such as it had, whose targets now follow another rule
    is_fall: bool  # whether the fall is clear, and large enough to matter


def score_change(reference: ReferenceScore, new: Evaluation, unfamiliar: Array, actual: Score) -> ScoreChange:
    """`new` may be a sample of the rows whose score is `actual`. `unfamiliar` rows keep their own errors."""
    change, fitting, errors = _change_from_inputs(reference, new)
    own, expected = new.score(), _score(new, errors, unfamiliar)
    # The sample's own luck goes to the inputs, so that the relation is judged on the same rows twice.
    fall = actual.value - reference.value
    relation = own.value - reference.value - change - expected.value + _score(new, errors).value
    sign, before = -1 if new.metric.higher_is_better else 1, reference.error**2
    whole = _estimate(sign * fall, before + _variance(own, new) * len(new) / len(actual.influence))
    luck = _variance(own, new) * (1 - len(new) / len(actual.influence))
    return ScoreChange(
        whole,
        _estimate(sign * (fall - relation), fitting + _variance(expected, new) + luck),
        _estimate(sign * relation, before + fitting + _variance(own - expected, new)),
        whole.low > 0 and whole.value > ShiftLimits.LEAST_FALL * new.metric.loss(reference.value),
    )


def estimated_score(reference: ReferenceScore, new: Evaluation, restored: Array | None = None) -> Estimate:
    """The score that the rows will show once they have labels. `new` needs none.

    `restored` are the predictions with suspect columns put back. The interval then reaches to the score that
    follows if those are the right ones.
    """
    change, fitting, errors = _change_from_inputs(reference, new)
    # The new rows' own luck is like the reference's, scaled by their number and by the size of their errors.
    metric, value = new.metric, reference.value + change
    growth = max(metric.loss(value) / (metric.loss(reference.value) or math.inf), 1.0)
    found = _estimate(value, fitting + (growth * reference.error) ** 2 * (1 + reference.rows / len(new)))
    if restored is not None:
        errors = reference.model.expected(new.data, restored)[0]
        worst = reference.value + _score(new, errors, centre=restored).value - reference.expected[0]
        margin = (found.high - value) * max(metric.loss(worst) / (metric.loss(value) or math.inf), 1.0)
        found = replace(found, low=min(found.low, worst - margin), high=max(found.high, worst + margin))
    return Estimate(*(float(np.clip(end, 0, metric.highest)) for end in (value, found.low, found.high)))
