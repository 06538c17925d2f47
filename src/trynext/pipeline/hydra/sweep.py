"""Hydra multirun: a run folder and an MLflow run for each job, with common stages computed once."""

import os
import shlex
import shutil
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from trynext.errors import InputError
from trynext.persistence import codec
from trynext.pipeline.checks import check_columns, located
from trynext.pipeline.hydra import composition
from trynext.pipeline.hydra.comparison import JobResult, result_of
from trynext.pipeline.hydra.formula_overrides import with_formula_lists
from trynext.pipeline.hydra.multirun import maximises, multirun, sweep_config
from trynext.pipeline.launch import entry_for, publish
from trynext.pipeline.mlflow import tracking
from trynext.pipeline.mlflow.sweep_runs import POLL_SECONDS, hand_over, recording
from trynext.pipeline.project import importable_project, project_root
from trynext.pipeline.runner import Run

STORE = ".store"
RUNNING = "running"  # a file in the store for as long as the sweep wants its jobs


@contextmanager
def _ending_without(marker: Path) -> Iterator[None]:
    """End this process if `marker` goes. Not every launcher stops its jobs when the sweep is stopped."""
    done = threading.Event()

    def watch() -> None:
        while marker.exists():
            if done.wait(POLL_SECONDS):
                return
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        done.set()


@dataclass(frozen=True)
class _Jobs:
    """What every job needs. Launchers pickle it to other processes."""

    out: Path
    command: str  # without the overrides
    fixed: frozenset[str]  # keys that the command gives one value
    sweep_process: int

    def _label(self, overrides: Sequence[str]) -> str:
        varied = (o for o in composition.parse(overrides) if o.key_or_group not in self.fixed)
        return " ".join(str(override.input_line) for override in varied)

    def _run(self, config: DictConfig, number: int, overrides: list[str]) -> JobResult:
        label, folder = self._label(overrides), self.out / str(number)
        try:
            with composition.plain_errors():
                settings = composition.settings_of(config, HydraConfig.get().runtime.choices)
            settings = check_columns(located(settings, project_root()))
            run = Run(settings, " ".join([self.command, *map(shlex.quote, overrides)]))
            publish(run, folder, self.out / STORE)
        except InputError as error:
            return JobResult(number, label, error=str(error))
        if settings.track.enabled:
            hand_over(entry_for(run, folder, label, {"sweep": self.out.name}), self.out / STORE)
        return result_of(number, label, settings, run.outcomes)

    def run(self, config: DictConfig) -> float:
        """The job's CV score, negated if the sweeper would otherwise seek the worst."""
        runtime = HydraConfig.get()
        importable_project()
        with ExitStack() as stack:
            if os.getpid() != self.sweep_process:
                stack.enter_context(_ending_without(self.out / STORE / RUNNING))
            result = self._run(config, int(runtime.job.num), list(runtime.overrides.task))
        codec.write(result, self.out / STORE / f"job-{result.number}")
        print(f"Job {result.number} {'failed' if result.error else 'done'}: {result.label}", file=sys.stderr)
        return -result.loss if maximises(runtime.sweeper) else result.loss


@contextmanager
def sweep(
    params: Mapping[str, Any], overrides: Sequence[str], out: Path, command: str
) -> Iterator[list[JobResult]]:
    """Run the jobs, and give their results. Leaving the block waits until MLflow has them all."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} is not empty. A sweep needs a new folder: choose another with --out.")
    overrides = with_formula_lists(params, overrides)
    parsed = composition.parse(overrides)
    fixed = frozenset(o.key_or_group for o in parsed) - {
        o.key_or_group for o in parsed if o.is_sweep_override()
    }
    jobs = _Jobs(out.resolve(), command, fixed, os.getpid())
    folder = composition.register(params, overrides, sweep_dir=jobs.out)
    store = jobs.out / STORE
    store.mkdir(parents=True)
    try:
        (store / RUNNING).touch()
        with recording(store):
            with composition.plain_errors(), composition.initialized(folder):
                config = sweep_config(composition.standing(overrides))
                if config.track.enabled:
                    tracking.start()
                multirun(config, jobs.run)
            results = [codec.read(path, trust=True) for path in store.glob("job-*")]
            yield sorted(results, key=lambda result: result.number)
    finally:
        shutil.rmtree(store, ignore_errors=True)
