"""Choosing the weights of a blend on CV rows."""

from collections.abc import Callable

import numpy as np

from trynext.arrays import Array
from trynext.data.features import Features
from trynext.evaluation.scores import LEAST_PROBABILITY
from trynext.models.blend import BlendModel, mix
from trynext.models.families import BLEND
from trynext.models.learner import Trial
from trynext.selection.scorer import Scorer
from trynext.selection.search import ScoredTrial, on_all_rows
from trynext.settings.thresholds.selection import BlendLimits

BlendLoss = Callable[[Array], Array]


def _errors(scorer: Scorer, pool: list[ScoredTrial]) -> tuple[Array, BlendLoss]:
    """[pool, m] numbers that a blend averages, and the loss of such an average."""
    y, predictions = scorer.cv.data.y, [each.trial.cv_predictions for each in pool]
    if scorer.cv.data.classes:
        right = np.array([p[np.arange(len(y)), y] for p in predictions], np.float64)
        return np.maximum(right, LEAST_PROBABILITY), lambda p: -np.log(p)
    return np.array(predictions) - y, scorer.metric.objective


def ensemble_weights(scorer: Scorer, pool: list[ScoredTrial]) -> Array:
    """Ensemble selection (Caruana, 2004): each share goes to the member that then helps most."""
    errors, loss = _errors(scorer, pool)
    counts, total = np.zeros(len(errors)), np.zeros(errors.shape[1])
    for share in range(1, BlendLimits.SHARES + 1):
        member = np.average(loss((total + errors) / share), 1, scorer.cv.data.weight).argmin()
        counts[member] += 1
        total += errors[member]
    return counts / BlendLimits.SHARES


def blend(scorer: Scorer, train: Features, pool: list[ScoredTrial]) -> ScoredTrial | None:
    """A blend of `pool`, if it is worth having."""
    if scorer.cv.data.group_count < BlendLimits.FEWEST_GROUPS:
        return None
    weights = ensemble_weights(scorer, pool)
    order = [j for j in np.argsort(-weights, kind="stable") if weights[j] > 0]
    if len(order) < 2:
        return None
    members, shares = [pool[j] for j in order], tuple(weights[order].tolist())
    described = [
        {"model": member.finalist.candidate.model, "params": member.trial.params, "weight": share}
        for member, share in zip(members, shares, strict=True)
    ]
    trials = [on_all_rows(member.trial, train) for member in members]
    trial = Trial(
        {"members": described},
        {"members": described},
        BlendModel(tuple(trial.model for trial in trials), shares),
        mix([trial.train_predictions for trial in trials], shares),
        mix([trial.cv_predictions for trial in trials], shares),
        sum(trial.optimism * share for trial, share in zip(trials, shares, strict=True)),
    )
    blended = ScoredTrial.of(scorer, BLEND, trial, train)
    return blended if blended.risk < (1 - BlendLimits.WORTHWHILE) * min(each.risk for each in pool) else None
