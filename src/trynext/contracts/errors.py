"""The one error that is shown to users without a traceback."""


class InputError(ValueError):
    """Data or settings that cannot work. The message names the cause, then the remedy."""
