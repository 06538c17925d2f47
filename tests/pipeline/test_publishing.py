from itertools import count
from pathlib import Path

import pytest

from trynext.errors import InputError
from trynext.pipeline.publishing import run_folder


def publish(out, **files):
    with run_folder(out) as built:
        for name, text in files.items():
            (built / name).write_text(text)


def visible(out):
    return {path.name: path.read_text() for path in out.iterdir() if path.is_file()}


def test_a_second_run_shelves_the_first_and_leaves_other_files(tmp_path):
    (tmp_path / "notes").write_text("mine")
    publish(tmp_path, a="first", b="first")
    publish(tmp_path, a="second")
    assert visible(tmp_path) == {"notes": "mine", "a": "second"}
    (shelf,) = (tmp_path / ".trynext" / "earlier").iterdir()
    assert visible(shelf) == {"a": "first", "b": "first"}


def test_a_file_of_the_users_is_never_overwritten(tmp_path):
    (tmp_path / "a").write_text("mine")
    with pytest.raises(InputError, match="already holds a"):
        publish(tmp_path, a="ours", b="ours")
    assert [path.name for path in tmp_path.iterdir()] == ["a"]
    assert visible(tmp_path) == {"a": "mine"}


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_failed_run_changes_nothing(tmp_path, failure):
    publish(tmp_path / "old", a="first")
    for name in ("old", "new"):
        with pytest.raises(type(failure)), run_folder(tmp_path / name) as built:
            (built / "a").write_text("half")
            raise failure
    assert visible(tmp_path / "old") == {"a": "first"}
    assert not (tmp_path / "new").exists()


def test_two_runs_at_once_do_not_mix(tmp_path):
    with run_folder(tmp_path) as built:
        (built / "a").write_text("first")
        with pytest.raises(InputError, match="Another run"):
            publish(tmp_path, a="second")
    assert visible(tmp_path) == {"a": "first"}


@pytest.mark.parametrize("damage", [b"", b"{}", b"[1]", b"\xff"])
def test_a_damaged_list_of_names_costs_no_file(tmp_path, damage):
    publish(tmp_path, a="first")
    publish(tmp_path, a="second")
    (tmp_path / ".trynext/names.json").write_bytes(damage)
    with pytest.raises(InputError):
        publish(tmp_path, a="third")
    assert sorted(path.read_text() for path in tmp_path.rglob("a")) == ["first", "second"]


@pytest.mark.parametrize("step", range(6))
def test_an_interrupt_while_files_move_puts_them_back(tmp_path, monkeypatch, step):
    publish(tmp_path, a="first", b="first")
    rename, steps = Path.rename, count()

    def interrupted(source, destination):
        rename(source, destination)
        if next(steps) == step:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        publish(tmp_path, a="second", c="second")
    assert visible(tmp_path) == {"a": "first", "b": "first"}
    publish(tmp_path, b="third")
    assert visible(tmp_path) == {"b": "third"}
