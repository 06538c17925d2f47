"""The one error that is shown to users without a traceback."""


class InputError(ValueError):
    """Data or settings that cannot work. The message names the cause, then the remedy."""


class LateTextError(InputError):
    """Later rows of a stream show that a column is text. The arguments are a message and its new format."""

    def __str__(self) -> str:
        return str(self.args[0])
