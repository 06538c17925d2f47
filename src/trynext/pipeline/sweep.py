"""Hydra multirun: a run folder and an MLflow run for each job, with common stages computed once."""

import os
import shlex
import shutil
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

import hydra
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from trynext.contracts.errors import InputError
from trynext.pipeline import composition
from trynext.pipeline.checks import check_columns, located
from trynext.pipeline.comparison import JobResult, result_of
from trynext.pipeline.launch import launch, prepare
from trynext.pipeline.project import importable_project, project_root
from trynext.pipeline.runner import Run
from trynext.saved import codec

STORE = ".store"


@dataclass(frozen=True)
class _Jobs:
    """What every job needs. Launchers pickle it to other processes."""

    out: Path
    command: str  # without the overrides
    swept: tuple[str, ...]

    def run(self, config: DictConfig) -> float:
        """The job's CV score, which is what a sweeper optimises."""
        runtime = HydraConfig.get()
        number, overrides = int(runtime.job.num), list(runtime.overrides.task)
        label = " ".join(text for text in overrides if text.partition("=")[0].lstrip("+") in self.swept)
        importable_project()
        try:
            with composition.plain_errors():
                settings = located(composition.settings_of(config, runtime.runtime.choices), project_root())
            check_columns(settings)
            prepare(settings)
            run = Run(settings, " ".join([self.command, *map(shlex.quote, overrides)]))
            launch(run, self.out / str(number), label, {"sweep": self.out.name}, self.out / STORE)
            result = result_of(number, label, run.outcomes)
        except InputError as error:
            result = JobResult(number, label, error=str(error))
        codec.write(result, self.out / STORE / f"job-{number}")
        print(f"Job {number} {'failed' if result.error else 'done'}: {label}", file=sys.stderr)
        return result.cv


def sweep(params: Mapping[str, Any], overrides: Sequence[str], out: Path, command: str) -> list[JobResult]:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} is not empty. A sweep needs a new folder: choose another with --out.")
    swept = tuple(o.key_or_group for o in composition.parse(overrides) if o.is_sweep_override())
    jobs = _Jobs(out.resolve(), command, swept)
    folder = composition.register(params, overrides, sweep_dir=jobs.out)

    def job(config: DictConfig) -> float:
        return jobs.run(config)

    main = hydra.main(folder, composition.CONFIG_NAME, version_base="1.3")(job)
    # Hydra's only public way into a multirun reads the process's own arguments.
    arguments = patch.object(sys, "argv", ["trynext", "--multirun", *composition.standing(overrides)])
    try:
        with arguments, patch.dict(os.environ, HYDRA_FULL_ERROR="1"), composition.plain_errors():
            main()
        results = [codec.read(path, trust=True) for path in (out / STORE).glob("job-*")]
    finally:
        shutil.rmtree(out / STORE, ignore_errors=True)
    return sorted(results, key=lambda result: result.number)
