"""`[FILE] [--target COLUMN] [KEY=VALUE ...]`, as `run` and `init` take it."""

import re
from argparse import ArgumentParser, Namespace
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from trynext.errors import InputError

_OVERRIDE = re.compile(r"[+~]{0,2}[A-Za-z_][\w./@]*=")


def _exists(word: str) -> bool:
    try:
        return Path(word).exists()
    except OSError:  # a list of formulas may be too long for a file's name
        return False


def add_request(parser: ArgumentParser) -> None:
    parser.add_argument(
        "words",
        nargs="*",
        metavar="FILE | KEY=VALUE",
        help="the data, then settings in Hydra's grammar, such as model=svm or select.degrees=[1,2]",
    )
    parser.add_argument("--target", metavar="COLUMN", help="the column to predict")


@dataclass(frozen=True)
class Request:
    file: str | None
    target: str | None
    overrides: list[str]

    @classmethod
    def of(cls, arguments: Namespace) -> Self:
        words: list[str] = arguments.words
        named = bool(words) and (not _OVERRIDE.match(words[0]) or _exists(words[0]))
        files = [
            word for place, word in enumerate(words) if not _OVERRIDE.match(word) or (named and not place)
        ]
        if len(files) > 1:
            raise InputError(f"{files[1]!r} is not a KEY=VALUE. Give one file, or one folder of files.")
        overrides = [word for word in words if word not in files]
        return cls(files[0] if files else None, arguments.target, overrides)

    def params(self, project: Path | None = None) -> dict[str, Any]:
        """The packaged defaults with FILE and COLUMN or, without a FILE, the project's params.yaml."""
        from trynext.pipeline.params import as_params, read_params, with_values
        from trynext.settings import Settings

        own = self.file is None and project is not None and (project / "dvc.yaml").is_file()
        params = read_params(project / "params.yaml") if own and project else as_params(Settings())
        if "task=ocr" in self.overrides and params["task"] != "ocr":  # the project's table holds no photos
            params["data"] = as_params(Settings())["data"]
        given = {"data.path": self.file, "data.target": self.target}
        return with_values(params, {key: value for key, value in given.items() if value is not None})

    def command(self, overrides: bool = True) -> str:
        from trynext.settings.overrides import shell_words

        words = [self.file] if self.file else []
        if self.target is not None:
            words += [f"--target={self.target}"] if self.target.startswith("-") else ["--target", self.target]
        return shell_words(["trynext", "run", *words, *(self.overrides if overrides else [])])
