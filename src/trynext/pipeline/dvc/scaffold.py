"""A git and DVC project for the user's own data, made from the same files as trynext's own."""

import logging
import shutil
import subprocess
from pathlib import Path

from msgspec.structs import replace

from trynext.errors import InputError
from trynext.formatting import escaped
from trynext.pipeline.checks import data_files
from trynext.pipeline.dvc.dvc_yaml import PHOTOS, TABLES, dvc_yaml
from trynext.pipeline.params import as_params, commented
from trynext.pipeline.project import conf_folders
from trynext.settings import Settings

IGNORED = """\
/work/
/reports/*
!/reports/metrics.json
/runs/
/sweeps/
/dvc_plots/
/mlruns/
/mlflow.db*
__pycache__/
"""


def _places(settings: Settings, folder: Path) -> dict[str, tuple[Path, Path]]:
    """Where each data file is, and where it will be. One that is already in the project stays put."""
    places: dict[str, tuple[Path, Path]] = {}
    for key, name in data_files(settings).items():
        source = Path(name).resolve()
        if folder.is_relative_to(source):
            raise InputError(f"The project cannot lie inside its data, {name}. Choose another folder.")
        copy = folder / "data" / source.name
        if any(copy == taken for _, taken in places.values()):  # as with train/rows.csv and test/rows.csv
            copy = copy.with_name(f"{key}-{source.name}")
        places[key] = source, source if source.is_relative_to(folder) else copy
        if escaped(place := str(places[key][1])) != place:
            raise InputError(f"DVC needs paths in UTF-8, which {place!r} is not. Rename it.")
    return places


def _version(folder: Path, data: list[Path]) -> None:
    """Start git and DVC. Data goes to DVC, so that it never reaches a git remote by accident."""
    from dvc.repo import Repo

    logging.getLogger("dvc").setLevel(logging.WARNING)
    subprocess.run(["git", "init", "--quiet", folder], check=True)
    with Repo(str(folder)) if (folder / ".dvc").is_dir() else Repo.init(str(folder)) as repo:
        with repo.config.edit() as config:
            config["core"] |= {"analytics": False, "check_update": False}
        for path in map(str, data):
            if not repo.scm.is_tracked(path):
                repo.add(path)


def create_project(folder: Path, settings: Settings) -> dict[str, str]:
    """Make the project, and return where it holds its data."""
    folder = folder.resolve()
    places = _places(settings, folder)
    copies = [(source, copy) for source, copy in places.values() if copy != source]
    wanted = [folder / "params.yaml", folder / "dvc.yaml", *(copy for _, copy in copies)]
    if taken := [path for path in wanted if path.exists()]:
        raise InputError(f"{taken[0]} already exists, and would be overwritten. Choose another folder.")
    if shutil.which("git") is None:
        raise InputError("A project needs git, which is not on PATH. Install it.")

    for source, copy in copies:
        copy.parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if source.is_dir() else shutil.copyfile)(source, copy)
    for conf in conf_folders():
        for option in conf.glob("*/*.yaml"):
            if not (copy := folder / "conf" / option.relative_to(conf)).exists():
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(option, copy)
    paths = {key: copy.relative_to(folder).as_posix() for key, (_, copy) in places.items()}
    params = as_params(replace(settings, data=replace(settings.data, **paths)))
    with (folder / ".gitignore").open("a", encoding="utf-8") as ignored:
        ignored.write(("\n" if ignored.tell() else "") + IGNORED)
    _version(folder, [copy for _, copy in places.values()])
    (folder / "params.yaml").write_text(commented(params), encoding="utf-8")
    (folder / "dvc.yaml").write_text(
        dvc_yaml([PHOTOS if settings.task == "ocr" else TABLES], paths), encoding="utf-8"
    )
    return paths
