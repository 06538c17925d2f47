"""Where a project's files are."""

import os
import sys
from pathlib import Path

# A wheel holds conf/ beside this file. An editable install uses the repository's.
_IN_WHEEL = Path(__file__).with_name("conf")
PACKAGED_CONF = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parents[3] / "conf"


def project_root() -> Path:
    """The nearest folder with params.yaml and dvc.yaml; outside a project, the current one."""
    here = Path.cwd()
    projects = (
        p for p in (here, *here.parents) if (p / "params.yaml").is_file() and (p / "dvc.yaml").is_file()
    )
    return next(projects, here)


def importable_project() -> None:
    """Let a `_target_` name a module in the project's folder."""
    if (root := str(project_root())) not in sys.path:
        sys.path.append(root)


def tracking_root() -> Path:
    """Where mlflow.db lies. A queued DVC experiment runs in a copy, and DVC_ROOT names the original."""
    return Path(os.environ.get("DVC_ROOT") or project_root()).resolve()


def conf_folders() -> list[Path]:
    """Where the options of `model` and `ocr` are looked for: the project's own come first."""
    return [folder for folder in (project_root() / "conf", PACKAGED_CONF) if folder.is_dir()]
