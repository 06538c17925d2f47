"""Anomaly detection, with or without labelled anomalies."""

from typing import ClassVar

from trynext.data.dataset import Dataset
from trynext.errors import InputError
from trynext.evaluation.metric import Metric
from trynext.evaluation.metrics import AVERAGE_PRECISION, F1, NEGATIVE_LOG_DENSITY
from trynext.settings import Settings
from trynext.tasks.anomaly.scoring import is_labelled
from trynext.tasks.task import Stages, Task


class AnomalyTask(Task):
    name = "anomaly"
    stages: ClassVar[Stages] = {
        "split": "trynext.tasks.anomaly.split",
        "select": "trynext.tasks.anomaly.select",
        "train": "trynext.tasks.anomaly.train",
        "curves": None,
        "errors": "trynext.tasks.anomaly.errors",
        "diagnose": "trynext.tasks.anomaly.diagnose",
    }
    metrics = (AVERAGE_PRECISION, F1)

    def metric(self, settings: Settings, cv: Dataset) -> Metric:
        """Without labels, the choice goes to the density under which held-out rows are likeliest."""
        if is_labelled(cv):
            return super().metric(settings, cv)
        if settings.metric != "auto":
            raise InputError(
                f"metric={settings.metric} needs labelled anomalies among the CV rows, and there are none."
                " Name a column of labels with --target, or use metric=auto."
            )
        return NEGATIVE_LOG_DENSITY


TASK = AnomalyTask()
