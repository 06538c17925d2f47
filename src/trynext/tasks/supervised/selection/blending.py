"""Choosing the weights of a blend on CV rows."""

from collections.abc import Callable

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.rows import Rows
from trynext.models.blend import BlendModel, mix
from trynext.models.families import BLEND
from trynext.models.search import Trial
from trynext.numerics.scores import LEAST_PROBABILITY
from trynext.tasks.supervised.selection.entrants import Contender
from trynext.tasks.supervised.selection.judge import Judge

SHARES = 10  # weights are tenths
# A blend is harder to explain and slower than one model, so it must lower the loss by this share.
WORTHWHILE = 0.005
# Fewer independent CV rows than this cannot choose weights.
FEWEST_UNITS = 30

Loss = Callable[[Array], Array]


def _errors(judge: Judge, pool: list[Contender]) -> tuple[Array, Loss]:
    """[pool, m] numbers that a blend averages, and the loss of such an average."""
    y, predictions = judge.cv.y, [contender.trial.cv_predictions for contender in pool]
    if judge.cv.layout.classes:
        right = np.array([p[np.arange(len(y)), y] for p in predictions], np.float64)
        return np.maximum(right, LEAST_PROBABILITY), lambda p: -np.log(p)
    return np.array(predictions) - y, np.abs if judge.metric.name == "mae" else np.square


def _weights(errors: Array, loss: Loss) -> Array:
    """Forward selection with replacement: each share goes to the member that then helps most."""
    counts, total = np.zeros(len(errors)), np.zeros(errors.shape[1])
    for share in range(1, SHARES + 1):
        member = loss((total + errors) / share).sum(axis=1).argmin()
        counts[member] += 1
        total += errors[member]
    return counts / SHARES


def blend(judge: Judge, train: Rows, pool: list[Contender]) -> Contender | None:
    """A blend of `pool`, which holds one model of each family, if it is worth having."""
    if len(np.unique(judge.cv.unit)) < FEWEST_UNITS:
        return None
    weights = _weights(*_errors(judge, pool))
    order = [j for j in np.argsort(-weights, kind="stable") if weights[j] > 0]
    members, shares = [pool[j] for j in order], tuple(weights[order].tolist())
    described = [
        {"model": member.finalist.candidate.model, "params": member.trial.params, "weight": share}
        for member, share in zip(members, shares, strict=True)
    ]
    trials = [member.trial for member in members]
    scored = min(len(trial.train_predictions) for trial in trials)
    trial = Trial(
        {"members": described},
        {"members": described},
        BlendModel(tuple(trial.model for trial in trials), shares),
        mix([trial.train_predictions[:scored] for trial in trials], shares),
        mix([trial.cv_predictions for trial in trials], shares),
        sum(trial.optimism * share for trial, share in zip(trials, shares, strict=True)),
    )
    blended = Contender.of(judge, BLEND, trial, train)
    return blended if blended.risk < (1 - WORTHWHILE) * min(each.risk for each in pool) else None
