"""Refuses to write over a file that is being read. Files are compared by device and inode, not by name."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from trynext.errors import InputError

FileId = tuple[int, int]


def _files(paths: Iterable[Path], stream: TextIO) -> Iterator[tuple[FileId, Path]]:
    """The regular files at or below `paths`, through links. "-" stands for `stream`."""
    waiting, seen = list(paths), set[FileId]()
    while waiting:
        path = waiting.pop()
        with suppress(OSError):  # what does not exist cannot be lost
            is_stream = str(path) == "-"
            status = os.fstat(stream.fileno()) if is_stream else Path(os.path.realpath(path)).stat()
            if (file := (status.st_dev, status.st_ino)) in seen:
                continue
            seen.add(file)
            if stat.S_ISREG(status.st_mode):
                yield file, path
            elif stat.S_ISDIR(status.st_mode):
                waiting += path.resolve().iterdir()


def refuse_overwrite(written: Iterable[Path], read: Iterable[Path]) -> None:
    """Each path is a file, a folder or "-", which is standard output or input."""
    if not (outputs := dict(_files(written, sys.stdout))):
        return
    for file, path in _files((Path(os.path.expanduser(path)) for path in read), sys.stdin):  # noqa: PTH111
        if file in outputs:
            output = "standard output" if str(outputs[file]) == "-" else outputs[file]
            source = "standard input" if str(path) == "-" else path
            raise InputError(f"Writing {output} would overwrite the input, {source}. Choose another --out.")
