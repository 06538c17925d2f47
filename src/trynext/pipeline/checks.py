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
COLUMN_KEYS = (
    "data.target", "data.user", "data.item", "data.weight", "data.drop", "data.keep",
    "split.group", "split.time", "split.column", "errors.by",
)  # fmt: skip
_PART_KEYS = ("data.cv", "data.test", "split.column")


def data_files(settings: Settings) -> dict[str, str]:
    paths = {key: getattr(settings.data, key) for key in ("path", "cv", "test", "items")}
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


def _check_task_takes_keys(settings: Settings) -> None:
    given = [key for key in _PART_KEYS if attrgetter(key)(settings) is not None]
    if len(given) > 1 and "split.column" in given:
        raise InputError(f"{given[0]} and split.column each give the split. Keep the files or the column.")
    if given and settings.task in ("recommender", "ocr"):
        raise InputError(f"task={settings.task} makes its own split. Remove {given[0]}.")
    asked = settings.decision.chosen or (settings.data.weight is not None and "data.weight")
    if asked and settings.task not in ("auto", *SUPERVISED):
        raise InputError(
            f"{asked} is for regression and classification, and task={settings.task} would ignore it."
            " Remove it."
        )


def _with_roles_apart(settings: Settings) -> Settings:
    """The weights and the parts are never features, so listing them in data.drop changes nothing."""
    data, split = settings.data, settings.split
    if split.column is not None and split.column in (data.target, data.weight, split.group, split.time):
        raise InputError(f"split.column: {split.column!r} has another role too. Name a column of its own.")
    if data.weight is not None and data.weight in (split.group, split.time, *data.keep):
        raise InputError(
            f"data.weight: {data.weight!r} has another role too. Give the weights a column of their own."
        )
    for name in set(settings.errors.by) & set(data.drop) - {data.weight, split.column}:
        raise InputError(
            f"{name!r} is in data.drop, whose cells are written nowhere, so errors.by cannot show it."
            " Remove it from one of them."
        )
    return settings.changed({"data.drop": [n for n in data.drop if n not in (data.weight, split.column)]})


def check_columns(settings: Settings, columns: Sequence[str] | None = None) -> Settings:
    """The settings, with each column named as the table spells it, and the task that the metric implies.

    `columns` are those of the data, if it is not in a file.
    """
    _check_task_takes_keys(settings)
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
    return _with_task(_with_roles_apart(settings.changed(spelled)))
