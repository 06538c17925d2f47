"""`trynext update`: a saved model goes on learning from a file or a stream, a row at a time."""

import shlex
import signal
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from trynext.errors import InputError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", type=Path, metavar="RUN", help="a run folder, which is left as it is")
    parser.add_argument("file", metavar="FILE", help="rows with the target; - is standard input")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the new run folder")
    parser.add_argument(
        "--rate",
        type=float,
        help="the share of a row's error that one step removes; the default follows the best of several",
    )
    parser.add_argument(
        "--checkpoint", type=float, default=5, metavar="SECONDS", help="how often DIR is saved (default 5)"
    )
    parser.add_argument("options", nargs="*", metavar="KEY=VALUE", help="keys of read and track")


def _check(arguments: Namespace) -> None:
    from trynext.data.overwriting import refuse_overwrite
    from trynext.persistence.model_folder import model_folder

    original = arguments.run.resolve()
    original = original.parent if (original / "model.json").is_file() else original
    if arguments.out.resolve().is_relative_to(original):
        raise InputError(f"--out {arguments.out} would change the original run. Choose a folder outside it.")
    written = [arguments.out / name for name in ("model", "metrics.json", "running_cost.csv")]
    refuse_overwrite(written, [Path(arguments.file), model_folder(arguments.run)])
    if arguments.rate is not None and not 0 < arguments.rate <= 1:
        raise InputError(f"--rate is {arguments.rate:g}. Give a share above 0 and up to 1, such as 0.01.")
    if not 0 < arguments.checkpoint < 1e9:
        raise InputError(f"--checkpoint is {arguments.checkpoint:g}. Give a positive number of seconds.")
    if others := [option for option in arguments.options if not option.startswith(("read.", "track."))]:
        raise InputError(f"{others[0]!r} does not apply to an update. Only read.KEY and track.KEY do.")


@contextmanager
def _terminated_like_ctrl_c() -> Iterator[None]:
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def run(arguments: Namespace) -> int:
    _check(arguments)
    from trynext.pipeline.display import Terminal
    from trynext.pipeline.updating import update
    from trynext.settings import Settings
    from trynext.tasks.supervised.online import UpdateState

    settings = Settings()
    if arguments.options:
        from trynext.pipeline.hydra.composition import compose
        from trynext.pipeline.params import as_params

        settings = compose(as_params(settings), arguments.options)
    rate = () if arguments.rate is None else ("--rate", arguments.rate)
    words = "trynext", "update", arguments.run, arguments.file, "--out", arguments.out, *rate
    command = shlex.join(map(str, (*words, *arguments.options)))

    def show(progress: UpdateState, stopped: bool) -> None:
        for remark in progress.remarks:
            print(remark, file=sys.stderr)
        print(progress.summary)
        print(f"{'Stopped, and saved' if stopped else 'Saved'} the model in {arguments.out}.", flush=True)

    with _terminated_like_ctrl_c():
        stopped = update(
            arguments.run,
            Path(arguments.file),
            arguments.out,
            settings,
            rate=arguments.rate,
            seconds=arguments.checkpoint,
            command=command,
            display=Terminal(),
            show=show,
        )
    return 130 if stopped else 0
