from contextlib import chdir

import pytest
from filelock import FileLock
from signs import BRIEF

from trynext.cli.main import main


@pytest.fixture(scope="session")
def run(tmp_path_factory, worker_id):
    """A run of task=ocr that trains just long enough to read clear print. Parallel workers share it."""
    base = tmp_path_factory.getbasetemp()
    out = (base if worker_id == "master" else base.parent) / "ocr-run"
    with FileLock(f"{out}.lock"), chdir(base):
        if not out.exists():
            assert main(["run", *BRIEF, "--out", str(out)]) == 0
    return out
