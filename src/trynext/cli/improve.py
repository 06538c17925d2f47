"""`trynext improve`: follow the advice until nothing helps."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from trynext.cli.request import Request, add_request
from trynext.cli.run import out_folder
from trynext.pipeline.project import importable_project, project_root

if TYPE_CHECKING:
    from trynext.pipeline.improve.launch import Improved
    from trynext.pipeline.runner import Run
    from trynext.tasks.outcomes import Advice


def add_arguments(parser: ArgumentParser) -> None:
    add_request(parser)
    parser.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        help="the last step's run folder; the default is a new one in runs/",
    )


def _show(improved: "Improved", out: Path) -> None:
    from rich.console import Console

    from trynext.report.improvement import terminal_path
    from trynext.report.terminal import summary

    path, console = improved.path, Console(markup=False, highlight=False, emoji=False)
    console.print("", summary(improved.runs[-1].outcomes), "", terminal_path(path), sep="\n")
    # Unwrapped, so that they can be copied.
    print(f"\nTo reproduce it:\n{path.command}\n\nOr in params.yaml:\n{path.params}")
    print(f"Report: {out / 'report.html'}")


def _improve(request: Request, out: Path) -> None:
    from trynext.pipeline.checks import check_columns, located
    from trynext.pipeline.display import Terminal
    from trynext.pipeline.hydra.composition import compose
    from trynext.pipeline.improve.launch import REFIT, improve
    from trynext.pipeline.mlflow import tracking
    from trynext.pipeline.mlflow.step_runs import track_steps
    from trynext.pipeline.runner import Run
    from trynext.report.terminal import plain_text

    params, display = request.params(project_root()), Terminal()

    def prepare(overrides: Sequence[str]) -> "Run":
        settings = located(compose(params, overrides), project_root())
        tracking.prepare(settings)
        command = replace(request, overrides=list(overrides)).command()
        return Run(check_columns(settings), command, display=display)

    def announce(number: int, advice: "Advice | None") -> None:
        stopping = "Saving the best so far. Press Ctrl-C again to give it up."
        display.console.print(plain_text(f"Step {number}: {advice.action}" if advice else stopping, "bold"))

    improved = improve(prepare, [REFIT, *request.overrides], out, announce)
    try:
        _show(improved, out)
    finally:  # a reader that has had enough, such as `head`, costs no record
        track_steps(improved, out)
    if improved.interrupt:
        raise improved.interrupt


def run(arguments: Namespace) -> None:
    request = Request.of(arguments)
    importable_project()
    with out_folder(arguments.out, "runs") as out:
        _improve(request, out)
