"""Regression and classification."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.metrics import find_metric
from trynext.tasks.task import Stages, Task


class SupervisedTask(Task):
    name = "supervised"
    stages: ClassVar[Stages] = {
        "split": "trynext.tasks.supervised.split",
        "select": "trynext.tasks.supervised.select",
        "train": "trynext.tasks.supervised.train",
        "curves": "trynext.tasks.supervised.curves",
        "errors": "trynext.tasks.supervised.errors",
        "diagnose": "trynext.tasks.supervised.diagnose",
    }
    needs_target = True

    def cv_evaluation(self, outcomes: Mapping[str, Any]) -> Evaluation:
        split, selection = outcomes["split"], outcomes["select"]
        chosen, rows = selection.finalists[0], split.cv.data.joined(split.train.data)
        order = np.argsort(rows.row)
        held_out = rows[order[np.searchsorted(rows.row, selection.cv_rows, sorter=order)]]
        return Evaluation(held_out, chosen.cv_predictions, find_metric(selection.metric), chosen.threshold)


TASK = SupervisedTask()
