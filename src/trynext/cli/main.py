"""The `trynext` command. A subcommand's module is imported only when it is called."""

import argparse
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from trynext import __version__
from trynext.errors import InputError

COMMANDS = {
    "run": "Split, select, train and diagnose, and say what to try next.",
    "improve": "Follow that advice, step by step, until nothing helps.",
    "evaluate": "Diagnose predictions or a model that you have, and check new rows for shift.",
    "predict": "Apply a run's model to a table.",
    "recommend": "List the top items for a user, or the items like an item.",
    "update": "Go on training a run's model, row by row.",
    "read": "Read the words in photos.",
    "ceiling": "Find the weakest stage of an OCR model on labelled photos.",
    "init": "Make a DVC project for your own data.",
    "ui": "Open the MLflow UI on this machine.",
    "stage": "Run one stage. dvc.yaml calls this.",
}


def _dispatch(argv: Sequence[str]) -> int:
    listing = "\n".join(f"  {name:<11}{purpose}" for name, purpose in COMMANDS.items())
    parser = argparse.ArgumentParser(
        prog="trynext",
        description=f"Takes your data and tells you what to try next.\n\ncommands:\n{listing}",
        epilog="Start with: trynext run FILE --target COLUMN",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"trynext {__version__}")
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help="one of the above")
    name = parser.parse_args(argv[:1] or ["--help"]).command
    module = import_module(f"trynext.cli.{name}")
    parser = argparse.ArgumentParser(prog=f"trynext {name}", description=COMMANDS[name])
    module.add_arguments(parser)
    arguments, unknown = parser.parse_known_intermixed_args(argv[1:])
    if unknown:
        hint = (
            " Settings are written KEY=VALUE, such as model=linear."
            if name in ("run", "init", "improve", "evaluate")
            else ""
        )
        parser.error(f"it does not take {unknown[0]}.{hint}")
    return module.run(arguments) or 0


def main(argv: Sequence[str] | None = None) -> int:
    try:
        return _dispatch(sys.argv[1:] if argv is None else argv)
    except BrokenPipeError:  # the reader of our output, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except InputError as error:
        print(f"trynext: {error}", file=sys.stderr)
        return 2
    except OSError as error:
        print(f"trynext: {error}. Mend this and run again.", file=sys.stderr)
        return 2
    except KeyboardInterrupt as interrupt:
        print("trynext: stopped.", file=sys.stderr)
        return 128 + (interrupt.args[0] if interrupt.args else signal.SIGINT)


def _interrupt(number: int, _frame: object) -> None:
    raise KeyboardInterrupt(number)


def program() -> int:
    """`main` in a process of its own, where collecting garbage would take a fifth of a short run."""
    gc.set_threshold(20_000)
    # A terminal that lacks a character, or a file name that is not text, must not end a run.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    for name in ("SIGTERM", "SIGHUP"):  # they unwind as Ctrl-C does, which stops workers and closes runs
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), _interrupt)
    try:
        return main()
    finally:
        gc.freeze()  # spares the collections at exit
