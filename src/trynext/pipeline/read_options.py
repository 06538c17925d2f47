"""`read.KEY=VALUE` for the commands that apply a saved model."""

from collections.abc import Sequence

from trynext.contracts.errors import InputError
from trynext.contracts.settings import Settings
from trynext.contracts.settings.reading import Read


def read_options(overrides: Sequence[str]) -> Read:
    if others := [override for override in overrides if not override.startswith("read.")]:
        raise InputError(f"{others[0]!r} does not apply to a saved model. Only read.KEY=VALUE does.")
    if not overrides:
        return Read()
    from trynext.pipeline.composition import compose
    from trynext.pipeline.params import as_params

    return compose(as_params(Settings()), overrides).read
