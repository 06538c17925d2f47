"""What a kind of problem provides. `tasks/<name>/task.py` holds one, as `TASK`."""

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from pkgutil import iter_modules, resolve_name
from typing import Any, ClassVar, Protocol

from trynext.data.dataset import Dataset
from trynext.errors import InputError
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.metric import Metric
from trynext.evaluation.metrics import metric_for
from trynext.settings import Settings

# For each stage of the pipeline: a module with `run(job)`, that function itself, or None where the stage
# does not apply. Modules are named so that a stage imports, and is rerun for, only its own code.
Stages = Mapping[str, str | Callable[[Any], Any] | None]
SUPERVISED = ("auto", "regression", "classification")


class Task(Protocol):
    name: str  # its key in conf/model/auto.yaml
    stages: ClassVar[Stages]
    metrics: tuple[Metric, ...] = ()  # that it takes, its default first
    needs_target: bool = False

    def metric(self, settings: Settings, cv: Dataset) -> Metric:
        return metric_for(settings.metric, self.name, self.metrics)

    def learners(self, settings: Settings) -> dict[str, Any]:
        """The families that `model` asks for, by name."""
        from trynext.models.families import families_for

        return families_for(settings, self.name)

    def cv_evaluation(self, outcomes: Mapping[str, Any]) -> Evaluation | None:
        """The chosen model on the CV rows, where two runs' can be paired row by row."""
        return None

    def check(self, settings: Settings) -> None:
        """Raise `InputError` if no stage could run, as when a package is missing."""
        return


@cache
def load_task(name: str) -> Task:
    """A built-in task, or the user's own as `module:name`."""
    package = "supervised" if name in SUPERVISED else name
    known = [
        each.name
        for each in iter_modules([str(Path(__file__).parent)])
        if (Path(__file__).parent / each.name / "task.py").exists()
    ]
    if ":" not in name and (package not in known or name == "supervised"):
        names = ", ".join([*SUPERVISED, *(each for each in known if each != "supervised")])
        raise InputError(f"task={name} is unknown. Use one of: {names}.")
    try:
        return resolve_name(name if ":" in name else f"trynext.tasks.{package}.task:TASK")
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"task={name} cannot be imported ({error}). Give module:name.") from error
