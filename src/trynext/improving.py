"""`trynext.improve`: follow the advice on a DataFrame until nothing helps."""

import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from trynext.api import Result, prepared_run
from trynext.evaluation.scores import Estimate
from trynext.tasks.improvement import ImprovementPath, Step

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Improvement(Result):
    """The last step's `Result`, and the path to it."""

    path: ImprovementPath

    @property
    def steps(self) -> tuple[Step, ...]:
        """The start first."""
        return self.path.steps

    @property
    def test_gain(self) -> Estimate | None:
        """Of the end over the start. None if no step was taken."""
        return self.path.test_gain

    @property
    def overrides(self) -> tuple[str, ...]:
        """With these, `diagnose` on the same frame and keys gives the same model."""
        return self.path.overrides

    def __repr__(self) -> str:
        from trynext.report.improvement import terminal_path
        from trynext.report.terminal import as_text

        path = as_text(terminal_path(self.path))
        return f"{super().__repr__()}\n\n{path}\n\noverrides={list(self.overrides)!r}"


def improve(
    frame: "pd.DataFrame",
    target: str | None = None,
    model: Any = "auto",
    *,
    grid: Mapping[str, Sequence[Any]] | None = None,
    overrides: Sequence[str] = (),
    out: str | os.PathLike[str] | None = None,
    **keys: Any,
) -> Improvement:
    """Apply the best proven step, diagnose again, and stop when nothing helps. It takes what `diagnose` does.

    Interrupted, it warns and returns the best so far.
    """
    from trynext.pipeline.fitted import warn_of_refit
    from trynext.pipeline.improve import launch
    from trynext.pipeline.mlflow.step_runs import track_steps
    from trynext.pipeline.params import flattened

    warn_of_refit(model)
    improved = launch.improve(
        lambda words: prepared_run(frame, target, model, grid, words, out is not None, keys),
        [
            *([] if "select.refit" in flattened(keys) else [launch.REFIT]),
            *([overrides] if isinstance(overrides, str) else overrides),
        ],
        None if out is None else Path(out),
    )
    if out is not None:
        track_steps(improved, Path(out))
    if improved.interrupt:
        warnings.warn("The search was interrupted. This is the best model so far.", stacklevel=2)
    return Improvement.of(improved.runs[-1], path=improved.path)
