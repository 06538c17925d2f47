"""Finding a user or an item by its id."""

from collections.abc import Sequence


class Index:
    """Ids are text, so 007 is not 7. But 12.0 is 12 where it matches nothing else: pandas saves ids so."""

    def __init__(self, ids: Sequence[str]) -> None:
        self._places = {name: place for place, name in reversed(list(enumerate(ids))) if name}

    def __getitem__(self, name: str) -> int:
        """The id's first place, or -1."""
        other = name.removesuffix(".0") if name.endswith(".0") else f"{name}.0"
        return self._places.get(name, self._places.get(other, -1))
