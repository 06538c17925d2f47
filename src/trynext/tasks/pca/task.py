"""Principal component analysis."""

from typing import ClassVar

from trynext.evaluation.metrics import DISTORTION
from trynext.tasks.task import Stages, Task


class PcaTask(Task):
    name = "pca"
    stages: ClassVar[Stages] = {
        "split": "trynext.tasks.tabular.unsupervised",
        "select": "trynext.tasks.pca.select",
        "train": "trynext.tasks.pca.train",
        "curves": None,
        "errors": "trynext.tasks.pca.errors",
        "diagnose": "trynext.tasks.pca.diagnose",
    }
    metrics = (DISTORTION,)


TASK = PcaTask()
