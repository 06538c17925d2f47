import os
from dataclasses import dataclass
from pathlib import Path

import pytest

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
