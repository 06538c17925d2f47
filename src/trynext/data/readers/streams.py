"""A file's bytes, unpacked, or those of a pipe."""

import bz2
import gzip
import lzma
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from functools import lru_cache
from io import BufferedIOBase, BufferedReader
from pathlib import Path
from typing import Any

import pyarrow as pa

from trynext.data.readers.limits import MOST_ROW_BYTES, check_expansion
from trynext.errors import InputError
from trynext.formatting import listed

STANDARD_INPUT = "-"
SAMPLE_BYTES = 1 << 18
# What the libraries raise for a file that is cut short or damaged.
DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowException)


def _only_member(file: BufferedIOBase) -> Any:
    archive = zipfile.ZipFile(file)
    names = [
        name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")
    ]
    if len(names) != 1 or archive.getinfo(names[0]).flag_bits & 1:
        raise InputError(f"The zip file holds {listed(names) or 'nothing'}. Unpack it, and name one table.")
    return archive.open(names[0])


_UNPACKERS = {
    (b"\x1f\x8b",): gzip.open,
    tuple(b"BZh%d1AY" % level for level in range(1, 10)): bz2.open,
    (b"\xfd7zXZ",): lzma.open,
    (b"\x28\xb5\x2f\xfd",): lambda file: BufferedReader(pa.CompressedInputStream(file, "zstd")),
    (b"PK\x03\x04",): _only_member,
}


def is_pipe(path: str) -> bool:
    """Whether the bytes can be read only once."""
    return path == STANDARD_INPUT or not Path(path).is_file()


def is_packed(path: str) -> bool:
    return first_bytes(path).startswith(sum(_UNPACKERS, ()))


@lru_cache(maxsize=1)
def _begun(pipe: Any) -> tuple[Any, bytes]:
    """A pipe and its first two lines, or more if they have arrived. They are kept, as it cannot rewind."""
    file, start = Path(pipe).open("rb") if isinstance(pipe, str) else pipe, b""  # noqa: SIM115
    while start.count(b"\n") < 2 and len(start) < MOST_ROW_BYTES and (more := file.read1(SAMPLE_BYTES)):
        start += more
    return file, start


def _pipe(path: str) -> tuple[Any, bytes]:
    return _begun(sys.stdin.buffer if path == STANDARD_INPUT else path)


def first_bytes(path: str) -> bytes:
    if is_pipe(path):
        return _pipe(path)[1]
    with Path(path).open("rb") as file:
        return file.read(16)


def read_bytes(path: str, size: int, span: tuple[int, int] | None = None) -> Iterator[tuple[bytes, int]]:
    """The unpacked bytes, `size` at a time or as they arrive, each with how far into the file they reach."""
    if is_pipe(path):
        file, data = _pipe(path)
        _begun.cache_clear()
        while data:
            yield data, 0
            data = file.read1(size)
        return
    with ExitStack() as stack:
        file, magic, done = stack.enter_context(Path(path).open("rb")), first_bytes(path), 0
        unpack: Any = next((opener for start, opener in _UNPACKERS.items() if magic.startswith(start)), None)
        source = stack.enter_context(unpack(file)) if unpack else file
        if span:
            file.seek(span[0])
        while data := source.read(min(size, span[1] - span[0] - done) if span else size):
            done += len(data)
            check_expansion(file.tell(), done)
            yield data, file.tell()


def first_parts(path: str, size: int) -> Iterator[bytes]:
    """The unpacked bytes for a first look, which does not use up a pipe."""
    return iter([first_bytes(path)]) if is_pipe(path) else (data for data, _ in read_bytes(path, size))
