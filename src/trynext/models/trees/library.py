"""Importing LightGBM. That imports scikit-learn and pandas and takes over a second, so it is done late."""

from types import ModuleType

from trynext.errors import InputError

QUIET = {"num_threads": 1, "verbosity": -1}


def load_lightgbm() -> ModuleType:
    try:
        import lightgbm
    except OSError as error:
        raise InputError(
            f"LightGBM cannot be loaded ({error}). It needs the OpenMP runtime. Run"
            " `apt-get install libgomp1`, `dnf install libgomp` or `brew install libomp`."
        ) from error
    return lightgbm


def main_names() -> dict[str, str]:
    """The main name of each LightGBM parameter, by every name that it has."""
    # LightGBM only warns of a name that it does not know, and has no public list of its names.
    aliases = load_lightgbm().basic._ConfigAliases._get_all_param_aliases()
    return {alias: name for name, each in aliases.items() for alias in each}
