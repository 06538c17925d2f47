"""How the target, and what the model misses of it, vary with a proposed feature."""

from dataclasses import dataclass

import numpy as np

from trynext.arrays import Array
from trynext.diagnostics.data_checks.association import bins, targets
from trynext.diagnostics.feature_search.search import Proposal
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.intervals import interval
from trynext.evaluation.scores import Estimate, mean

MOST_BINS, MOST_LEVELS, FEWEST_ROWS = 16, 12, 4
# The residuals show the effect if their means are this many standard errors from 0, as a root mean square.
VISIBLE = 1.8


@dataclass(frozen=True)
class Effect:
    """Means within bins of a number, or within the levels or words that stand out most."""

    places: list[float] | list[str]
    means: list[Estimate]
    of_residuals: bool  # or else of the target, where the model is right on average but noisy
    output: int  # the class whose share is shown


def _groups(proposal: Proposal) -> tuple[list, list[Array]]:
    values = proposal.values
    if values.ndim > 1:
        return list(proposal.labels), [np.flatnonzero(flags) for flags in values.T]
    if proposal.labels:
        return list(proposal.labels), [np.flatnonzero(values == code) for code in range(len(proposal.labels))]
    codes = bins(values, int(np.clip(len(values) // 40, 4, MOST_BINS)))
    groups = [np.flatnonzero(codes == code) for code in np.unique(codes[~np.isnan(values)])]
    return [float(np.median(values[rows])) for rows in groups], groups


def _standard_scores(values: Array, groups: list[Array]) -> Array:
    """[groups, outputs]"""
    centred = (values - values.mean(axis=0)) / np.maximum(values.std(axis=0), 1e-300)
    return np.array([centred[rows].sum(axis=0) / np.sqrt(len(rows)) for rows in groups])


def effect_of(proposal: Proposal, searched: Evaluation) -> Effect | None:
    pairs = [
        (place, rows) for place, rows in zip(*_groups(proposal), strict=True) if len(rows) >= FEWEST_ROWS
    ]
    if len(pairs) < 2:
        return None
    y, groups = targets(searched.rows), [rows for _, rows in pairs]
    residuals = y - searched.predictions.reshape(y.shape)
    visible = bool((_standard_scores(residuals, groups) ** 2).mean(axis=0).max() >= VISIBLE**2)
    values = residuals if visible else y
    scores = _standard_scores(values, groups)
    output = 1 if len(searched.classes) == 2 else int((scores**2).sum(axis=0).argmax())
    if proposal.labels:
        pairs = [pairs[k] for k in np.argsort(-np.abs(scores[:, output]), kind="stable")[:MOST_LEVELS]]
        pairs.sort(key=lambda pair: -values[pair[1], output].mean())
    weight = np.ones(len(y)) if searched.data.weight is None else searched.data.weight
    means = [interval(mean(values[rows, output], weight[rows]), searched.group[rows]) for _, rows in pairs]
    return Effect([place for place, _ in pairs], means, visible, output)
