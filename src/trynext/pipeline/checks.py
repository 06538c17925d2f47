"""What can be known to be wrong before any stage has run, or lost its last result."""

from collections.abc import Sequence
from operator import attrgetter
from pathlib import Path

from msgspec.structs import replace

from trynext.errors import InputError
from trynext.formatting import listed
from trynext.settings import Settings
from trynext.tasks.task import SUPERVISED, load_task

# The keys that name columns. The reader finds those of read.text and read.numbers itself.
COLUMN_KEYS = ("data.target", "data.user", "data.item", "data.drop", "data.keep", "split.group", "split.time")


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


def _named_columns(settings: Settings) -> dict[str, str | tuple[str, ...]]:
    values = {key: attrgetter(key)(settings) for key in COLUMN_KEYS}
    return {key: value for key, value in values.items() if value not in (None, ())}


def _with_task(settings: Settings) -> Settings:
    """A metric says whether the target is a quantity or a class."""
    if settings.task != "auto" or settings.metric == "auto":
        return settings
    from trynext.evaluation.metrics import find_metric

    task = find_metric(settings.metric).task
    return replace(settings, task=task) if task in SUPERVISED else settings


def check_columns(settings: Settings, columns: Sequence[str] | None = None) -> Settings:
    """The settings, with each column named as the table spells it, and the task that the metric implies.

    `columns` are those of the data, if it is not in a file.
    """
    named = _named_columns(settings)
    lacks_target = load_task(settings.task).needs_target and settings.data.target is None
    if settings.task == "ocr" or not (named or lacks_target):
        return settings
    from trynext.data.readers.names import as_spelled
    from trynext.data.readers.reading import column_names

    columns = column_names(str(settings.data.path), settings.read) if columns is None else columns
    if lacks_target:
        raise InputError(
            f"Name the column to predict with --target (data.target). The columns are {listed(columns, 30)}."
            " Without one, set task=clustering, task=pca or task=anomaly."
        )
    spelled = {
        key: as_spelled([names], columns, key)[0]
        if isinstance(names, str)
        else as_spelled(names, columns, key)
        for key, names in named.items()
    }
    return _with_task(settings.changed(spelled))
