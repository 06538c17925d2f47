"""How long work says what it is doing."""

from typing import Protocol


class Progress(Protocol):
    def __call__(self, text: str, share: float | None = None, /) -> None:
        """Say what is being done and, if it is known, what share of it is done."""


def silent(text: str, share: float | None = None, /) -> None:
    """Show no progress."""
