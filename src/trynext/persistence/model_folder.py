"""A run's `model/` folder: a predictor, the version of its format, and a checksum of each file."""

import hashlib
import io
import json
import os
import shutil
import zlib
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from trynext import __version__
from trynext.errors import InputError
from trynext.persistence import codec
from trynext.persistence.migrations import MIGRATIONS
from trynext.persistence.stored import Stored

FORMAT = 2
HEADER = "model.json"
# While a model's files are being replaced one by one, this subfolder holds the whole of the new one.
INCOMING = ".incoming"
_FILES = codec.OBJECTS, codec.ARRAYS
_DAMAGE = (
    AttributeError,
    BadZipFile,
    EOFError,
    LookupError,
    NotImplementedError,
    OSError,
    TypeError,
    ValueError,
    zlib.error,
)


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def save_model(predictor: Stored, folder: Path) -> None:
    """Write `folder`, which is the `model/` of a run folder."""
    codec.write(predictor, folder)
    checksums = {name: _checksum((folder / name).read_bytes()) for name in _FILES}
    header = {"format": FORMAT, "trynext": __version__, "sha256": checksums}
    (folder / HEADER).write_text(json.dumps(header, indent=2) + "\n", encoding="utf-8")


def replace_model(new: Path, folder: Path) -> None:
    """Move the model in `new` over the one in `folder`, such that one is whole at every moment."""
    incoming = folder / INCOMING
    shutil.rmtree(incoming, ignore_errors=True)
    shutil.copytree(new, new.with_name(INCOMING))
    for path in (*new.iterdir(), *new.with_name(INCOMING).iterdir()):
        with path.open("rb+") as file:
            os.fsync(file.fileno())
    new.with_name(INCOMING).replace(incoming)
    for name in (*_FILES, HEADER):
        (new / name).replace(folder / name)
    shutil.rmtree(incoming)


def model_folder(run: Path) -> Path:
    """Of a run folder, or of that folder itself."""
    return run if (run / HEADER).is_file() else run / "model"


def _read(folder: Path, trust: bool) -> Any:
    header = json.loads((folder / HEADER).read_bytes())
    if header["format"] > FORMAT:
        raise InputError(f"{folder} was written by trynext {header['trynext']}. Upgrade trynext to open it.")
    contents = {name: (folder / name).read_bytes() for name in _FILES}
    for name in _FILES if header["format"] > 1 else ():  # format 1 has no checksums
        if _checksum(contents[name]) != header["sha256"][name]:
            raise ValueError(f"{name} does not match its checksum")
    entries = json.loads(contents[codec.OBJECTS])
    for version in range(header["format"], FORMAT):
        entries = MIGRATIONS[version](entries)
    return codec.build(entries, io.BytesIO(contents[codec.ARRAYS]), trust, check=True)


def load_model(run: Path, trust: bool = False) -> Any:
    """The predictor of a run folder, or of its `model/` folder."""
    folder, errors = model_folder(run), []
    if not (folder / HEADER).is_file():
        raise InputError(f"{run} holds no model. Give a folder that `trynext run` or `dvc repro` wrote.")
    for place in (folder, folder / INCOMING, folder):  # a replacement may begin or end meanwhile
        try:
            return _read(place, trust)
        except InputError:
            raise
        except _DAMAGE as error:
            errors.append(error)
    raise InputError(
        f"The model in {run} is damaged ({errors[0]}). Restore it or train it again."
    ) from errors[0]
