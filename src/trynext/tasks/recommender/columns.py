"""Which columns of a table hold the users, the items and the ratings."""

import re
from collections.abc import Sequence

from trynext.contracts.errors import InputError
from trynext.contracts.settings.data import Data
from trynext.contracts.wording import listed

_USUAL_NAMES = {
    "user": r"(user|customer|member|reviewer|reader)[\W_]?(id)?|uid",
    "item": r"(item|movie|product|book|song|film|game|article)[\W_]?(id)?|iid|isbn|asin",
    "target": r"(\w+[\W_])?(rating|stars)|score",
}


def rating_columns(data: Data, columns: Sequence[str]) -> tuple[str, ...]:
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
