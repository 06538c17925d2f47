"""The folder of a model that goes on learning. It holds a whole model whenever the process is killed."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from trynext.persistence.model_folder import replace_model
from trynext.pipeline.publishing import PRIVATE, run_folder

Write = Callable[[Path], None]  # fills an empty folder, always with the same names


def _replace_files(out: Path, write: Write) -> None:
    """The model is replaced as a whole, and each other file in one step."""
    with TemporaryDirectory(dir=out / PRIVATE) as draft:
        write(Path(draft))
        replace_model(Path(draft, "model"), out / "model")
        for path in [path for path in sorted(Path(draft).rglob("*")) if path.is_file()]:
            with path.open("rb+") as file:
                os.fsync(file.fileno())
            path.replace(out / path.relative_to(draft))


@contextmanager
def checkpoints(out: Path, write: Write, seconds: float, has_news: Callable[[], bool]) -> Iterator[None]:
    """Publish `out` now, then again every so often and however the block ends.

    A thread keeps the time, so that rows are saved even while the next ones are slow to come.
    """
    with run_folder(out) as built:
        write(built)
    done = threading.Event()

    def keep_saving() -> None:
        while not done.wait(seconds):
            try:
                if has_news():
                    _replace_files(out, write)
            except OSError as error:  # the last checkpoint stands, and the next may succeed
                print(f"trynext: a checkpoint was not saved: {error}", file=sys.stderr)

    with FileLock(out / PRIVATE / "lock"):
        saver = threading.Thread(target=keep_saving)
        saver.start()
        try:
            yield
        finally:
            done.set()
            saver.join()
            _replace_files(out, write)
