"""Column names: making them usable, and finding the ones that are asked for."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Sequence

from trynext.data.readers.limits import check_columns
from trynext.data.table import ColumnFormat
from trynext.errors import InputError
from trynext.formatting import counted, listed


def tidy_name(cell: str) -> str:
    """A header cell on one line, or "" if it is blank or is what pandas calls a blank."""
    name = re.sub(r"\s*[\r\n]\s*", " ", unicodedata.normalize("NFC", cell).replace("\xa0", " ")).strip()
    return "" if re.fullmatch(r"Unnamed: \d+", name) else name


def unique_names(header: Sequence[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Names and notes. A blank third name becomes "column3", and a second "x" becomes "x.1" as in pandas."""
    check_columns(len(header))
    given = [tidy_name(cell) for cell in header]
    taken, repeats, names, renamed = set(given), dict[str, int](), [], []
    for index, cell in enumerate(given):
        name = stem = cell or f"column{index + 1}"
        if stem in repeats or (not cell and stem in taken):
            while name in taken:
                repeats[stem] = repeats.get(stem, 0) + 1
                name = f"{stem}.{repeats[stem]}"
            renamed.append(name)
        repeats.setdefault(name, 0)
        taken.add(name)
        names.append(name)
    notes = [f"Columns that repeat an earlier name are called {listed(renamed)}."] if renamed else []
    return tuple(names), tuple(notes)


def name_key(name: str) -> str:
    """The same for "Lot Area", "lot_area" and "lotArea"."""
    return re.sub(r"[\s_]|(?<=\w)-(?=\w)", "", unicodedata.normalize("NFKC", name).casefold())


def require_columns(wanted: Iterable[str], available: Iterable[str], key: str = "") -> None:
    """Refuses any of `wanted` that is absent. `key` is the setting that named them, if one did."""
    names = dict.fromkeys(available)
    missing = [name for name in dict.fromkeys(wanted) if name not in names]
    if not missing:
        return
    by_key = {name_key(name): name for name in names}
    close = [
        by_key[match]
        for name in missing[:3]
        for match in difflib.get_close_matches(name_key(name), by_key, n=1, cutoff=0.75)
    ]
    which = f"{'column' if len(missing) == 1 else 'columns'} {listed(missing)}"
    message = f"The table has no {which}, which {key + ' names' if key else 'the model needs'}."
    if close:
        message += f" Did you mean {listed(close)}?"
    message += f" It has {listed(list(names), most=20)}."
    if "column1" in names and "column2" in names:
        message += " If its first row is a header, set read.header=true; if not, read.names=[...] names them."
    elif len(names) == 1:
        message += " If that is several columns run together, set read.separator."
    elif not close:
        message += " Name one of these." if key else " Add or rename what is missing."
    raise InputError(message)


def as_spelled(wanted: Sequence[str], available: Iterable[str], key: str) -> tuple[str, ...]:
    """The table's own spelling of each name in the setting `key`, such as "RENT" for "rent"."""
    names = dict.fromkeys(available)

    def spelled(name: str) -> str:
        alike = [name] if name in names else [other for other in names if name_key(other) == name_key(name)]
        return alike[0] if len(alike) == 1 else name

    found = tuple(map(spelled, wanted))
    require_columns(found, names, key)
    return found


def _by_place(formats: Sequence[ColumnFormat], names: Sequence[str]) -> dict[str, str]:
    """A file without a header has all of training's columns, or lacks only ones that are not needed."""
    indices = {format.name: format.place[0] for format in formats if format.place}
    width = max(format.place[1] for format in formats if format.place)
    if len(names) == len(indices):
        return dict(zip(sorted(indices, key=indices.__getitem__), names, strict=True))
    if len(names) == width or (len(names) == width - 1 and width - 1 not in indices.values()):
        return {name: names[index] for name, index in indices.items()}
    raise InputError(
        f"The table has no header and {counted(len(names), 'column')}, where training had {width:,}. Give"
        " the same columns in the same order, or say which these are with read.names=[...]."
    )


def locate(formats: Sequence[ColumnFormat], names: Sequence[str], has_header: bool) -> dict[str, str]:
    """For each of training's columns, its name in a later table."""
    if not has_header and all(format.place for format in formats):
        return _by_place(formats, names)
    present, wanted = set(names), {format.name for format in formats}
    others: dict[str, list[str]] = {}
    for name in present - wanted:
        others.setdefault(name_key(name), []).append(name)
    found = {}
    for name in (format.name for format in formats):
        alike = [name] if name in present else others.pop(name_key(name), [])
        found[name] = alike[0] if len(alike) == 1 else name
    require_columns(found.values(), names)
    return found
