"""Parsed rows on disk between passes. The system's page cache decides how many stay in memory."""

import pickle
import threading
from collections.abc import Callable
from functools import partial
from os import SEEK_END
from tempfile import TemporaryFile, gettempdir
from typing import Any, TypeVar
from weakref import WeakValueDictionary, finalize

from trynext.errors import InputError

Value = TypeVar("Value")


class _Spill:
    """A file without a name: no other program can open it, and it goes however this one ends."""

    def __init__(self, folder: str | None) -> None:
        self.file = TemporaryFile(dir=folder)  # noqa: SIM115
        self.lock = threading.Lock()
        finalize(self, self.file.raw.close)

    def put(self, value: Any) -> int:
        with self.lock:
            offset = self.file.seek(0, SEEK_END)
            pickle.dump(value, self.file, protocol=5)
            self.file.flush()
            return offset

    def get(self, offset: int) -> Any:
        with self.lock:
            self.file.seek(offset)
            return pickle.load(self.file)


# A process's pieces share a file, which closes when the last of them is forgotten.
_open: WeakValueDictionary[str | None, _Spill] = WeakValueDictionary()


def spilled(value: Value, folder: str | None) -> Callable[[], Value]:
    """A function that reads `value` back."""
    try:
        spill = _open.get(folder) or _open.setdefault(folder, _Spill(folder))
        return partial(spill.get, spill.put(value))
    except OSError as error:
        raise InputError(
            f"Rows cannot be kept in {folder or gettempdir()} between passes ({error.strerror})."
            " Set stream.folder to a folder with room for 8 bytes a cell."
        ) from error


class Forgetful:
    """Holds a `kept` that can be made again, and that stays behind if Dask moves or spills the object."""

    kept: Any = None

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"kept": None}
