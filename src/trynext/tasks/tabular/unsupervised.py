"""What clustering and PCA share: a split for measuring distance, and its scores."""

from collections.abc import Sequence
from dataclasses import replace

from trynext.data.features import Vocabulary
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.intervals import positive_interval
from trynext.evaluation.metrics import DISTORTION
from trynext.evaluation.partition import PARTS
from trynext.evaluation.scores import Estimate
from trynext.models.learner import Model
from trynext.tasks.job import Job
from trynext.tasks.tabular.outcomes import TableSplit
from trynext.tasks.tabular.scanning import open_table
from trynext.tasks.tabular.split import SplitResult, split_table


def run(job: Job) -> SplitResult:
    """A table split for a method that measures distance. A target, if one is named, is no feature.

    A date is one number: with its hour, weekday and month, it would weigh as much as eight other columns.
    """
    with open_table(job) as scan:
        split = split_table(job.settings, scan, job.task.name)
    return split.with_features(
        lambda feature: isinstance(feature, Vocabulary) or feature.name == feature.column
    )


def distortion_scores(
    split: TableSplit, distortions: Sequence[float], model: Model
) -> dict[str, dict[str, Estimate]]:
    """Each part's distortion over all its rows. Its interval comes from those that are in memory."""
    intervals = {}
    for name, rows, value in zip(PARTS, (split.train, split.cv, split.test), distortions, strict=False):
        sampled = Evaluation(rows, model.predict(rows), DISTORTION).score()
        estimate = positive_interval(replace(sampled, value=value), rows.group)
        intervals[name] = {"cost": estimate, "distortion": estimate}
    return intervals
