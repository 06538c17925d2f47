"""Recommendation from ratings."""

from typing import ClassVar

from trynext.evaluation.metrics import MAE, RMSE
from trynext.tasks.task import Stages, Task


class RecommenderTask(Task):
    name = "recommender"
    stages: ClassVar[Stages] = {
        "split": "trynext.tasks.recommender.split",
        "select": "trynext.tasks.recommender.select",
        "train": "trynext.tasks.recommender.train",
        "curves": "trynext.tasks.recommender.curves",
        "errors": "trynext.tasks.recommender.errors",
        "diagnose": "trynext.tasks.recommender.diagnose",
    }
    metrics = (RMSE, MAE)


TASK = RecommenderTask()
