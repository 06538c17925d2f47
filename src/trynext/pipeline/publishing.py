"""Run folders. A run is built out of sight and published whole, and it destroys nothing that was there."""

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import TypeVar

import msgspec
from filelock import FileLock, Timeout

from trynext.errors import InputError

Record = TypeVar("Record", list, dict)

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


def read_record(path: Path, kind: type[Record]) -> Record:
    """A JSON file of our own bookkeeping. One that is missing or damaged, as by a power cut, is empty."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except (FileNotFoundError, ValueError):
        return kind()


def _ours(out: Path) -> list[str]:
    """What `out` still holds of the last run that was published there."""
    present = {path.name for path in out.iterdir()}
    return [name for name in read_record(out / PRIVATE / "names.json", list[str]) if name in present]


def _refuse_foreign(out: Path, names: Iterable[str]) -> None:
    present = {path.name for path in out.iterdir()}
    if foreign := sorted(present.intersection(names).difference(_ours(out))):
        raise InputError(
            f"{out} already holds {', '.join(foreign)}, which trynext has no record of putting there."
            " Move what is named, or choose another folder with --out."
        )


def replace_text(path: Path, text: str) -> None:
    draft = path.with_name(f".{path.name}.draft")
    try:
        draft.write_text(text, encoding="utf-8")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """Make every move or, if one fails or is interrupted, none."""
    begun = []
    try:
        for source, destination in moves:
            begun.append((source, destination))
            source.rename(destination)
    except BaseException:
        for source, destination in reversed(begun):
            if not source.exists():
                destination.rename(source)
        raise


def _publish(built: Path, out: Path) -> None:
    names = sorted((path.name for path in built.iterdir()), key=lambda name: (name in _LAST, name))
    _refuse_foreign(out, names)
    listing, draft = out / PRIVATE / "names.json", built / ".names.json"
    draft.write_text(json.dumps(names))
    moves = []
    if earlier := _ours(out):
        shelf = new_folder(out / PRIVATE / "earlier")
        moves += [(out / name, shelf / name) for name in reversed(earlier)]
    if listing.exists():
        moves.append((listing, built / ".earlier-names.json"))
    _move_all([*moves, (draft, listing), *((built / name, out / name) for name in names)])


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
            shutil.rmtree(built, ignore_errors=True)
            if all(path.name == "lock" for path in private.iterdir()):
                shutil.rmtree(private, ignore_errors=True)
            if not existed and not any(out.iterdir()):
                out.rmdir()
