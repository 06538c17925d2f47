"""The table of the course's methods names modules that exist and keys that are accepted."""

import re
from pathlib import Path

import trynext
from trynext.pipeline.hydra.composition import compose
from trynext.pipeline.params import as_params
from trynext.settings import Settings

DOCS = Path(__file__).parents[1] / "docs"
QUOTED = set(re.findall(r"`([^`]+)`", (DOCS / "methods.md").read_text()))


def test_the_modules_that_it_and_the_architecture_name_exist():
    quoted = QUOTED | set(re.findall(r"`((?!tests)\w+/[^`<]+)`", (DOCS / "architecture.md").read_text()))
    modules = {text for text in quoted if text.endswith(".py")}
    assert (
        modules and {name for name in modules if not (Path(trynext.__file__).parent / name).exists()} == set()
    )


def test_its_keys_are_accepted():
    waiting = sorted(text for text in QUOTED if re.fullmatch(r"[\w.]+=\S+", text))
    assert waiting
    while waiting:  # one value of each key at a time, and a model or a task but not both
        overrides = {text.partition("=")[0].replace("task", "model"): text for text in waiting}.values()
        assert isinstance(compose(as_params(Settings()), list(overrides)), Settings)
        waiting = [text for text in waiting if text not in overrides]
