"""`trynext run`: every stage in one process, once or as a sweep."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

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
def _folder(given: Path | None, parent: str) -> Iterator[Path]:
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
    from trynext.pipeline.composition import compose
    from trynext.pipeline.display import Terminal
    from trynext.pipeline.launch import launch, prepare, show_result
    from trynext.pipeline.runner import Run

    settings = located(compose(request.params(project_root()), request.overrides), project_root())
    prepare(settings)
    check_columns(settings)
    this = Run(settings, request.command(), display=Terminal())
    launch(this, out, out.resolve().name, {})
    show_result(this, out)


def _sweep(request: Request, out: Path) -> int:
    from rich.console import Console
    from rich.table import Table

    from trynext.pipeline.comparison import ranked
    from trynext.pipeline.sweep import sweep
    from trynext.tables.writing import write_table

    results = sweep(request.params(project_root()), request.overrides, out, request.command(overrides=False))
    if rows := list(ranked(results)):
        write_table(out / "comparison.csv", {key: [row[key] for row in rows] for key in rows[0]})
        table = Table(*rows[0], box=None, header_style="bold")
        for column in table.columns:
            column.overflow = "fold"
        for row in rows:
            table.add_row(*(f"{cell:.5g}" if isinstance(cell, float) else str(cell) for cell in row.values()))
        width = None if sys.stdout.isatty() else 1000  # in a pipe, a line for each job
        console = Console(markup=False, highlight=False, emoji=False, width=width)
        console.print(table)
        console.print(f"\nBest report: {out / str(rows[0]['job']) / 'report.html'}", soft_wrap=True)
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
    with _folder(arguments.out, "sweeps" if arguments.multirun else "runs") as out:
        if arguments.multirun:
            return _sweep(request, out)
        _once(request, out)
    return None
