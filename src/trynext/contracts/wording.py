"""Pieces of the sentences that users read."""

from collections.abc import Container, Sequence


def counted(count: int, one: str, many: str | None = None) -> str:
    """ "1 row", "2,000 rows"."""
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def listed(names: Sequence[str], most: int = 8) -> str:
    """The user's names in quotes: 'a', 'b' and 3 more."""
    shown = [repr(name) for name in names[:most]]
    if len(names) > most:
        shown.append(f"{len(names) - most:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def input_heading(name: str, taken: Container[str]) -> str:
    """The heading of a user's column that stands beside columns of ours."""
    return f"{name} (input)" if name in taken else name


def escaped(text: str) -> str:
    """Text that UTF-8 can hold. Bytes of a file name that are in another encoding become escapes."""
    return text.encode(errors="backslashreplace").decode()
