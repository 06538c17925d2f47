"""Keep the chosen centroids, describe their clusters, and score them on the test rows."""

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.exhibit import Exhibit, Heatmap
from trynext.contracts.job import Job
from trynext.contracts.outcomes import Training
from trynext.contracts.rows import Rows
from trynext.engines.memory import in_memory
from trynext.features.space import Space
from trynext.models.kmeans.lloyd import assign, distortion_of
from trynext.models.pca import principal_components
from trynext.tasks.clustering.evidence import adjusted_rand
from trynext.tasks.clustering.image import compress, palette_of
from trynext.tasks.clustering.outcomes import ClusteringSelection, ImageSplit
from trynext.tasks.clustering.predictor import ClusterPredictor
from trynext.tasks.clustering.profiles import Profiles
from trynext.tasks.encoded import EncodedSplit
from trynext.tasks.pca.figures import MAP_ROWS, map_of
from trynext.tasks.unsupervised import families_for, part_scores, target_groups
from trynext.tasks.whole import sources


def _cluster_map(space: Space, rows: Rows, labels: Array) -> Exhibit:
    rows, labels = rows[:MAP_ROWS], labels[:MAP_ROWS]
    components = principal_components(space.over(in_memory(rows)), len(space.names))
    order = np.argsort(labels, kind="stable")
    series = [f"cluster {label}" for label in labels[order].tolist()]
    return map_of("cluster_map", "Map of the clusters", components, space.points(rows[order]), series)


def _beside_target(column: str, groups: list[str], labels: Array, k: int) -> Exhibit:
    names, group = np.unique(groups, return_inverse=True)
    table: dict = {
        "cluster": [str(cluster) for _ in names for cluster in range(k)],
        "group": np.repeat(names, k).tolist(),
        "rows": np.bincount(group * k + labels, minlength=len(names) * k),
    }
    caption = (
        f"K-means never saw {column!r}. Its agreement with the clusters is"
        f" {adjusted_rand(group, labels):.2f}, where chance gives 0 and a perfect match 1"
        " (the adjusted Rand index)."
    )
    chart = Heatmap(x="cluster", y="group", value="rows", x_label="Cluster", y_label=column)
    return Exhibit("clusters_by_target", f"The clusters beside {column}", caption, table, chart)


def run(job: Job) -> Training:
    split: EncodedSplit = job.inputs["split"]
    selection: ClusteringSelection = job.inputs["select"]
    space, clusters = selection.space, selection.best.clusters
    sample = split.train[: space.rows_that_fit]
    x = space.points(sample)
    with sources(split, job) as parts:
        points = [space.over(part, keep=part is parts[0]) for part in parts]
        if split.whole is not None:
            clusters = families_for(job.settings, "clustering")[selection.chosen.model].finish(
                points[0], clusters, x
            )
        centroids = clusters.centroids
        distortions = [distortion_of(part, centroids) for part in points]
    metrics, intervals = part_scores(
        split, distortions, lambda rows: assign(space.points(rows), centroids)[1]
    )
    predictor = ClusterPredictor(split.encoder, space, centroids)
    if isinstance(split, ImageSplit):
        exhibits = compress(
            split.pixels, palette_of(predictor, split.pixels), job.out / "outputs" / "compressed.png"
        )
    else:
        labels = assign(x, centroids)[0]
        summary, *details = Profiles.of(split.encoder, space, sample, labels, len(centroids)).exhibits()
        exhibits = (summary, _cluster_map(space, sample, labels), *details)
        if groups := target_groups(split, sample.row, target := job.settings.data.target):
            exhibits += (_beside_target(str(target), groups, labels, len(centroids)),)
        metrics["cv"]["silhouette"] = selection.best.silhouette.value
        intervals["cv"]["silhouette"] = selection.best.silhouette
    return Training(predictor=predictor, metrics=metrics, intervals=intervals, exhibits=exhibits)
