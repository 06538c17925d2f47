"""A run's `model/` folder: a predictor, and the version of the format that it is written in."""

import json
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from trynext import __version__
from trynext.contracts.errors import InputError
from trynext.contracts.stored import Stored
from trynext.saved import codec

FORMAT = 1
HEADER = "model.json"
_DAMAGE = (AttributeError, BadZipFile, EOFError, LookupError, OSError, TypeError, ValueError)


def save_model(predictor: Stored, folder: Path) -> None:
    """Write `folder`, which is the `model/` of a run folder."""
    codec.write(predictor, folder)
    header = {"format": FORMAT, "trynext": __version__}
    (folder / HEADER).write_text(json.dumps(header, indent=2) + "\n", encoding="utf-8")


def load_model(run: Path, trust: bool = False) -> Any:
    """The predictor of a run folder, or of its `model/` folder."""
    folder = run if (run / HEADER).is_file() else run / "model"
    if not (folder / HEADER).is_file():
        raise InputError(f"{run} holds no model. Give a folder that `trynext run` or `dvc repro` wrote.")
    try:
        header = json.loads((folder / HEADER).read_bytes())
        if header["format"] > FORMAT:
            raise InputError(f"{run} was written by trynext {header['trynext']}. Upgrade trynext to open it.")
        return codec.read(folder, trust)
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"The model in {run} is damaged ({error}). Restore it or train it again.") from error
