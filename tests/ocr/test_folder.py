import json
import shutil

import numpy as np
import pytest
from signs import labelled_folder

from trynext.contracts.errors import InputError
from trynext.contracts.settings.data import Split
from trynext.ocr.folder import PhotoFolder


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    return labelled_folder(tmp_path_factory.mktemp("folder") / "photos", 20)


@pytest.mark.parametrize("seed", range(5))
def test_groups_and_copies_stay_in_one_part(photos, tmp_path, seed):
    folder = shutil.copytree(photos, tmp_path / "photos")
    shutil.copy(folder / "0.png", folder / "19.png")
    parts = PhotoFolder.open(folder).parts(Split(seed=seed, group="street"))
    assert set(parts) == {0, 1, 2}
    assert (parts[::2] == parts[1::2]).all()
    assert parts[0] == parts[19]


def test_a_split_by_time_tests_on_the_latest(photos):
    parts = PhotoFolder.open(photos).parts(Split(time="street"))
    assert (parts == np.repeat([0, 1, 2], [12, 4, 4])).all()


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
        folder.parts(Split())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_labels_as_other_systems_write_them(photos, tmp_path, encoding):
    shutil.copy(photos / "0.png", tmp_path)
    (tmp_path / "labels.jsonl").write_text(line(text=" Cafe\u0301 ") + "\r\n", encoding)
    assert [word.text for word in PhotoFolder.open(tmp_path).labels(0)] == ["Caf\u00e9"]
