"""Hydra composes params.yaml, the files that it names in conf/, and overrides into `Settings`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.errors import HydraException, OverrideParseException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from trynext.errors import InputError
from trynext.evaluation.metrics import find_metric
from trynext.pipeline.hydra.formula_overrides import with_formula_lists
from trynext.pipeline.params import flattened, unknown_key, validated
from trynext.pipeline.project import conf_folders
from trynext.settings import Options, Settings
from trynext.tasks.task import load_task

CONFIG_NAME = "trynext"
GROUPS = ("model", "effort", "ocr")


def _literal(value: Any) -> Any:
    """`value` with OmegaConf's `${` escaped, so that a column's name is never evaluated."""
    if isinstance(value, dict):
        return {key: _literal(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_literal(item) for item in value]
    if isinstance(value, bool | int | float | None):
        return value
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", str(value))


def _option_files(group: str) -> dict[str, Path]:
    return {path.stem: path for folder in conf_folders()[::-1] for path in folder.glob(f"{group}/*.yaml")}


def _option_file(group: str, name: str) -> Path:
    files = _option_files(group)
    if name not in files:
        raise InputError(
            f"{group}={name} names no file in conf/{group}/. Use one of: {', '.join(sorted(files))}."
        )
    return files[name]


def _plain(config: Any) -> Options:
    return OmegaConf.to_container(config, resolve=True)  # type: ignore[return-value]


def _model_file(name: str) -> Options:
    return _plain(OmegaConf.load(_option_file("model", name)))


@contextmanager
def plain_errors() -> Iterator[None]:
    """Hydra's and OmegaConf's complaints as `InputError`."""
    try:
        yield
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        raise InputError(f"The configuration cannot be composed. {error}") from error


def parse(overrides: Sequence[str]) -> list[Override]:
    try:
        return OverridesParser.create().parse_overrides(list(overrides))
    except OverrideParseException as error:
        key = error.override.partition("=")[0]
        raise InputError(
            f"{error.override!r} is not a KEY=VALUE that Hydra can read. Put a value with unusual characters"
            f" in two pairs of quotes, as in \"{key}='...'\"."
        ) from error


def standing(overrides: Sequence[str]) -> list[str]:
    """Without the options of a model that a later override replaces, as when advice is appended."""
    last = max((place for place, text in enumerate(overrides) if text.startswith("model=")), default=0)
    replaced = any(text.startswith("model=") for text in overrides[:last])
    earlier = [text for text in overrides[:last] if not (replaced and re.match(r"[+~]*model[.=]", text))]
    return [*earlier, *overrides[last:]]


def register(params: Mapping[str, Any], overrides: Sequence[str], sweep_dir: Path = Path()) -> str:
    """Make `params` Hydra's primary configuration, and return the folder of its groups."""
    known = flattened(params)
    choices = {group: [str(params[group])] for group in GROUPS}
    for override in parse(overrides):
        key, value = override.key_or_group, override.value()
        if key in GROUPS:
            choices[key] = [
                str(v) for v in getattr(value, "list", [] if override.is_sweep_override() else [value])
            ]
        elif not (key in known or key in params or re.match(r"(hydra|model|effort|ocr)\b", key)):
            raise unknown_key(key)
    for group, names in choices.items():
        for name in names:
            _option_file(group, name)
    first, *others = (str(folder) for folder in conf_folders())
    silence = [{"override hydra/job_logging": "none"}, {"override hydra/hydra_logging": "none"}]
    node = {
        "defaults": ["_self_", *({group: params[group]} for group in GROUPS), *silence],
        "hydra": {
            "searchpath": [f"file://{folder}" for folder in others],
            "output_subdir": None,
            "sweep": {"dir": _literal(sweep_dir)},
        },
        **{key: _literal(value) for key, value in params.items() if key not in GROUPS},
    }
    ConfigStore.instance().store(CONFIG_NAME, node)
    return first


def settings_of(config: DictConfig, choices: Mapping[str, str]) -> Settings:
    """A composed configuration holds the contents of the chosen files, and `choices` their names."""
    values = {str(key): config[key] for key in config if key != "hydra"}
    values = {key: _plain(value) if OmegaConf.is_config(value) else value for key, value in values.items()}
    name, chosen = choices["model"], values["model"]
    by_kind = chosen if name == "auto" else _model_file("auto")
    home = next((kind for kind, names in by_kind.items() if name in names), "supervised")
    if values["task"] == "auto" and home != "supervised":
        values["task"] = home
    kind = load_task(str(values["task"])).name
    families = {family: _model_file(family) for family in by_kind.get(kind, ())}
    candidates = families if name == "auto" else {name: chosen}
    conf = {"candidates": candidates, "families": families, "ocr_options": values["ocr"]}
    efforts = {name: _plain(OmegaConf.load(path)) for name, path in sorted(_option_files("effort").items())}
    conf |= {"effort_options": values["effort"], "efforts": efforts}
    settings = validated({**values, **conf, **{group: choices[group] for group in GROUPS}})
    if settings.metric != "auto":
        find_metric(settings.metric)
    if name != "auto" and home != kind and name in by_kind.get(home, ()):
        raise InputError(
            f"model={name} does not do task={settings.task}. Use {' or '.join(['auto', *families])}."
        )
    return settings


@contextmanager
def initialized(folder: str) -> Iterator[None]:
    """Hydra is a singleton, and the caller of `diagnose()` may be a Hydra application itself."""
    callers = GlobalHydra.instance().hydra
    GlobalHydra.instance().clear()
    try:
        with hydra.initialize_config_dir(folder, "trynext", version_base="1.3"):
            yield
    finally:
        GlobalHydra.instance().hydra = callers


def compose(params: Mapping[str, Any], overrides: Sequence[str] = ()) -> Settings:
    overrides = with_formula_lists(params, overrides)
    if swept := [override.input_line for override in parse(overrides) if override.is_sweep_override()]:
        raise InputError(f"{swept[0]} is a sweep. Add -m to run each value, or write a list as [a,b].")
    folder = register(params, overrides)
    with plain_errors(), initialized(folder):
        config = hydra.compose(CONFIG_NAME, standing(overrides), return_hydra_config=True)
        return settings_of(config, config.hydra.runtime.choices)
