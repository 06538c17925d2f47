"""Run k-means for every K, and choose one by elbow, silhouette and stability."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from trynext.arrays import Array
from trynext.data.features import Features
from trynext.errors import InputError
from trynext.evaluation.partition import hashed
from trynext.evaluation.scores import Estimate
from trynext.features.dense import DenseFeatures
from trynext.formatting import counted
from trynext.models.kmeans.lloyd import assign
from trynext.models.kmeans.search import Clusters, KMeans
from trynext.models.kmeans.starts import WeightedSample, distinct_rows
from trynext.selection.scorer import Scorer
from trynext.selection.search import Search
from trynext.settings.selection import SelectSettings
from trynext.settings.thresholds.unsupervised import ClusterLimits
from trynext.tasks.clustering import choice, validity
from trynext.tasks.clustering.image import MOST_COLOURS, USUAL_COLOURS
from trynext.tasks.clustering.outcomes import MOST_CLUSTERS, Clustering, ClusteringSelection, ImageSplit
from trynext.tasks.job import Job
from trynext.tasks.tabular.outcomes import TableSplit

SILHOUETTE_ROWS, EVIDENCE_ROWS = 2000, 20_000
RESAMPLE_STARTS = 10


def _possible(asked: Sequence[int], distinct: int, limit: int) -> list[int]:
    """The Ks that the rows allow."""
    ks = sorted(set(asked))
    if ks[-1] > limit:
        raise InputError(f"select.clusters holds {ks[-1]:,}, and the limit is {limit:,}. Use fewer.")
    if ks[-1] <= distinct:
        return ks
    reason = f"the training rows hold only {counted(distinct, 'distinct point')}"
    if len(ks) == 1:
        raise InputError(f"select.clusters asks for {ks[0]} clusters, but {reason}. Use {distinct} or fewer.")
    return sorted({min(k, distinct) for k in ks})


def _stabilities(kmeans: KMeans, x: Array, group: Array, judged: Array, found: Sequence[Clusters]) -> Array:
    """Each K's mean agreement, on the rows `judged`, with refits on random halves of the groups."""
    labels = {len(each.centroids): assign(judged, each.centroids)[0] for each in found}
    groups = np.unique(group)
    agreement = np.zeros((kmeans.options.resamples, len(found)))
    for draw, row in enumerate(agreement, 1):
        order = np.argsort(hashed(groups, 1000 * kmeans.seed + draw))
        half = distinct_rows(x[np.isin(group, groups[order[: -(-len(groups) // 2)]])])
        ks = [k for k in labels if k <= len(half)]
        refits = kmeans.search(half, ks, min(RESAMPLE_STARTS, kmeans.options.starts), draw)
        for j, (k, refit) in enumerate(zip(ks, refits, strict=True)):
            row[j] = validity.adjusted_rand(labels[k], assign(judged, refit.centroids)[0])
    return agreement.mean(axis=0)


def _validated(
    kmeans: KMeans, space: DenseFeatures, train: Features, cv: Features, options: Sequence[Clustering]
) -> list[Clustering]:
    """The options with their silhouette, stability and separation."""
    train, cv = train[:EVIDENCE_ROWS], cv[:EVIDENCE_ROWS]
    x, held_out = space.points(train), space.points(cv)
    together, few = np.vstack([held_out, x])[:EVIDENCE_ROWS], held_out[:SILHOUETTE_ROWS]
    found = [option.clusters for option in options]
    labelings = [assign(few, each.centroids)[0] for each in found]
    silhouettes = validity.silhouettes(few, cv.group[:SILHOUETTE_ROWS], labelings)
    stabilities = _stabilities(kmeans, x, train.group, together[: 2 * SILHOUETTE_ROWS], found).tolist()
    return [
        replace(
            o, silhouette=width, stability=agreement, separated=validity.separated(together, each.centroids)
        )
        for o, each, width, agreement in zip(options, found, silhouettes, stabilities, strict=True)
    ]


def _options(
    search: Search, name: str, kmeans: KMeans, rows: WeightedSample, ks: list[int]
) -> list[Clustering]:
    """The best clusters for each K, with their elbows. What `search` holds already is not fitted again."""
    # One K beyond the last shows whether the last is an elbow.
    tried = ks + [ks[-1] + 1] * (len(ks) > 1 and ks[-1] < len(rows))
    search.run(name, kmeans, [{"clusters": k} for k in tried if {"clusters": k} not in search.asked])
    found: dict[int, Any] = {each.trial.asked["clusters"]: each.finalist for each in search.kept}
    curve = {1: rows.variance} | {k: found[k].model.clusters.distortion for k in tried}
    curve.setdefault(ks[-1] + 1, curve[ks[-1]])
    elbows = validity.elbows(list(curve), list(curve.values())) if len(ks) > 1 else {}
    unknown = Estimate(math.nan, math.nan, math.nan)
    return [
        Clustering(found[k], found[k].model.clusters, elbows.get(k, 1.0), unknown, math.nan, False)
        for k in ks
    ]


def run(job: Job) -> ClusteringSelection:
    split: TableSplit = job.inputs["split"]
    is_image = isinstance(split, ImageSplit)
    settings = job.settings.changed({"clustering.scale": False}) if is_image else job.settings
    search = Search(split.train, Scorer(job.task.metric(settings, split.cv.data), split.cv), keep_all=True)
    (name, kmeans), *_ = job.task.learners(settings).items()
    space, rows = kmeans.sample(split.train)
    by_default = settings.select.clusters == SelectSettings().clusters
    asked = USUAL_COLOURS if is_image and by_default else settings.select.clusters
    ks = _possible(asked, len(rows), MOST_COLOURS if is_image else MOST_CLUSTERS)
    options, widened = _options(search, name, kmeans, rows, ks), False
    if not is_image:
        options = _validated(kmeans, space, split.train, split.cv, options)
        room = (
            by_default and settings.select.widen and ClusterLimits.ROWS_PER_CLUSTER * 2 * ks[-1] <= len(rows)
        )
        if (
            widened := room
            and choice.still_rising(options)
            and options[-1].silhouette.value >= ClusterLimits.COMPACT
        ):
            wider = _options(search, name, kmeans, rows, list(range(ks[0], 2 * ks[-1] + 1)))
            options = _validated(kmeans, space, split.train, split.cv, wider)
    best = options[-1] if is_image else choice.choose(options)
    return ClusteringSelection(
        metric=search.scorer.metric.name,
        chosen=best.finalist.candidate,
        candidates=tuple(option.finalist.candidate for option in options),
        space=space,
        options=tuple(options),
        best=best,
        spread=rows.variance,
        capped_at=len(rows) if max(asked) > len(rows) else None,
        widened_from=ks[-1] if widened else None,
    )
