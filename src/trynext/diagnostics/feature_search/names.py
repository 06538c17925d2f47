"""What the names of columns suggest."""

import re
from collections.abc import Iterable

_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*")
_LATITUDE, _LONGITUDE = {"lat", "latitude"}, {"lon", "long", "lng", "longitude"}
_CODES = {"id", "code", "no", "nr", "key", "type", "class", "group", "category", "zip", "zipcode", "postcode"}


def words_in(name: str) -> list[str]:
    """pickupLat2 gives pickup and lat. Plurals are made singular."""
    words = (word.lower() for word in _WORD.findall(name))
    return [word.removesuffix("s") if len(word) > 3 and word[-2] != "s" else word for word in words]


def suggests_code(name: str) -> bool:
    return not _CODES.isdisjoint(words_in(name))


def places(names: Iterable[str]) -> list[tuple[str, str]]:
    """Each latitude with its longitude, taken in the table's order."""
    names = list(names)

    def named(marks: set[str]) -> list[str]:
        return [name for name in names if marks & set(words_in(name))]

    return list(zip(named(_LATITUDE), named(_LONGITUDE), strict=False))
