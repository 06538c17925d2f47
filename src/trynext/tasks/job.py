"""What a stage is given."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from trynext.data.table import Table
from trynext.progress import Progress, silent
from trynext.settings import Settings
from trynext.tasks.task import Task, load_task


@dataclass(frozen=True)
class Job:
    settings: Settings  # only the sections that the stage table declares; the rest fail when used
    inputs: Mapping[str, Any]  # the outcomes of the declared earlier stages, by name
    out: Path  # an empty folder for the files that the stage adds to the run folder
    progress: Progress = silent
    table: Table | None = None  # given in place of `data.path` by `diagnose()`
    command: str = ""  # what reproduces the run
    links: Mapping[str, str] = field(default_factory=dict)  # other reports to link to, by label

    @property
    def task(self) -> Task:
        return load_task(self.settings.task)
