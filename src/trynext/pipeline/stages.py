"""One stage: the task computes a result, `report/` puts it into words and figures, and files are written."""

from importlib import import_module

from trynext.pipeline.fingerprints import module_file
from trynext.pipeline.run_files import WRITERS
from trynext.pipeline.stage_table import PipelineStage
from trynext.tasks.job import Job
from trynext.tasks.outcomes import Outcome
from trynext.tasks.task import Task

REPORT = "trynext.pipeline.report_stage"


def _presenter(task: Task, stage: str) -> str | None:
    """The module that presents a stage mirrors the one that computes it. Splits of tables share one."""
    code = task.stages[stage]
    if code is None:
        return None
    mirrored = code.replace("trynext.tasks.", "trynext.report.") if isinstance(code, str) else None
    # By its file, since finding a module's spec would import its package.
    if mirrored and mirrored != code and module_file(mirrored):
        return mirrored
    return "trynext.report.split" if stage == "split" else None


def stage_modules(stage: str, task: Task) -> list[str]:
    """The modules whose code, with all that it imports, decides the stage's result."""
    if stage == "report":
        return [REPORT]
    code = task.stages.get(stage)
    if code is None:
        return [__name__]
    named = code if isinstance(code, str) else code.__module__, _presenter(task, stage)
    return [__name__, type(task).__module__, *filter(None, named)]


def compute(stage: str, job: Job) -> Outcome:
    """Empty where the task says that the stage does not apply."""
    code = job.task.stages[stage]
    if code is None:
        return Outcome()
    result = (import_module(code).run if isinstance(code, str) else code)(job)
    if presenter := _presenter(job.task, stage):
        result = import_module(presenter).present(result, job)
    if not isinstance(result, Outcome):
        raise TypeError(
            f"The {stage} stage of {job.task.name} gave a {type(result).__name__}, and no Outcome."
        )
    return result


def run_stage(stage: PipelineStage, job: Job) -> Outcome:
    if stage.name == "report":
        return import_module(REPORT).run(job)
    job.task.check(job.settings)
    outcome = compute(stage.name, job)
    for name in stage.files:
        WRITERS[name](job.out / name, outcome, job)
    return outcome
