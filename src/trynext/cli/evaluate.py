"""`trynext evaluate`: a diagnosis of predictions that exist, or of a run's model on new rows."""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from trynext.cli.request import Request
from trynext.cli.run import out_folder
from trynext.errors import InputError
from trynext.pipeline.project import importable_project, project_root

if TYPE_CHECKING:
    from trynext.pipeline.evaluating.source import Source


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "words",
        nargs="*",
        metavar="FILE | KEY=VALUE",
        help="the table, then settings such as errors.by=[sex]",
    )
    parser.add_argument("--target", metavar="COLUMN", help="the column of true values")
    parser.add_argument(
        "--prediction",
        action="append",
        default=[],
        metavar="COLUMN",
        help="numbers, labels or probabilities, or 'p_*' for one of each class; repeat to compare models",
    )
    parser.add_argument("--model", type=Path, metavar="RUN", help="a run folder, in place of --prediction")
    parser.add_argument("--reference", metavar="FILE", help="earlier rows, to look for shift against")
    parser.add_argument(
        "--label", action="append", default=[], metavar="NAME", help="a class that no row of the target has"
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="the default is a new folder in runs/")
    parser.add_argument("--trust", action="store_true", help="allow a model that holds your own estimator")


def _source(arguments: Namespace) -> "Source":
    if bool(arguments.prediction) == (arguments.model is not None):
        raise InputError(
            "Give either --target COLUMN --prediction COLUMN, for predictions in the table, or --model RUN."
        )
    if arguments.model is None:
        from trynext.pipeline.evaluating.given import GivenPredictions

        return GivenPredictions({word: word for word in arguments.prediction}, arguments.label)
    from trynext.persistence.model_folder import load_model
    from trynext.pipeline.evaluating.saved import SavedPredictions

    return SavedPredictions(
        load_model(arguments.model, arguments.trust), str(arguments.model), arguments.trust
    )


def _command(request: Request, arguments: Namespace) -> str:
    options = [
        (name, getattr(arguments, name)) for name in ("model", "target", "prediction", "reference", "label")
    ]
    words = [str(request.file)]
    for name, given in options:
        for value in map(str, given if isinstance(given, list) else [] if given is None else [given]):
            words += [f"--{name}={value}"] if value.startswith("-") else [f"--{name}", value]
    return shlex.join(["trynext", "evaluate", *words, *["--trust"] * arguments.trust, *request.overrides])


def run(arguments: Namespace) -> None:
    from trynext.pipeline.checks import located
    from trynext.pipeline.hydra.composition import compose
    from trynext.pipeline.mlflow.tracking import prepare

    request = Request.of(arguments)
    if request.file is None:
        raise InputError(
            "No table was given. Name a file: trynext evaluate FILE --target COLUMN --prediction COLUMN."
        )
    importable_project()
    settings = located(compose(request.params(), request.overrides), project_root())
    reference = None if arguments.reference is None else Path(arguments.reference).expanduser()
    if reference is not None and not reference.exists():
        raise InputError(f"{arguments.reference!r} does not exist. Check the path (--reference).")
    source = _source(arguments)
    prepare(settings)

    from trynext.pipeline.display import Terminal
    from trynext.pipeline.evaluating.launch import launch
    from trynext.pipeline.launch import show_result
    from trynext.pipeline.runner import Run

    with out_folder(arguments.out, "runs") as out:
        this = Run(settings, _command(request, arguments), display=Terminal())
        launch(this, settings.data.path, source, reference, out, show_result)
