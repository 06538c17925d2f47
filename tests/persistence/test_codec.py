from dataclasses import dataclass
from typing import Any

import numpy as np
import pytest
from scipy.sparse import csr_array

from trynext.errors import InputError
from trynext.persistence import codec
from trynext.persistence.stored import Stored


@dataclass(frozen=True)
class Holder(Stored):
    value: Any


def restored(value, folder):
    codec.write(Holder(value), folder)
    return codec.read(folder, trust=True).value


def test_every_kind_of_value_comes_back(tmp_path):
    plain = {1: (None, [True, 2**70, -0.5]), ("a", "b"): "é\x00中", "b": b"\x00\xff", "inf": float("inf")}
    assert restored(plain, tmp_path) == plain
    for array in (np.float32([[1, np.nan]]), np.array(["a", None], object)):
        np.testing.assert_array_equal(restored(array, tmp_path), array, strict=True)
    np.testing.assert_array_equal(restored(csr_array(np.eye(3)), tmp_path).toarray(), np.eye(3))


def test_what_was_shared_stays_shared(tmp_path):
    first, second = restored([Holder(np.arange(3))] * 2, tmp_path)
    assert first is second


def test_what_could_not_be_loaded_is_not_written(tmp_path):
    @dataclass
    class Local(Stored):
        pass

    for value in (print, Local()):
        with pytest.raises(InputError):
            codec.write(Holder(value), tmp_path / "model")
    assert not (tmp_path / "model").exists()
