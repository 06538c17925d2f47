"""`RUN [--trust]`, as `read` and `ceiling` take it."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from trynext.errors import InputError
from trynext.ocr import extra

if TYPE_CHECKING:
    from trynext.ocr.reader import Reader


def add_model(parser: ArgumentParser) -> None:
    parser.add_argument("run", type=Path, metavar="RUN", help="a run folder of task=ocr, such as reports/ocr")
    parser.add_argument("--trust", action="store_true", help="allow a model that holds your own stage")


def load_reader(arguments: Namespace) -> "Reader":
    extra.require(extra.READING)
    from trynext.ocr.reader import Reader
    from trynext.persistence.model_folder import load_model

    if arguments.trust:
        from trynext.pipeline.project import importable_project

        importable_project()
    reader = load_model(arguments.run, arguments.trust)
    if not isinstance(reader, Reader):
        raise InputError(
            f"The model in {arguments.run} is for tables. Give a run of task=ocr, such as reports/ocr."
        )
    return reader
