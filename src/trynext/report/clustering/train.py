"""The chosen clusters: their profiles and map, or an image in their colours."""

from dataclasses import replace

import numpy as np

from trynext.arrays import Array
from trynext.data.engines.memory import in_memory
from trynext.data.features import Features
from trynext.features.dense import DenseFeatures
from trynext.models.pca import principal_components
from trynext.report.clustering.profiles import profile_figures
from trynext.report.figure import Figure, Heatmap, Picture
from trynext.report.row_maps import MAP_ROWS, map_of, target_bands
from trynext.tasks.clustering.image import Compressed, bits_per_pixel
from trynext.tasks.clustering.profiles import Profiles
from trynext.tasks.clustering.train import ClusterTraining
from trynext.tasks.clustering.validity import adjusted_rand
from trynext.tasks.job import Job
from trynext.tasks.outcomes import Training


def _cluster_map(space: DenseFeatures, rows: Features, labels: Array) -> Figure:
    rows, labels = rows[:MAP_ROWS], labels[:MAP_ROWS]
    components = principal_components(space.over(in_memory(rows)), len(space.names))
    order = np.argsort(labels, kind="stable")
    series = [f"cluster {label}" for label in labels[order].tolist()]
    return map_of("cluster_map", "Map of the clusters", components, space.points(rows[order]), series)


def _beside_target(column: str, groups: list[str], labels: Array, k: int) -> Figure:
    names, level = np.unique(groups, return_inverse=True)
    table: dict = {
        "cluster": [str(cluster) for _ in names for cluster in range(k)],
        "group": np.repeat(names, k).tolist(),
        "rows": np.bincount(level * k + labels, minlength=len(names) * k),
    }
    caption = (
        f"K-means never saw {column!r}. Its agreement with the clusters is"
        f" {adjusted_rand(level, labels):.2f}, where chance gives 0 and a perfect match 1"
        " (the adjusted Rand index)."
    )
    chart = Heatmap(x="cluster", y="group", value="rows", x_label="Cluster", y_label=column)
    return Figure("clusters_by_target", f"The clusters beside {column}", caption, table, chart)


SHOWN_SIDE = 640


def _image_figures(pixels: Array, image: Compressed) -> tuple[Figure, ...]:
    palette, indices, path = image.palette, image.indices, image.path
    step = -(-max(indices.shape) // SHOWN_SIDE)
    both = np.hstack([pixels[::step, ::step], palette[indices[::step, ::step]]])
    table: dict = {
        "cluster": list(range(len(palette))),
        "colour": ["#" + colour.tobytes().hex() for colour in palette],
        "share of pixels": np.bincount(indices.ravel(), minlength=len(palette)) / indices.size,
    }
    caption = (
        f"The original on the left, at 24 bits a pixel; on the right {len(palette)} colours, at"
        f" {bits_per_pixel(len(palette))}. The full-size result is outputs/{path.name},"
        f" {path.stat().st_size:,} bytes."
    )
    return (Figure("palette", f"The image in {len(palette)} colours", caption, table, Picture(pixels=both)),)


def present(result: ClusterTraining, job: Job) -> Training:
    split, space, target = job.inputs["split"], job.inputs["select"].space, job.settings.data.target
    if result.image:
        return replace(result.training, figures=_image_figures(split.pixels, result.image))
    sample, labels = result.sample, result.labels
    summary, *details = profile_figures(Profiles.of(split.encoder, space, sample, labels, result.k))
    figures = [summary, _cluster_map(space, sample, labels), *details]
    if bands := target_bands(sample.data, target):
        figures.append(_beside_target(str(target), bands, labels, result.k))
    return replace(result.training, figures=tuple(figures))
