"""From a stage of the table pipeline to the task's own module for it."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

from trynext.contracts.job import Job
from trynext.contracts.outcomes import Outcome
from trynext.contracts.settings import kind_of


def module_of(task: str, stage: str) -> str:
    return f"trynext.tasks.{kind_of(task)}.{stage}"


def for_task(stage: str, job: Job) -> Any:
    """The stage's outcome, which is empty where the stage does not apply to the task."""
    module = module_of(job.settings.task, stage)
    return import_module(module).run(job) if find_spec(module) else Outcome()
