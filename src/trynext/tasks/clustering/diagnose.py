"""What the chosen clusters are made of, and what a larger K would gain."""

from dataclasses import dataclass

from trynext.diagnostics.by_refitting.remedies import RemedyResult, measure_remedies
from trynext.evaluation.metrics import find_metric
from trynext.models.kmeans.lloyd import assign
from trynext.models.learner import Remedy
from trynext.selection.scorer import Scorer
from trynext.tasks.clustering.outcomes import ClusteringSelection, ImageSplit
from trynext.tasks.clustering.profiles import Profiles
from trynext.tasks.job import Job
from trynext.tasks.tabular.outcomes import TableSplit


@dataclass(frozen=True)
class ClusterDiagnosis:
    profiles: Profiles | None  # None for an image
    finer: dict[int, RemedyResult]  # by K


def run(job: Job) -> ClusterDiagnosis:
    split: TableSplit = job.inputs["split"]
    selection: ClusteringSelection = job.inputs["select"]
    if isinstance(split, ImageSplit):
        return ClusterDiagnosis(None, {})
    space, best = selection.space, selection.best
    sample = split.train[: space.rows_that_fit]
    labels = assign(space.points(sample), best.clusters.centroids)[0]
    finer = {option.k: option.finalist for option in selection.options if option.k > best.k}
    fitted = [(Remedy(f"Use K = {k}", {"select.clusters": [k]}, tries=1), each) for k, each in finer.items()]
    results = measure_remedies(Scorer(find_metric(selection.metric), split.cv), best.finalist, fitted)
    return ClusterDiagnosis(
        Profiles.of(split.encoder, space, sample, labels, best.k), dict(zip(finer, results, strict=True))
    )
