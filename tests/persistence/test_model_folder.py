import hashlib
import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from trynext.data.features import Vocabulary
from trynext.errors import InputError
from trynext.persistence.codec import ARRAYS, OBJECTS
from trynext.persistence.model_folder import FORMAT, HEADER, load_model, replace_model, save_model
from trynext.persistence.tags import TAGS, tag_of, type_of

KEPT = sorted(Path(__file__).parent.glob("format-*/*/model"))


def saved(folder, weight=1.0):
    save_model(Vocabulary(f"column {weight}", ("a", "b"), np.full(2, weight)), folder)
    return folder


def with_new_checksums(folder):
    header = json.loads((folder / HEADER).read_text())
    header["sha256"] = {n: hashlib.sha256((folder / n).read_bytes()).hexdigest() for n in (OBJECTS, ARRAYS)}
    (folder / HEADER).write_text(json.dumps(header))
    return folder


def with_entry(folder, tag, **fields):
    (saved(folder) / OBJECTS).write_text(json.dumps([{"type": tag, "fields": fields}]))
    return with_new_checksums(folder)


@pytest.mark.parametrize("file", [OBJECTS, ARRAYS])
def test_any_changed_byte_is_noticed(tmp_path, file):
    content = (saved(tmp_path) / file).read_bytes()
    for place in np.random.default_rng(0).choice(len(content), 40, replace=False):
        (tmp_path / file).write_bytes(content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :])
        with pytest.raises(InputError, match="damaged"):
            load_model(tmp_path)


def test_the_arrays_of_another_run_are_noticed(tmp_path):
    shutil.copy(saved(tmp_path / "other", 2.0) / ARRAYS, saved(tmp_path / "model"))
    with pytest.raises(InputError, match=ARRAYS):
        load_model(tmp_path)


@pytest.mark.parametrize("file", [OBJECTS, ARRAYS, HEADER])
def test_a_truncated_file_is_noticed(tmp_path, file):
    (tmp_path / file).write_bytes((saved(tmp_path) / file).read_bytes()[:20])
    with pytest.raises(InputError, match="damaged"):
        load_model(tmp_path)


@pytest.mark.parametrize("change", [{"column": 3}, {"words": ["a"]}, {"weights": "heavy"}, {"colour": "red"}])
def test_fields_are_checked(tmp_path, change):
    fields = {"column": "note", "words": {"tuple": ["a"]}, "weights": {"array": 0}}
    assert load_model(with_entry(tmp_path, "vocabulary", **fields)).words == ("a",)
    with pytest.raises(InputError, match=next(iter(change))):
        load_model(with_entry(tmp_path, "vocabulary", **fields | change))


@pytest.mark.parametrize("tag", ["pathlib:Path", "trynext.persistence.codec:Path", "unknown"])
def test_nothing_but_stored_types_is_built(tmp_path, tag):
    with pytest.raises(InputError, match="no stored type"):
        load_model(with_entry(tmp_path, tag), trust=True)


def test_no_outside_module_is_imported_without_trust(tmp_path):
    with pytest.raises(InputError, match="--trust"):
        load_model(with_entry(tmp_path, "tabnanny:Whitespace"))
    assert "tabnanny" not in sys.modules


def test_a_pickled_array_is_not_loaded(tmp_path):
    np.savez(saved(tmp_path) / ARRAYS, np.array([{}], object))
    with pytest.raises(InputError, match="pickle"):
        load_model(with_new_checksums(tmp_path))


def test_a_later_format_asks_for_an_upgrade(tmp_path):
    (saved(tmp_path) / HEADER).write_text('{"format": 99, "trynext": "9.0"}')
    with pytest.raises(InputError, match=r"trynext 9\.0\. Upgrade"):
        load_model(tmp_path)


@pytest.mark.parametrize("moves", range(5))
def test_an_interrupted_replacement_leaves_a_whole_model(tmp_path, monkeypatch, moves):
    old, new = saved(tmp_path / "model"), saved(tmp_path / "staged" / "model", 2.0)
    allowed, replace = iter(range(moves)), Path.replace
    monkeypatch.setattr(Path, "replace", lambda path, to: (next(allowed), replace(path, to)))
    try:
        replace_model(new, old)
    except StopIteration:
        assert moves < 4
    model = load_model(old)
    assert model.column == f"column {model.weights[0]}" and (moves < 4 or model.weights[0] == 2)


def test_each_tag_names_one_type():
    assert [tag_of(type_of(tag, trust=True)) for tag in TAGS] == list(TAGS)


@pytest.mark.parametrize("folder", KEPT, ids=lambda folder: "/".join(folder.parts[-3:-1]))
def test_a_kept_model_is_saved_again_under_tags_alone(tmp_path, folder):
    save_model(load_model(folder, trust=True), tmp_path)
    assert json.loads((tmp_path / HEADER).read_text())["format"] == FORMAT
    assert {entry["type"] for entry in json.loads((tmp_path / OBJECTS).read_text())} <= set(TAGS)
    assert type(load_model(tmp_path, trust=True)) is type(load_model(folder, trust=True))
