import json
import shutil

import numpy as np
import pytest
from signs import labelled_folder

from trynext.errors import InputError
from trynext.ocr.folder import PhotoFolder
from trynext.settings.data import SplitSettings


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    return labelled_folder(tmp_path_factory.mktemp("folder") / "photos", 20)


@pytest.mark.parametrize("seed", range(5))
def test_groups_and_copies_stay_in_one_part(photos, tmp_path, seed):
    folder = shutil.copytree(photos, tmp_path / "photos")
    shutil.copy(folder / "0.png", folder / "19.png")
    parts = PhotoFolder.open(folder).parts(SplitSettings(seed=seed, group="street"))
    assert set(parts) == {0, 1, 2}
    assert (parts[::2] == parts[1::2]).all()
    assert parts[0] == parts[19]


def test_a_split_by_time_tests_on_the_latest(photos):
    parts = PhotoFolder.open(photos).parts(SplitSettings(time="street"))
    assert (parts == np.repeat([0, 1, 2], [12, 4, 4])).all()


def dated(photos, tmp_path, days):
    folder = shutil.copytree(photos, tmp_path / "photos")
    records = zip(PhotoFolder.open(folder).records, days, strict=True)
    lines = [json.dumps(record | {"day": day}) for record, day in records]
    (folder / "labels.jsonl").write_text("\n".join(lines))
    return PhotoFolder.open(folder)


def test_a_split_by_time_dates_a_group_by_its_first_photo(photos, tmp_path):
    # The first street has both the earliest photo and the latest.
    folder = dated(photos, tmp_path, [99, *range(1, 20)])
    parts = folder.parts(SplitSettings(group="street", time="day"))
    assert parts.tolist() == [0] * 12 + [1] * 4 + [2] * 4


def test_a_split_by_time_keeps_a_later_copy_with_the_first(photos, tmp_path):
    folder = dated(photos, tmp_path, range(20))
    shutil.copy(folder.path / "0.png", folder.path / "19.png")
    assert folder.parts(SplitSettings(time="day")).tolist() == [0] * 11 + [1] * 4 + [2] * 4 + [0]


def line(image="0.png", **word):
    return json.dumps({"image": image, "words": [{"box": [0, 0, 9, 9], "text": "ab", **word}]})


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ("{", "Line 1"),
        (line(box=[1, 2, 3]), "Line 1"),
        (line(box=[5, 5, 5, 9]), "is empty"),
        (line(chars=[[0, 0, 9, 9]]), "2 characters but 1"),
        (line("absent.png"), "absent.png, which is not there"),
        (f"{line()}\n\n{line()}", "Line 3 .* again"),
        ('{"image": "0.png", "words": []}', "labels no words"),
        (line(box=[900, 0, 950, 9]), "lies outside"),
        (line(), "too few"),
    ],
)
def test_wrong_labels_are_named(photos, tmp_path, labels, message):
    shutil.copy(photos / "0.png", tmp_path)
    (tmp_path / "labels.jsonl").write_text(labels)
    with pytest.raises(InputError, match=message):
        folder = PhotoFolder.open(tmp_path)
        list(folder.photos([0]))
        folder.parts(SplitSettings())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_labels_as_other_systems_write_them(photos, tmp_path, encoding):
    shutil.copy(photos / "0.png", tmp_path)
    (tmp_path / "labels.jsonl").write_text(line(text=" Cafe\u0301 ") + "\r\n", encoding)
    assert [word.text for word in PhotoFolder.open(tmp_path).labels(0)] == ["Caf\u00e9"]
