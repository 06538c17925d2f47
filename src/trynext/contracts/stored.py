"""The mark of a value that can be written to disk without pickle."""


class Stored:
    """Base of the dataclasses that `saved.codec` may write and rebuild.

    Fields may hold None, bool, int, float, str, bytes, numeric NumPy arrays, CSR arrays,
    other `Stored` values, and lists, tuples and dictionaries of these.
    """
