"""Run k-means for every K, and choose one by elbow, silhouette and stability."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.errors import InputError
from trynext.contracts.job import Job
from trynext.contracts.outcomes import Candidate, Estimate
from trynext.contracts.rows import Rows
from trynext.contracts.settings.selection import Select
from trynext.contracts.wording import counted
from trynext.engines.memory import in_memory
from trynext.features.space import Space
from trynext.models.kmeans.lloyd import assign, distortion_of
from trynext.models.kmeans.search import Clusters, KMeans
from trynext.models.kmeans.starts import Sample, distinct_rows
from trynext.numerics.partition import hashed
from trynext.tasks.clustering import choice, evidence
from trynext.tasks.clustering.image import MOST_COLOURS, USUAL_COLOURS
from trynext.tasks.clustering.outcomes import (
    MOST_CLUSTERS,
    ROWS_PER_CLUSTER,
    ClusteringSelection,
    ImageSplit,
    Option,
)
from trynext.tasks.encoded import EncodedSplit
from trynext.tasks.unsupervised import families_for, metric_among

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


def _largest_first(clusters: Clusters, rows: Sample) -> Clusters:
    sizes = np.bincount(assign(rows.x, clusters.centroids)[0], rows.weights, len(clusters.centroids))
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


def _options(
    kmeans: KMeans, space: Space, split: EncodedSplit, rows: Sample, found: dict[int, Clusters], ks: list[int]
) -> list[Option]:
    """The best clusters for each K, with their evidence. `found` keeps them for a wider sweep."""
    # One K beyond the last shows whether the last is an elbow.
    tried = ks + [ks[-1] + 1] * (len(ks) > 1 and ks[-1] < len(rows))
    new = [k for k in tried if k not in found]
    found.update(zip(new, kmeans.fit(space.over(in_memory(split.train), keep=True), rows, new), strict=True))
    curve = {1: rows.variance} | {k: found[k].distortion for k in tried}
    curve.setdefault(ks[-1] + 1, curve[ks[-1]])
    elbows = evidence.elbows(list(curve), list(curve.values())) if len(ks) > 1 else {}
    held_out, unknown = space.over(in_memory(split.cv), keep=True), Estimate(math.nan, math.nan, math.nan)
    options = []
    for k in ks:
        clusters, cv = _largest_first(found[k], rows), distortion_of(held_out, found[k].centroids)
        options.append(Option(clusters, cv, elbows.get(k, 1.0), unknown, math.nan, False))
    return (
        options if isinstance(split, ImageSplit) else _weighed(kmeans, space, split.train, split.cv, options)
    )


def run(job: Job) -> ClusteringSelection:
    split: EncodedSplit = job.inputs["split"]
    settings, is_image = job.settings, isinstance(split, ImageSplit)
    metric = metric_among(settings, "clustering", ["distortion"])
    (name, kmeans), *_ = families_for(settings, "clustering").items()
    space = Space(split.train.layout, settings.clustering.scale and not is_image)
    rows = distinct_rows(space.points(split.train[: space.rows_that_fit]))
    by_default = settings.select.clusters == Select().clusters
    asked = USUAL_COLOURS if is_image and by_default else settings.select.clusters
    ks, notes = _possible(asked, len(rows), MOST_COLOURS if is_image else MOST_CLUSTERS)
    sweep = partial(_options, kmeans, space, split, rows, {})
    options = sweep(ks)
    if is_image:
        best, exhibits = options[-1], []
    else:
        room = by_default and settings.select.widen and ROWS_PER_CLUSTER * 2 * ks[-1] <= len(rows)
        if room and choice.still_rising(options) and options[-1].silhouette.value >= choice.COMPACT:
            notes.append(f"The silhouette was highest at K = {ks[-1]}, so K went on to {2 * ks[-1]}.")
            options = sweep(list(range(ks[0], 2 * ks[-1] + 1)))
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
        spread=rows.variance,
        notes=tuple(notes),
        exhibits=(choice.elbow_plot(options, best, rows.variance), *exhibits, choice.starts_plot(best)),
    )
