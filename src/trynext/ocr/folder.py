"""A folder of photos with a labels.jsonl."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from trynext.arrays import Array
from trynext.errors import InputError
from trynext.evaluation.groups import count_groups, grouped, split_rows
from trynext.evaluation.partition import FEWEST_GROUPS
from trynext.numerics.runs import first_equal, least_within
from trynext.ocr.photo import KEPT_PIXELS, open_photo
from trynext.ocr.photo_set import Labelled
from trynext.ocr.words import Box, Word, area, shared_area
from trynext.settings.data import SplitSettings

LABELS = "labels.jsonl"
EXAMPLE = '{"image": "a.jpg", "words": [{"box": [x0, y0, x1, y1], "text": "Exit"}]}'


class _Label(msgspec.Struct):
    box: Box
    text: str
    chars: list[Box] | None = None
    ignore: bool = False

    def __post_init__(self) -> None:
        if not area(self.box):
            raise ValueError(f"the box of {self.text!r} is empty")
        if self.chars and len(self.chars) != len(self.text):
            raise ValueError(f"{self.text!r} has {len(self.text)} characters but {len(self.chars)} chars")


class _Line(msgspec.Struct):
    image: str
    words: list[_Label]


@dataclass(frozen=True)
class PhotoFolder:
    path: Path
    records: list[dict[str, Any]]  # the lines of labels.jsonl

    @classmethod
    def open(cls, path: Path) -> "PhotoFolder":
        if not (path / LABELS).is_file():
            raise InputError(
                f"{path} is not a folder with a {LABELS}. Write one, with a line a photo: {EXAMPLE}."
                " To train on artificial data alone, set data.path=null, and under DVC take it out of"
                " the deps in dvc.yaml."
            )
        records = {}
        content = (path / LABELS).read_bytes()
        lines = content.decode(json.detect_encoding(content), "replace").split("\n")
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            place = f"Line {number} of {path / LABELS}"
            try:
                image = msgspec.json.decode(line, type=_Line).image
            except msgspec.DecodeError as error:
                raise InputError(f"{place} is wrong: {error}. A line looks like {EXAMPLE}") from None
            if image in records:
                raise InputError(f"{place} names {image} again. Put all of a photo's words on one line.")
            if not (path / image).is_file():
                raise InputError(
                    f"{place} names {image}, which is not there. Add the photo, or remove the line."
                )
            records[image] = msgspec.json.decode(line)
        if not any(record["words"] for record in records.values()):
            raise InputError(f"{path / LABELS} labels no words. A line looks like {EXAMPLE}")
        return cls(path, list(records.values()))

    def labels(self, row: int) -> list[Word]:
        return [Word.from_json(word) for word in self.records[row]["words"]]

    def photos(self, rows: Iterable[int], kept_pixels: int = KEPT_PIXELS) -> Iterator[Labelled]:
        for row in rows:
            path = self.path / self.records[row]["image"]
            photo, labels = open_photo(path, kept_pixels), self.labels(row)
            for label in labels:
                if not label.ignore and not shared_area(label.box, (0, 0, photo.size[0], photo.size[1])):
                    raise InputError(
                        f"The box of {label.text!r} lies outside {path}, which is"
                        f" {photo.size[0]} x {photo.size[1]}. Give boxes in pixels of the upright photo."
                    )
            yield photo, labels

    def _contents(self) -> list[bytes]:
        return [
            hashlib.sha256((self.path / record["image"]).read_bytes()).digest() for record in self.records
        ]

    def _hashes(self, group: str | None) -> Array:
        """64 bits for each photo, from its group or else its content, and never from its place."""
        names = [str(value).encode() for value in self._values(group, "split.group")] if group else []
        digests = [hashlib.sha256(name).digest() for name in names] or self._contents()
        return np.frombuffer(b"".join(digest[:8] for digest in digests), "<u8")

    def parts(self, split: SplitSettings) -> Array:
        group = self.groups(split.group)
        if count_groups(group) < FEWEST_GROUPS:
            raise InputError(
                f"{self.path} has too few distinct photos or groups to split. Give {FEWEST_GROUPS} or more."
            )
        copies, times = self.groups(), None
        if split.time is not None:
            ranks = np.unique(self._values(split.time, "split.time"), return_inverse=True)[1]
            times = least_within(ranks, copies)  # so that a later copy stays with the first
        return split_rows(split, copies, self._hashes(split.group), times).part

    def _values(self, key: str, setting: str) -> list[Any]:
        for record in self.records:
            if not isinstance(record.get(key), str | int | float):
                raise InputError(
                    f"{setting} is {key!r}, but {record['image']} has no such value in {LABELS}. Add it."
                )
        return [record[key] for record in self.records]

    def groups(self, group: str | None = None) -> Array:
        """For each photo, the first that it must stay with: a copy of it, or one of the same `group`."""
        copies = first_equal(self._hashes(None))
        return copies if group is None else grouped(group, self._hashes(group), copies, fewest=1)
