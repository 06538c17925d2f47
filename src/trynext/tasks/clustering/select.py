"""Run k-means for every K, and choose one by elbow, silhouette and stability."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.errors import InputError
from trynext.contracts.job import Job
from trynext.contracts.outcomes import Candidate, Estimate
from trynext.contracts.rows import Rows
from trynext.contracts.wording import counted
from trynext.engines.memory import in_memory
from trynext.features.space import Space
from trynext.models.kmeans.lloyd import assign, distortion_of
from trynext.models.kmeans.search import Clusters, KMeans
from trynext.models.kmeans.starts import distinct_rows
from trynext.numerics.partition import hashed
from trynext.tasks.clustering import choice, evidence
from trynext.tasks.clustering.image import MOST_COLOURS
from trynext.tasks.clustering.outcomes import ClusteringSelection, ImageSplit, Option
from trynext.tasks.encoded import EncodedSplit
from trynext.tasks.unsupervised import families_for, metric_among

MOST_CLUSTERS = 1000
SILHOUETTE_ROWS, EVIDENCE_ROWS = 2000, 20_000
RESAMPLE_STARTS = 10


def _possible(asked: Sequence[int], distinct: int, limit: int) -> tuple[list[int], list[str]]:
    """The Ks that the rows allow, and a note if some were cut."""
    ks = sorted(set(asked))
    if ks[-1] > limit:
        raise InputError(f"select.clusters holds {ks[-1]:,}, and the limit is {limit:,}. Use fewer.")
    if ks[-1] <= distinct:
        return ks, []
    reason = f"the training rows hold only {counted(distinct, 'distinct point')}"
    if len(ks) == 1:
        raise InputError(f"select.clusters asks for {ks[0]} clusters, but {reason}. Use {distinct} or fewer.")
    return sorted({min(k, distinct) for k in ks}), [f"K was capped at {distinct}, as {reason}."]


def _largest_first(clusters: Clusters, x: Array) -> Clusters:
    sizes = np.bincount(assign(x, clusters.centroids)[0], minlength=len(clusters.centroids))
    return replace(clusters, centroids=clusters.centroids[np.argsort(-sizes, kind="stable")])


def _stabilities(kmeans: KMeans, x: Array, unit: Array, judged: Array, found: Sequence[Clusters]) -> Array:
    """Each K's mean agreement, on the rows `judged`, with refits on random halves of the units."""
    labels = {len(each.centroids): assign(judged, each.centroids)[0] for each in found}
    units = np.unique(unit)
    agreement = np.zeros((kmeans.options.resamples, len(found)))
    for draw, row in enumerate(agreement, 1):
        order = np.argsort(hashed(units, 1000 * kmeans.seed + draw))
        half = distinct_rows(x[np.isin(unit, units[order[: -(-len(units) // 2)]])])
        ks = [k for k in labels if k <= len(half)]
        refits = kmeans.search(half, ks, min(RESAMPLE_STARTS, kmeans.options.starts), draw)
        for j, (k, refit) in enumerate(zip(ks, refits, strict=True)):
            row[j] = evidence.adjusted_rand(labels[k], assign(judged, refit.centroids)[0])
    return agreement.mean(axis=0)


def _weighed(kmeans: KMeans, space: Space, train: Rows, cv: Rows, options: Sequence[Option]) -> list[Option]:
    """The options with their silhouette, stability and separation."""
    train, cv = train[:EVIDENCE_ROWS], cv[:EVIDENCE_ROWS]
    x, held_out = space.points(train), space.points(cv)
    together, few = np.vstack([held_out, x])[:EVIDENCE_ROWS], held_out[:SILHOUETTE_ROWS]
    found = [option.clusters for option in options]
    labelings = [assign(few, each.centroids)[0] for each in found]
    silhouettes = evidence.silhouettes(few, cv.unit[:SILHOUETTE_ROWS], labelings)
    stabilities = _stabilities(kmeans, x, train.unit, together[: 2 * SILHOUETTE_ROWS], found).tolist()
    return [
        replace(
            o, silhouette=width, stability=agreement, separated=evidence.separated(together, each.centroids)
        )
        for o, each, width, agreement in zip(options, found, silhouettes, stabilities, strict=True)
    ]


def run(job: Job) -> ClusteringSelection:
    split: EncodedSplit = job.inputs["split"]
    settings, is_image = job.settings, isinstance(split, ImageSplit)
    metric = metric_among(settings, "clustering", ["distortion"])
    (name, kmeans), *_ = families_for(settings, "clustering").items()
    space = Space(split.train.layout, settings.clustering.scale and not is_image)
    x = space.points(split.train[: space.rows_that_fit])
    rows = distinct_rows(x)
    ks, notes = _possible(settings.select.clusters, len(rows), MOST_COLOURS if is_image else MOST_CLUSTERS)

    # One K beyond the last shows whether the last is an elbow.
    tried = ks + [ks[-1] + 1] * (len(ks) > 1 and ks[-1] < len(rows))
    source = space.over(in_memory(split.train), keep=True)
    found = [kmeans.finish(source, each, x) for each in kmeans.search(rows, tried, kmeans.options.starts)]
    spread = float(x.var(axis=0).sum())
    curve = {1: spread} | {k: each.distortion for k, each in zip(tried, found, strict=True)}
    curve.setdefault(ks[-1] + 1, curve[ks[-1]])
    elbows = evidence.elbows(list(curve), list(curve.values())) if len(ks) > 1 else {}

    held_out, unknown = space.over(in_memory(split.cv), keep=True), Estimate(math.nan, math.nan, math.nan)
    options = []
    for k, clusters in zip(ks, found, strict=False):
        cv = distortion_of(held_out, clusters.centroids)
        options.append(Option(_largest_first(clusters, x), cv, elbows.get(k, 1.0), unknown, math.nan, False))
    if is_image:
        best, exhibits = options[-1], []
    else:
        options = _weighed(kmeans, space, split.train, split.cv, options)
        best = choice.choose(options)
        exhibits = [choice.evidence_table(options)] + [choice.quality_plot(options, best)] * (len(ks) > 1)
    candidates = {o.k: Candidate(name, {"clusters": o.k}, o.clusters.distortion, o.cv) for o in options}
    return ClusteringSelection(
        metric=metric,
        chosen=candidates[best.k],
        candidates=tuple(candidates.values()),
        space=space,
        options=tuple(options),
        best=best,
        spread=spread,
        notes=tuple(notes),
        exhibits=(choice.elbow_plot(options, best, spread), *exhibits, choice.starts_plot(best)),
    )
