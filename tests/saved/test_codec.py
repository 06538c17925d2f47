import json

import numpy as np
import pytest
from scipy.sparse import csr_array

from trynext.contracts.errors import InputError
from trynext.contracts.exhibit import Exhibit
from trynext.contracts.outcomes import Outcome
from trynext.contracts.settings.data import Split
from trynext.saved import codec
from trynext.saved.folder import load_model, save_model


def holding(**values):
    return Exhibit("name", "title", "caption", values)


def test_every_kind_of_value_comes_back(tmp_path):
    plain = {
        "nested": {1: (None, [True, 2**70, -0.5]), ("a", "b"): "é\x00中"},
        "bytes": b"\x00\xff",
        "infinite": float("inf"),
        "section": Split(seed=3),
    }
    arrays = {"floats": np.float32([[1, np.nan]]), "cells": np.array(["a", None], object)}
    codec.write(holding(**plain, **arrays, sparse=csr_array(np.eye(3))), tmp_path)
    back = codec.read(tmp_path, trust=False).table
    assert {name: back[name] for name in plain} == plain
    for name, array in arrays.items():
        np.testing.assert_array_equal(back[name], array, strict=True)
    np.testing.assert_array_equal(back["sparse"].toarray(), np.eye(3))


def test_what_was_shared_is_stored_once_and_stays_shared(tmp_path):
    exhibit = holding(x=np.arange(3))
    codec.write(Outcome(exhibits=(exhibit, exhibit)), tmp_path)
    first, second = codec.read(tmp_path, trust=False).exhibits
    assert first is second


def test_an_arbitrary_object_is_refused(tmp_path):
    with pytest.raises(TypeError, match="cannot be stored"):
        codec.write(holding(function=print), tmp_path)


@pytest.mark.parametrize(
    "name", ["pathlib.Path", "trynext.saved.codec.import_module", "trynext.saved.codec.Path"]
)
def test_loading_builds_nothing_but_stored_types(tmp_path, name):
    save_model(Outcome(), tmp_path)
    (tmp_path / codec.OBJECTS).write_text(json.dumps([{"type": name, "fields": {}}]))
    with pytest.raises(InputError, match="not one of trynext's stored types"):
        load_model(tmp_path)


def test_a_pickled_array_is_not_loaded(tmp_path):
    save_model(holding(x=np.arange(3)), tmp_path)
    np.savez(tmp_path / codec.ARRAYS, np.array([{}], object))
    with pytest.raises(InputError, match="damaged"):
        load_model(tmp_path)


@pytest.mark.parametrize("file", [codec.OBJECTS, codec.ARRAYS, "model.json"])
def test_a_truncated_model_is_called_damaged(tmp_path, file):
    save_model(holding(x=np.arange(3)), tmp_path)
    (tmp_path / file).write_bytes((tmp_path / file).read_bytes()[:20])
    with pytest.raises(InputError, match="damaged"):
        load_model(tmp_path)


def test_a_later_format_asks_for_an_upgrade(tmp_path):
    save_model(Outcome(), tmp_path)
    (tmp_path / "model.json").write_text('{"format": 99, "trynext": "9.0"}')
    with pytest.raises(InputError, match=r"trynext 9\.0\. Upgrade"):
        load_model(tmp_path)
