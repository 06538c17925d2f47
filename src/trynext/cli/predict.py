"""`trynext predict`: a saved model applied to a table, a chunk at a time."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from trynext.cli.output import note, write_chunks
from trynext.errors import InputError
from trynext.formatting import counted


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", type=Path, metavar="RUN", help="a run folder")
    parser.add_argument("file", metavar="FILE", help="a table with the model's columns; - is standard input")
    parser.add_argument("--out", default="-", metavar="FILE", help="CSV or Parquet; the default is to print")
    parser.add_argument(
        "--with",
        dest="copied",
        action="append",
        default=[],
        metavar="COLUMN",
        help="copy this column of FILE beside the predictions; may be repeated",
    )
    parser.add_argument(
        "--interval", type=float, metavar="SHARE", help="add low and high, which hold this share of targets"
    )
    parser.add_argument("--explain", action="store_true", help="add the columns that moved each answer most")
    parser.add_argument("--trust", action="store_true", help="allow a model that holds your own estimator")
    parser.add_argument("options", nargs="*", metavar="read.KEY=VALUE", help="settles how FILE is read")


def run(arguments: Namespace) -> None:
    from trynext.data.overwriting import refuse_overwrite
    from trynext.data.writing import is_parquet
    from trynext.persistence.model_folder import load_model, model_folder
    from trynext.pipeline.applying import predict_chunks
    from trynext.pipeline.project import importable_project
    from trynext.pipeline.read_options import read_options
    from trynext.tasks.predictor import Extras, Predictor

    extras = Extras(arguments.interval, arguments.explain)
    if arguments.trust:
        importable_project()
    predictor = load_model(arguments.run, arguments.trust)
    if not isinstance(predictor, Predictor):
        raise InputError(f"The model in {arguments.run} reads photos. Use `trynext read`.")
    source, out = Path(arguments.file), Path(arguments.out)
    refuse_overwrite([out], [source, model_folder(arguments.run)])
    options = read_options(arguments.options)
    chunks = predict_chunks(
        predictor, source, options, note, typed=is_parquet(out), copied=arguments.copied, extras=extras
    )
    rows = write_chunks(out, chunks)
    if arguments.out != "-":
        note(f"Wrote {counted(rows, 'prediction')} to {out}.")
