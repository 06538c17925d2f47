"""Photo OCR: detection, segmentation and classification of characters."""

from typing import ClassVar

from trynext.evaluation.metrics import F1
from trynext.settings import Settings
from trynext.tasks.task import Stages, Task


class OcrTask(Task):
    name = "ocr"
    stages: ClassVar[Stages] = {
        "ocr_synthesize": "trynext.tasks.ocr.synthesize",
        "ocr_train": "trynext.tasks.ocr.train",
        "ocr_ceiling": "trynext.tasks.ocr.ceiling",
    }
    metrics = (F1,)

    def check(self, settings: Settings) -> None:
        from trynext.ocr import extra

        extra.require(extra.TRAINING)


TASK = OcrTask()
