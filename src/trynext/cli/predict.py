"""`trynext predict`: a saved model applied to a table, a chunk at a time."""

import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from pathlib import Path

from trynext.contracts.errors import InputError
from trynext.contracts.wording import counted, input_heading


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
    parser.add_argument("--trust", action="store_true", help="allow a model that holds your own estimator")
    parser.add_argument("options", nargs="*", metavar="read.KEY=VALUE", help="settles how FILE is read")


def run(arguments: Namespace) -> None:
    from trynext.contracts.outcomes import Predictor
    from trynext.contracts.table import ColumnFormat
    from trynext.pipeline.project import importable_project
    from trynext.pipeline.read_options import read_options
    from trynext.saved.folder import load_model
    from trynext.tables.reading import read_chunks
    from trynext.tables.writing import table_writer

    if arguments.trust:
        importable_project()
    predictor = load_model(arguments.run, arguments.trust)
    if not isinstance(predictor, Predictor):
        raise InputError(f"The model in {arguments.run} reads photos. Use `trynext read`.")
    source, out = Path(arguments.file), Path(arguments.out)
    if source.exists() and out.exists() and out.samefile(source):
        raise InputError(f"--out {out} would overwrite the input. Choose another file.")
    formats = {name: ColumnFormat(name, "string") for name in arguments.copied}
    formats |= {format.name: format for format in predictor.formats}
    rows, oddities = 0, Counter[str]()
    with table_writer(out) as write:
        for chunk in read_chunks(source, read_options(arguments.options), list(formats.values())):
            for note in chunk.notes:
                print(note, file=sys.stderr)
            predictions = predictor.predict(chunk)
            copies = {input_heading(name, predictions.columns): chunk[name] for name in arguments.copied}
            write({**copies, **predictions.columns})
            rows += len(chunk)
            oddities.update(predictions.oddities)
        if rows == 0:
            raise InputError(f"{source} has no rows to predict for.")
    for oddity, count in oddities.items():
        print(f"{counted(count, 'row')} {oddity}.", file=sys.stderr)
    if arguments.out != "-":
        print(f"Wrote {counted(rows, 'prediction')} to {out}.", file=sys.stderr)
