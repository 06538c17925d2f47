"""The mark of a value that can be written to disk without pickle."""

from typing import ClassVar


class Stored:
    """Base of the dataclasses that `codec` may write and rebuild.

    Fields may hold None, bool, int, float, str, bytes, numeric NumPy arrays, CSR arrays,
    other `Stored` values, and lists, tuples and dictionaries of these.
    """

    # Whether using this value runs code that its file names, so that loading it needs the user's trust.
    needs_trust: ClassVar[bool] = False
