"""Running stages: one, as DVC does, or all of them in this process."""

import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn

import msgspec
from filelock import FileLock

from trynext.data.table import Table
from trynext.errors import InputError
from trynext.persistence import codec
from trynext.pipeline.checks import data_files
from trynext.pipeline.display import Display
from trynext.pipeline.fingerprints import data_hash, digest
from trynext.pipeline.stage_table import PipelineStage, declared, stages_of
from trynext.pipeline.stages import run_stage
from trynext.settings import Settings
from trynext.tasks.job import Job
from trynext.tasks.outcomes import Outcome

_CHANGED = "The table changed after the {} began. Run again, and leave it alone meanwhile."


@dataclass(frozen=True, eq=False)
class Undeclared:
    """Stands in for a setting that a stage would not be rerun for."""

    section: str

    def _refuse(self, *_: object) -> NoReturn:
        raise KeyError(f"The stage table does not give {self.section!r} to this stage.")

    __bool__ = __iter__ = __eq__ = __getitem__ = _refuse

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("__"):  # as pickle and copy ask
            raise AttributeError(name)
        self._refuse()


@dataclass
class Run:
    """One pass through the stages."""

    settings: Settings
    command: str = ""
    table: Table | None = None
    links: Mapping[str, str] = field(default_factory=dict)
    display: Display = field(default_factory=Display)
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    timings: dict[str, float] = field(default_factory=dict)
    data: str | None = None  # the hash of the data that the run began with
    hashes: dict[str, str] = field(default_factory=dict)  # the memo of `data_hash`

    @contextmanager
    def timed(self, name: str, doing: str) -> Iterator[None]:
        start = time.perf_counter()
        with self.display.step(doing):
            yield
        self.timings[name] = round(time.perf_counter() - start, 3)
        self.display.finished(name, self.outcomes)

    def compute(self, stage: PipelineStage, out: Path) -> Outcome:
        hidden = {name: Undeclared(name) for name in Settings.__struct_fields__ if name not in stage.sections}
        settings = msgspec.structs.replace(self.settings, **hidden)
        if "families" in hidden and "candidates" not in hidden:  # it knows only those that it may choose
            settings = msgspec.structs.replace(settings, families=settings.candidates)
        inputs = {name: self.outcomes[name] for name in stage.inputs}
        job = Job(settings, inputs, out, self.display.progress, self.table, self.command, self.links)
        try:
            return run_stage(stage, job)
        finally:  # a change may also be why the stage failed
            if self.data and self._reads_files(stage) and self.data != data_hash(self.settings, self.hashes):
                raise InputError(_CHANGED.format("run"))

    def _reads_files(self, stage: PipelineStage) -> bool:
        """A table that is not streamed is read by the split alone."""
        whole = getattr(self.outcomes.get("split"), "whole", None)
        streamed = whole is not None and whole.table is None and stage.name != "report"
        return self.table is None and (stage.name == "split" or streamed)

    def _check_sweep_data(self, store: Path) -> None:
        """Every job that names the same files must find in them what the first one did."""
        first = store / f"data-{digest(data_files(self.settings))}"
        with FileLock(first.with_suffix(".lock")):
            if not first.exists():
                first.write_text(str(self.data))
            if first.read_text() != self.data:
                raise InputError(_CHANGED.format("sweep"))

    def _shared(self, stage: PipelineStage, out: Path, store: Path) -> Outcome:
        """The stage's outcome from the store, computed by the first job that needs it."""
        key = digest([declared(stage, self.settings), self.data])
        entry = store / f"{stage.name}-{key}"
        with FileLock(entry.with_suffix(".lock")):
            if entry.exists():
                outcome = codec.read(entry, trust=True)
            else:
                draft = entry.with_suffix(".draft")
                shutil.rmtree(draft, ignore_errors=True)
                (draft / "files").mkdir(parents=True)
                outcome = self.compute(stage, draft / "files")
                codec.write(outcome, draft)
                draft.rename(entry)
        shutil.copytree(entry / "files", out, dirs_exist_ok=True)
        return outcome

    def all_stages(self, out: Path, store: Path | None = None, report: bool = True) -> None:
        """With a `store`, the jobs of a sweep share the stages on whose settings they agree."""
        *stages, last = stages_of(self.settings.task)
        self.data = data_hash(self.settings, self.hashes)
        if store is not None:
            self._check_sweep_data(store)
        for stage in stages:
            with self.timed(stage.name, stage.doing):
                outcome = self.compute(stage, out) if store is None else self._shared(stage, out, store)
                self.outcomes[stage.name] = outcome

        if report:
            with self.timed(last.name, last.doing):
                self.compute(last, out)
