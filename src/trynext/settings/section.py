"""The base of every section of params.yaml. A key's type, default, bounds and comment stand together."""

from typing import Any

from msgspec import Meta, Struct


class Section(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """A group of keys. A rule that spans keys raises `InputError` from `__post_init__`."""


def about(description: str, **bounds: Any) -> Meta:
    """A key's comment in params.yaml, with msgspec's bounds (`ge`, `lt`, `min_length`, ...)."""
    return Meta(description=description, **bounds)
