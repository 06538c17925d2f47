"""What a stage is given."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from trynext.contracts.settings import Settings
from trynext.contracts.table import Table


@dataclass(frozen=True)
class Job:
    settings: Settings  # only the sections that the stage table declares; the rest fail when used
    inputs: Mapping[str, Any]  # the outcomes of the declared earlier stages, by name
    out: Path  # an empty folder for the files that the stage adds to the run folder
    progress: Callable[[str], None] = lambda message: None
    table: Table | None = None  # given in place of `data.path` by `diagnose()`
    command: str = ""  # what reproduces the run
