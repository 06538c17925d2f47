"""Run folders. A run is built out of sight and published whole, and it destroys nothing that was there."""

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from trynext.contracts.errors import InputError

PRIVATE = ".trynext"  # holds the lock, the list of published names, the run being built and earlier runs
# A folder that has these has everything else: they come last and go first.
_LAST = ("model", "metrics.json", "report.html")


def new_folder(parent: Path) -> Path:
    """A new folder named after the time."""
    moment = f"{datetime.now():%Y%m%d-%H%M%S}"
    parent.mkdir(parents=True, exist_ok=True)
    for number in count(1):
        with suppress(FileExistsError):
            (folder := parent / (moment if number == 1 else f"{moment}-{number}")).mkdir()
            return folder
    raise AssertionError


def _ours(out: Path) -> list[str]:
    listing = out / PRIVATE / "names.json"
    return json.loads(listing.read_bytes()) if listing.exists() else []


def _refuse_foreign(out: Path, names: Iterable[str]) -> None:
    present = {path.name for path in out.iterdir()}
    if foreign := sorted(present.intersection(names).difference(_ours(out))):
        raise InputError(
            f"{out} already holds {', '.join(foreign)}, which `trynext run` did not put there."
            " Choose another folder with --out."
        )


def replace_text(path: Path, text: str) -> None:
    draft = path.with_name(f".{path.name}.draft")
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)


def _publish(built: Path, out: Path) -> None:
    names = sorted((path.name for path in built.iterdir()), key=lambda name: (name in _LAST, name))
    _refuse_foreign(out, names)
    if earlier := [name for name in reversed(_ours(out)) if (out / name).exists()]:
        shelf = new_folder(out / PRIVATE / "earlier")
        for name in earlier:
            (out / name).rename(shelf / name)
    replace_text(out / PRIVATE / "names.json", json.dumps(names))
    for name in names:
        (built / name).rename(out / name)


@contextmanager
def run_folder(out: Path, names: Iterable[str] = ()) -> Iterator[Path]:
    """An empty folder whose contents move into `out` if the block ends well.

    A run that was in `out` moves to `.trynext/earlier/`. `names` are checked before any work is done.
    """
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. Give --out a folder.")
    private, built = out / PRIVATE, out / PRIVATE / "building"
    existed = out.exists()
    private.mkdir(parents=True, exist_ok=True)
    with ExitStack() as held:
        try:
            held.enter_context(FileLock(private / "lock", blocking=False))
        except Timeout:
            raise InputError(
                f"Another run is writing to {out}. Wait for it, or choose another --out."
            ) from None
        try:
            _refuse_foreign(out, names)
            shutil.rmtree(built, ignore_errors=True)  # what a killed run left
            built.mkdir()
            yield built
            _publish(built, out)
        finally:
            shutil.rmtree(built if _ours(out) else private, ignore_errors=True)
            if not existed and not any(out.iterdir()):
                out.rmdir()
