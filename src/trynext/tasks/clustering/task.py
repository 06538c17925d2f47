"""Clustering of a table's rows, or of an image's colours."""

from typing import ClassVar

from trynext.evaluation.metrics import DISTORTION
from trynext.tasks.task import Stages, Task


class ClusteringTask(Task):
    name = "clustering"
    stages: ClassVar[Stages] = {
        "split": "trynext.tasks.clustering.split",
        "select": "trynext.tasks.clustering.select",
        "train": "trynext.tasks.clustering.train",
        "curves": None,
        "errors": None,
        "diagnose": "trynext.tasks.clustering.diagnose",
    }
    metrics = (DISTORTION,)


TASK = ClusteringTask()
