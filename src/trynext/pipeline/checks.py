"""What can be known to be wrong before any stage has run, or lost its last result."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from trynext.contracts.errors import InputError
from trynext.contracts.settings import Settings, kind_of
from trynext.contracts.wording import listed


def data_files(settings: Settings) -> dict[str, str]:
    paths = {"path": settings.data.path, "items": settings.data.items}
    return {key: path for key, path in paths.items() if path is not None}


def located(settings: Settings, *roots: Path) -> Settings:
    """Settings whose files exist. One that is not in the current folder is looked for under `roots`."""
    found = {}
    for key, name in data_files(settings).items():
        path = Path(name).expanduser()
        place = next((place for place in (path, *(root / path for root in roots)) if place.exists()), None)
        if place is None or not name:
            raise InputError(f"{name!r} does not exist. Check the path (data.{key}).")
        found[key] = str(place)
    if "path" not in found and settings.task != "ocr":
        raise InputError(
            "No data was given. Name a file: trynext run FILE --target COLUMN, or set data.path."
        )
    return replace(settings, data=replace(settings.data, **found))


def _named_columns(settings: Settings) -> dict[str, list[str]]:
    data, split = settings.data, settings.split
    single = {"data.target": data.target, "data.user": data.user, "data.item": data.item}
    single |= {"split.group": split.group, "split.time": split.time}
    named = {key: [name] for key, name in single.items() if name is not None}
    return named | {
        key: [*names] for key, names in (("data.drop", data.drop), ("data.keep", data.keep)) if names
    }


def check_columns(settings: Settings, columns: Sequence[str] | None = None) -> None:
    """`columns` are those of the data, if it is not in a file."""
    named = _named_columns(settings)
    lacks_target = kind_of(settings.task) == "supervised" and settings.data.target is None
    if settings.task == "ocr" or not (named or lacks_target):
        return
    from trynext.tables.names import require_columns
    from trynext.tables.reading import column_names

    columns = column_names(str(settings.data.path), settings.read) if columns is None else columns
    if lacks_target:
        raise InputError(
            f"Name the column to predict with --target (data.target). The columns are {listed(columns, 30)}."
            " Without one, set task=clustering, task=pca or task=anomaly."
        )
    for key, names in named.items():
        require_columns(names, columns, key=key)
