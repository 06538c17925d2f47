"""Everything that labelled rows show of predictions that exist."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from trynext.arrays import Array
from trynext.data.dataset import Dataset
from trynext.diagnostics.from_predictions.by_group import usual_scores
from trynext.diagnostics.from_predictions.conditions import describing_encoder
from trynext.diagnostics.from_predictions.corrections import folds_of
from trynext.diagnostics.from_predictions.residuals import Bias, one_sided_bias
from trynext.diagnostics.from_predictions.slice_search import FoundSlice, Slice
from trynext.diagnostics.from_predictions.slices import error_slices
from trynext.diagnostics.from_predictions.suspect_labels import flipped_share, suspects
from trynext.errors import InputError
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.metric import Metric
from trynext.evaluation.metrics import ERROR, F1
from trynext.evaluation.scores import Estimate
from trynext.features.columns import is_free_text
from trynext.features.encoder import Encoder
from trynext.selection.threshold import ThresholdRule, is_skewed, metric_and_rule
from trynext.settings import Settings
from trynext.settings.thresholds.evaluating import CorrectionLimits
from trynext.tasks.evaluating.corrections import Corrections, Gain, measure_corrections
from trynext.tasks.evaluating.outputs import has_probabilities

ENCODED_ROWS, ENCODED_TEXTS, SAMPLED_CELLS = 20_000, 4000, 5_000_000


@dataclass(frozen=True)
class CountedSlice:
    slice: Slice  # with the figures of all the rows
    ratio: float  # of the mean loss inside to that outside
    bias: Bias | None


@dataclass(frozen=True)
class Analysis:
    evaluation: Evaluation  # of the first model
    has_probabilities: bool
    scores: dict[str, dict[str, Estimate]]  # by model
    pairs: dict[tuple[str, str], Gain]  # of the second model over the first
    baseline: dict[str, Estimate]
    lead: Gain  # over the baseline
    corrections: Corrections
    slices: list[CountedSlice]
    suspects: dict[str, Array | list]
    flipped: Estimate | None


def metric_of(settings: Settings, data: Dataset, are_labels: bool) -> tuple[Metric, ThresholdRule]:
    """Bare labels can be scored only as decisions. A given threshold is the one in use, and no rule."""
    is_given = not isinstance(settings.select.threshold, str)
    metric, rule = metric_and_rule(settings.changed({"select.threshold": "auto"} if is_given else {}), data)
    if not are_labels or metric.uses_threshold:
        return metric, rule
    if settings.metric == "auto" and metric.decision is None:
        return F1 if is_skewed(data) else ERROR, rule
    raise InputError(
        f"{metric.decision or f'metric={metric.name}'} needs probabilities, and the predictions are labels."
        " Give probabilities, or use metric=error, metric=f1 or decision.miss_cost."
    )


def _baseline(own: Evaluation) -> Evaluation:
    """The best answer that is the same for every row."""
    data, classes = own.data, len(own.classes)
    if not classes:
        return replace(own, predictions=np.full(len(own), own.metric.objective.constant(data.y, data.weight)))
    shares = np.bincount(data.y, data.weight, classes)
    constant = replace(own, predictions=np.broadcast_to(shares / shares.sum(), own.predictions.shape))
    options = [
        replace(constant, threshold=at) for at in (0.5, 0.0, 2.0)[: 3 if own.metric.uses_threshold else 1]
    ]
    return min(options, key=lambda each: own.metric.sort_key(each.score().value))


def _sample(own: Evaluation, seed: int) -> tuple[Evaluation, Encoder]:
    """Rows in a random order, with features to describe them by."""
    data = own.data
    order = np.random.default_rng(seed).permutation(len(own))
    head = data[order[:ENCODED_TEXTS]]
    has_text = any(is_free_text(head.cells([name])[name]) for name in data.columns)
    most = CorrectionLimits.TEXT_ROWS if has_text else CorrectionLimits.ROWS
    some = own[order[: min(most, max(SAMPLED_CELLS // (len(data.columns) + len(data.classes) + 1), 5000))]]
    encoder = describing_encoder(head if has_text else some.data[:ENCODED_ROWS])
    return replace(some, rows=encoder.transform(some.data)), encoder


def _counted(found: FoundSlice, own: Evaluation, some: Evaluation, encoder: Encoder) -> CountedSlice:
    """Among all the rows. Words are slow to read, so their slices are counted in the sample and scaled up."""
    scale, conditions, rows = 1.0, list(found.conditions), some.features
    if any(condition.test == "contains" for condition in conditions):
        own, scale = some, len(own) / len(some)
    else:
        needed = encoder.restricted(lambda feature: feature.column in found.slice.columns)
        conditions = [condition.within(needed.schema) for condition in conditions]
        rows = needed.transform(own.data)
    inside = np.logical_and.reduce([condition.holds(rows) for condition in conditions])
    weight = np.ones(len(own)) if own.data.weight is None else own.data.weight
    within, without = (np.average(own.losses[side], weights=weight[side]) for side in (inside, ~inside))
    described = replace(
        found.slice,
        rows=round(scale * int(inside.sum())),
        share_of_error=float(own.losses[inside] @ weight[inside] / (own.losses @ weight)),
        examples=tuple(own.data.row[inside][np.argsort(-own.losses[inside], kind="stable")[:5]].tolist()),
    )
    ratio = float(within / max(without, 1e-12 * within))
    return CountedSlice(described, ratio, one_sided_bias(own[np.flatnonzero(inside)]))


def _slices(own: Evaluation, some: Evaluation, encoder: Encoder, seed: int) -> list[CountedSlice]:
    """Found on one half of the sample, and confirmed on the other."""
    half = folds_of(some.group, 2, seed)
    if not encoder.formats or not half.any():
        return []
    found = error_slices(some[np.flatnonzero(half == 0)], some[np.flatnonzero(half == 1)])
    return [_counted(each, own, some, encoder) for each in found]


def analyse(models: Mapping[str, Evaluation], rule: ThresholdRule, seed: int) -> Analysis:
    """The first model is diagnosed, and the others are compared with it and with each other."""
    own = next(iter(models.values()))
    soft = {name: not each.classes or has_probabilities(each.predictions) for name, each in models.items()}
    is_soft, baseline, pairs = next(iter(soft.values())), _baseline(own), list(combinations(models, 2))
    some, encoder = _sample(own, seed)
    corrections = measure_corrections(some, rule, is_soft, seed)
    # Bare labels do not say how sure they are, so the corrected model judges the user's labels.
    judge = own if is_soft else corrections.residuals.corrected if corrections.residuals else None
    return Analysis(
        evaluation=own,
        has_probabilities=is_soft and bool(own.classes),
        scores={name: usual_scores(each, soft[name]) for name, each in models.items()},
        pairs={(a, b): Gain.of(models[b], models[a], own.metric, len(pairs)) for a, b in pairs},
        baseline=usual_scores(baseline, is_soft),
        lead=Gain.of(own, baseline, own.metric, 1),
        corrections=corrections,
        slices=_slices(own, some, encoder, seed),
        suspects={"row": []} if judge is None else suspects(judge),
        flipped=flipped_share(some) if is_soft and own.classes else None,
    )
