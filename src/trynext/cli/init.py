"""`trynext init`: a project of the user's own."""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from trynext.cli.request import Request, add_request
from trynext.errors import InputError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="where to make the project")
    add_request(parser)


def run(arguments: Namespace) -> None:
    from trynext.pipeline.checks import check_columns, located
    from trynext.pipeline.dvc.scaffold import create_project
    from trynext.pipeline.hydra.composition import compose

    request = Request.of(arguments)
    if inner := [text for text in request.overrides if text.lstrip("+~").startswith(("model.", "ocr."))]:
        raise InputError(
            f"{inner[0]} belongs to a file in conf/. Leave it out, and edit that file in the project."
        )
    settings = located(compose(request.params(), request.overrides))
    check_columns(settings)
    paths = create_project(arguments.folder, settings)
    held = f", which reads its own {' and '.join(paths.values())}" if paths else ""
    print(f"Made a project in {arguments.folder}{held}. Its settings are in params.yaml. Next:\n")
    print(
        f"  cd {shlex.quote(str(arguments.folder))}\n  dvc repro\n  git add -A && git commit -m 'First run'"
    )
