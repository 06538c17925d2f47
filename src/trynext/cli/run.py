"""`trynext run`: every stage in one process, once or as a sweep."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from trynext.cli.request import Request, add_request
from trynext.pipeline.project import importable_project, project_root


def add_arguments(parser: ArgumentParser) -> None:
    add_request(parser)
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="the default is a new folder in runs/ or sweeps/"
    )
    parser.add_argument("-m", "--multirun", action="store_true", help="run every combination of KEY=A,B")
    parser.add_argument("--keys", action="store_true", help="print every key with its value and meaning")


@contextmanager
def out_folder(given: Path | None, parent: str) -> Iterator[Path]:
    from trynext.pipeline.publishing import new_folder

    out = given or new_folder(Path(parent))
    try:
        yield out
    finally:
        for folder in () if given else (out, out.parent):
            with suppress(OSError):
                folder.rmdir()  # only if the run failed, and left it empty


def _once(request: Request, out: Path) -> None:
    from trynext.pipeline.checks import check_columns, located
    from trynext.pipeline.display import Terminal
    from trynext.pipeline.hydra.composition import compose
    from trynext.pipeline.launch import launch, show_result
    from trynext.pipeline.mlflow.tracking import prepare
    from trynext.pipeline.runner import Run

    settings = located(compose(request.params(project_root()), request.overrides), project_root())
    prepare(settings)
    this = Run(check_columns(settings), request.command(), display=Terminal())
    launch(this, out, out.resolve().name, {}, show_result)


def _compare(rows: list[dict[str, Any]], out: Path) -> None:
    from rich.console import Console
    from rich.table import Table

    from trynext.data.writing import write_table

    write_table(out / "comparison.csv", {key: [row[key] for row in rows] for key in rows[0]})
    one_group = rows[-1]["group"] == 0
    shown = [key for key in rows[0] if key != "group" or not one_group]
    table = Table(*shown, box=None, header_style="bold")
    for column in table.columns:
        column.overflow = "fold"
    for row in rows:
        table.add_row(*(f"{row[key]:.5g}" if isinstance(row[key], float) else str(row[key]) for key in shown))
    width = None if sys.stdout.isatty() else 1000  # in a pipe, a line for each job
    console = Console(markup=False, highlight=False, emoji=False, width=width)
    console.print(table)
    if one_group:
        console.print(f"\nBest report: {out / str(rows[0]['job']) / 'report.html'}", soft_wrap=True)
    else:
        console.print(
            "\nScores of different groups measure different things or rows, so no job is best of all."
            f"\nReports: {out / 'JOB' / 'report.html'}",
            soft_wrap=True,
        )


def _sweep(request: Request, out: Path) -> int:
    from trynext.pipeline.hydra.comparison import ranked
    from trynext.pipeline.hydra.sweep import sweep

    params, command = request.params(project_root()), request.command(overrides=False)
    with sweep(params, request.overrides, out, command) as results:
        if rows := list(ranked(results)):
            _compare(rows, out)
        failed = [result for result in results if result.error]
        for result in failed:
            print(f"trynext: job {result.number} ({result.label}): {result.error}", file=sys.stderr)
    return 2 if failed else 0


def run(arguments: Namespace) -> int | None:
    request = Request.of(arguments)
    importable_project()
    if arguments.keys:
        from trynext.pipeline.params import commented

        print(commented(request.params(project_root())), end="")
        return None
    with out_folder(arguments.out, "sweeps" if arguments.multirun else "runs") as out:
        if arguments.multirun:
            return _sweep(request, out)
        _once(request, out)
    return None
