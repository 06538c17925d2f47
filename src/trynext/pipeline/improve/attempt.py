"""A run whose stages are computed as they are needed, so that test rows can wait until the end."""

import shutil
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from trynext.evaluation.metrics import find_metric
from trynext.pipeline.runner import Run
from trynext.pipeline.stage_table import stages_of
from trynext.tasks.outcomes import Advice, Selection
from trynext.tasks.task import load_task

CHOOSING, SCORING = ("split", "select"), ("train",)


@dataclass(frozen=True)
class Attempt:
    run: Run
    overrides: tuple[str, ...]  # all of them, the user's included
    advice: Advice | None  # that led here
    folder: Path  # holds a folder for each stage's files

    @property
    def selection(self) -> Selection:
        selection = self.run.outcomes["select"]
        assert isinstance(selection, Selection)
        return selection

    def compute(self, names: Iterable[str]) -> None:
        """Those of these stages that it lacks."""
        for stage in stages_of(self.run.settings.task):
            if stage.name in names and stage.name not in self.run.outcomes:
                shutil.rmtree(out := self.folder / stage.name, ignore_errors=True)  # if it was interrupted
                out.mkdir(parents=True)
                with self.run.timed(stage.name, stage.doing):
                    self.run.outcomes[stage.name] = self.run.compute(stage, out)

    def diagnose(self) -> tuple[Advice, ...]:
        self.compute(
            [stage.name for stage in stages_of(self.run.settings.task)[:-1] if stage.name not in SCORING]
        )
        return getattr(self.run.outcomes["diagnose"], "advice", ())

    def score_without_refit(self) -> None:
        settings = self.run.settings.changed({"select.refit": False})
        replace(self, run=replace(self.run, settings=settings)).compute(SCORING)

    def is_comparable(self, other: "Attempt") -> bool:
        """Whether both keep the same test rows back, and measure the same thing."""
        splits: list[Any] = [each.run.outcomes["split"] for each in (self, other)]
        same_rows = np.array_equal(*(split.test.data.row for split in splits))
        same_target = same_rows and np.array_equal(*(split.test.data.y for split in splits))
        return same_target and self.selection.metric == other.selection.metric

    def beats(self, other: "Attempt") -> bool:
        """On the CV rows that both have, since a step may change how many folds there are."""
        metric, task = find_metric(self.selection.metric), load_task(self.run.settings.task)
        new, old = (task.cv_evaluation(each.run.outcomes) for each in (self, other))
        if new is None or old is None:
            return metric.sort_key(self.selection.chosen.cv) < metric.sort_key(other.selection.chosen.cv)
        _, in_new, in_old = np.intersect1d(new.data.row, old.data.row, return_indices=True)
        return metric.sort_key(new[in_new].score().value) < metric.sort_key(old[in_old].score().value)
