"""`trynext recommend`: a user's top unseen items, or the items nearest to one."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from trynext.cli.output import note, write_chunks
from trynext.errors import InputError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", type=Path, metavar="RUN", help="a run folder of task=recommender")
    asked = parser.add_mutually_exclusive_group(required=True)
    asked.add_argument("--user", metavar="ID", help="list the best items that this user has not rated")
    asked.add_argument("--like", metavar="ITEM", help="list the items nearest to this id or title")
    parser.add_argument("--top", type=int, default=10, metavar="N", help="the length of the list (10)")


def _show(listing: dict[str, list]) -> None:
    """A table on a terminal, and CSV for a program."""
    texts = {
        name: [f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells]
        for name, cells in listing.items()
    }
    if not sys.stdout.isatty():
        write_chunks(Path("-"), [texts])
        return
    from rich.console import Console
    from rich.table import Table

    table = Table(*listing, box=None)
    for row in zip(*texts.values(), strict=True):
        table.add_row(*row)
    Console(markup=False, emoji=False, highlight=False).print(table)


def run(arguments: Namespace) -> None:
    from trynext.persistence.model_folder import load_model
    from trynext.tasks.recommender.predictor import RatingsPredictor

    if arguments.top < 1:
        raise InputError(f"--top is {arguments.top}. Ask for at least one item.")
    predictor = load_model(arguments.run)
    if not isinstance(predictor, RatingsPredictor):
        raise InputError(f"The model in {arguments.run} is no recommender. Train one with task=recommender.")
    if arguments.user is None:
        _show(predictor.similar(arguments.like, arguments.top))
        return
    if not predictor.knows(arguments.user):
        note(f"User {arguments.user!r} has no training ratings, so this list is not personal.")
    _show(predictor.recommend(arguments.user, arguments.top))
