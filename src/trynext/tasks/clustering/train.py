"""Keep the chosen centroids, describe their clusters, and score them on the test rows."""

from dataclasses import dataclass

from trynext.arrays import Array
from trynext.data.features import Features
from trynext.models.kmeans.lloyd import assign, distortion_of
from trynext.models.kmeans.search import ClusterModel
from trynext.tasks.clustering.image import Compressed, compress, palette_of
from trynext.tasks.clustering.outcomes import ClusteringSelection, ImageSplit
from trynext.tasks.clustering.predictor import ClusterPredictor
from trynext.tasks.job import Job
from trynext.tasks.outcomes import Training, point_values
from trynext.tasks.tabular.full_dataset import sources
from trynext.tasks.tabular.outcomes import TableSplit
from trynext.tasks.tabular.unsupervised import distortion_scores


@dataclass(frozen=True)
class ClusterTraining:
    training: Training
    k: int
    sample: Features  # of the training rows
    labels: Array  # their clusters
    image: Compressed | None


def run(job: Job) -> ClusterTraining:
    split: TableSplit = job.inputs["split"]
    selection: ClusteringSelection = job.inputs["select"]
    space, clusters = selection.space, selection.best.clusters
    sample = split.train[: space.rows_that_fit]
    x = space.points(sample)
    with sources(split, job) as parts:
        points = [space.over(part, keep=part is parts[0]) for part in parts]
        if split.whole is not None:
            clusters = job.task.learners(job.settings)[selection.chosen.model].finish(points[0], clusters, x)
        centroids = clusters.centroids
        distortions = [distortion_of(part, centroids) for part in points]
    intervals = distortion_scores(split, distortions, ClusterModel(space, clusters))
    predictor, image = ClusterPredictor(split.encoder, space, centroids), None
    if isinstance(split, ImageSplit):
        image = compress(
            split.pixels, palette_of(predictor, split.pixels), job.out / "outputs" / "compressed.png"
        )
    else:
        intervals["cv"]["silhouette"] = selection.best.silhouette
    training = Training(predictor=predictor, metrics=point_values(intervals), intervals=intervals)
    return ClusterTraining(training, len(centroids), sample, assign(x, centroids)[0], image)
