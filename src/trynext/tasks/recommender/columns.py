"""Which columns of a table hold the users, the items and the ratings."""

import re
from collections.abc import Sequence

from trynext.errors import InputError
from trynext.formatting import listed
from trynext.settings.data import DataSettings

_USUAL_NAMES = {
    "user": r"(user|customer|member|reviewer|reader)[\W_]?(id)?|uid",
    "item": r"(item|movie|product|book|song|film|game|article)[\W_]?(id)?|iid|isbn|asin",
    "target": r"(\w+[\W_])?(rating|stars)|score",
}


def rating_columns(data: DataSettings, columns: Sequence[str]) -> tuple[str, ...]:
    """User, item and rating: as set, else by their usual names, else in order if there is no header."""
    headerless = all(name == f"column{j}" for j, name in enumerate(columns, 1))
    given = {key: getattr(data, key) for key in _USUAL_NAMES}
    found = []
    for position, (key, pattern) in enumerate(_USUAL_NAMES.items()):
        usual = columns[position : position + 1] if headerless else [
            name for name in columns if re.fullmatch(pattern, name, re.IGNORECASE)
        ]  # fmt: skip
        free = [given[key]] if given[key] is not None else [n for n in usual if n not in given.values()]
        if len(free) != 1:
            role = "rating" if key == "target" else key
            raise InputError(
                f"Name the column of {role}s with data.{key}. The columns are {listed(columns, 30)}."
            )
        found.append(free[0])
    if len(set(found)) < 3:
        raise InputError(f"data.user, data.item and data.target must be three columns, not {listed(found)}.")
    return tuple(found)


class Index:
    """Ids are text, so 007 is not 7. But 12.0 is 12 where it matches nothing else: pandas saves ids so."""

    def __init__(self, ids: Sequence[str]) -> None:
        self._places = {name: place for place, name in reversed(list(enumerate(ids))) if name}

    def __getitem__(self, name: str) -> int:
        """The id's first place, or -1."""
        other = name.removesuffix(".0") if name.endswith(".0") else f"{name}.0"
        return self._places.get(name, self._places.get(other, -1))
