import os
from dataclasses import dataclass
from pathlib import Path

import pytest

from trynext.pipeline.hydra import composition

REFERENCE = os.environ.get("TRYNEXT_REFERENCE_DATA") and Path(os.environ["TRYNEXT_REFERENCE_DATA"]).resolve()


@pytest.fixture(scope="session")
def reference():
    """The folder that holds course/, tables/ and photos/."""
    if not REFERENCE:
        pytest.skip("TRYNEXT_REFERENCE_DATA does not name the reference data")
    return REFERENCE


@dataclass
class Ended:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs the command line in this process, in an empty folder, and checks its exit status."""
    from trynext.cli.main import main

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "500")
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)

    def call(*arguments, status=0):
        ended = Ended(main([str(argument) for argument in arguments]), *capsys.readouterr())
        assert ended.status == status, ended.err
        return ended

    return call


def _quick_by_default(register):
    """Most tests are about something else than how hard a run tries, so they get the least work.

    In this process the defaults are `effort=quick` and `split.folds=1`, as settings.yaml then says. Overrides
    such as `effort=standard split.folds=auto` apply as usual, and subprocesses have the real defaults.
    """

    def registered(params, *arguments, **keys):
        if params["effort"] == "standard" and params["split"]["folds"] == "auto":
            params = {**params, "effort": "quick", "split": {**params["split"], "folds": 1}}
        return register(params, *arguments, **keys)

    return registered


composition.register = _quick_by_default(composition.register)
