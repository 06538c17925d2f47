"""Warning that rows which an earlier run tested on are no longer held out.

The warning goes to standard error alone, so that no result depends on what was run before.
"""

import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import msgspec
import numpy as np

from trynext.pipeline.fingerprints import digest
from trynext.pipeline.publishing import PRIVATE
from trynext.settings import Settings
from trynext.tasks.tabular.membership import Membership


def _latest(folder: Path, name: str) -> tuple[Path, Membership] | None:
    """The folder's own record, or else the newest beside it, as runs/ has a folder for each run."""
    with suppress(OSError, EOFError, ValueError, BadZipFile):  # a lost record costs only the warning
        found = [*folder.glob(f"{PRIVATE}/{name}")] or [*folder.parent.glob(f"*/{PRIVATE}/{name}")]
        if found:
            path = max(found, key=lambda path: path.stat().st_mtime_ns)
            with np.load(path) as arrays:
                return path.parents[1], Membership(**arrays)
    return None


def warn_of_moved_rows(settings: Settings, outcomes: Mapping[str, Any], folder: Path) -> None:
    """Compare with the last run of the same target and split settings, and keep a record in `folder`."""
    membership: Membership | None = getattr(outcomes.get("split"), "membership", None)
    if membership is None:
        return
    name = f"test-rows-{digest([settings.data.target, msgspec.to_builtins(settings.split)])[:16]}.npz"
    if (earlier := _latest(folder, name)) and (share := membership.moved_since(earlier[1])):
        moved = f"{share:.0%}" if share >= 0.01 else "under 1%"
        by_place = getattr(outcomes["split"], "by_place", False)
        print(
            f"trynext: {moved} of the test rows of the earlier run in {earlier[0]} have moved to train or CV,"
            " so the two test scores are not for the same rows."
            + (" To keep test rows in place, give the table an identifier column." if by_place else ""),
            file=sys.stderr,
        )
    with suppress(OSError):
        (folder / PRIVATE).mkdir(exist_ok=True)
        np.savez(folder / PRIVATE / name, **vars(membership))
