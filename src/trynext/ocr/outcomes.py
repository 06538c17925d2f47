"""What synthesis hands on to the later stages."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from trynext.contracts.outcomes import CV, Split
from trynext.ocr.album import Album, Labelled
from trynext.ocr.folder import PhotoFolder


@dataclass(frozen=True, kw_only=True)
class Synthesis(Split):
    """`parts` is for the lines of the user's labels.jsonl or, without a folder, for the artificial scenes."""

    scenes: Album
    photos: Album  # the user's training photos
    held_out: tuple[Album, ...]  # artificial CV and test scenes, if the user has no photos

    @property
    def kind(self) -> str:
        return "synthetic CV scene" if self.held_out else "CV photo"

    def held_out_photos(self, part: int, folder: str | None) -> Iterator[Labelled]:
        if folder is None:
            return iter(self.held_out[part - CV])
        return PhotoFolder.open(Path(folder)).photos(np.flatnonzero(self.parts == part))
