"""The classes that files in conf/model/ name with `_target_`."""

from pkgutil import resolve_name
from typing import Any

from trynext.errors import InputError


def resolve(name: object) -> Any:
    try:
        return resolve_name(str(name))
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"A file in conf/model/ has `_target_: {name}`, which cannot be imported ({error}). "
            "Give the full name of an installed class, such as sklearn.ensemble.RandomForestClassifier."
        ) from error


def instantiate(value: Any) -> Any:
    """`value`, with each mapping that has a `_target_` replaced by a call of it. `_args_` are positional."""
    if isinstance(value, list):
        return [instantiate(item) for item in value]
    if not isinstance(value, dict):
        return value
    arguments = {key: instantiate(item) for key, item in value.items()}
    if "_target_" not in arguments:
        return arguments
    name, positional = arguments.pop("_target_"), arguments.pop("_args_", [])
    try:
        return resolve(name)(*positional, **arguments)
    except TypeError as error:
        raise InputError(f"{name} cannot be built: {error}. Correct its file in conf/model/.") from error
