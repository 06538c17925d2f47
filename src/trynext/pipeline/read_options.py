"""`read.KEY=VALUE` for the commands that apply a saved model."""

from collections.abc import Sequence

from trynext.errors import InputError
from trynext.settings import Settings
from trynext.settings.reading import ReadSettings


def read_options(overrides: Sequence[str]) -> ReadSettings:
    if others := [override for override in overrides if not override.startswith("read.")]:
        raise InputError(f"{others[0]!r} does not apply to a saved model. Only read.KEY=VALUE does.")
    if not overrides:
        return ReadSettings()
    from trynext.pipeline.hydra.composition import compose
    from trynext.pipeline.params import as_params

    return compose(as_params(Settings()), overrides).read
