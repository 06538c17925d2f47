"""A task of your own: learn each number's range, and flag later rows that leave it."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from trynext.arrays import Array
from trynext.data.features import Features
from trynext.data.table import Table
from trynext.evaluation.metric import Metric
from trynext.features.encoder import Encoder
from trynext.models.learner import Candidate
from trynext.tasks.job import Job
from trynext.tasks.outcomes import Diagnosis, Selection, Training
from trynext.tasks.predictor import EncodedPredictor, Predictions
from trynext.tasks.task import Stages, Task

MARGINS = (0.0, 0.1, 0.5, 2.0)  # in standard deviations
FALSE_ALARMS = 0.002
FLAGGED = Metric(name="ranges:FLAGGED", label="share flagged", task="ranges", row_loss=lambda y, flags: flags)


@dataclass(frozen=True)
class Ranges(EncodedPredictor):
    encoder: Encoder
    margin: float

    def outside(self, rows: Features) -> Array:
        low, high, scale = np.array([(n.low, n.high, n.scale) for n in rows.schema.numbers]).T
        return (np.maximum(low - rows.numbers, rows.numbers - high) > self.margin * scale).any(axis=1)

    def share(self, rows: Features) -> float:
        return float(self.outside(rows).mean())

    def predict(self, table: Table) -> Predictions:
        return Predictions({"outside": self.outside(self.encoder.encode(table))})


def select(job: Job) -> Selection:
    split = job.inputs["split"]
    models = [Ranges(split.encoder, margin) for margin in MARGINS]
    tried = [
        Candidate("ranges", {"margin": m.margin}, m.share(split.train), m.share(split.cv)) for m in models
    ]
    chosen = next((each for each in tried if each.cv <= FALSE_ALARMS), tried[-1])
    return Selection(metric=FLAGGED.name, chosen=chosen, candidates=tuple(tried))


def train(job: Job) -> Training:
    split = job.inputs["split"]
    model = Ranges(split.encoder, **job.inputs["select"].chosen.params)
    parts = {"train": split.train, "cv": split.cv, "test": split.test}
    return Training(
        predictor=model, metrics={name: {FLAGGED.name: model.share(p)} for name, p in parts.items()}
    )


def diagnose(job: Job) -> Diagnosis:
    chosen = job.inputs["select"].chosen
    return Diagnosis(
        headline=f"Ranges need a margin of {chosen.params['margin']:g} standard deviations",
        evidence=f"They then flag {chosen.cv:.1%} of CV rows.",
    )


class RangesTask(Task):
    name = "ranges"
    stages: ClassVar[Stages] = {
        "split": "trynext.tasks.tabular.unsupervised",
        "select": select,
        "train": train,
        "curves": None,
        "errors": None,
        "diagnose": diagnose,
    }


TASK = RangesTask()
