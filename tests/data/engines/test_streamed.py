import pickle
from functools import partial

import numpy as np
import pytest
from made_up import mixed_rows

from trynext.data.engines import streamed as module
from trynext.data.engines.engine import threaded
from trynext.data.engines.memory import in_memory
from trynext.data.engines.scan import held
from trynext.data.engines.spill import spilled
from trynext.data.engines.streamed import batches, streamed
from trynext.data.table import Column, ColumnFormat, Table
from trynext.errors import InputError

ROWS = mixed_rows(700, text=True)
ORDER = np.random.default_rng(0).permutation(700)[:650]


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "CHUNK_ROWS", 32)
    monkeypatch.setattr(module, "WINDOW_CELLS", 5000)
    place = np.full(700, -1, np.int32)
    place[ORDER] = np.arange(650)
    table = Table({"a": Column(ColumnFormat("a", "number"), np.zeros(700))})
    with threaded(2, name="stream", scratch=str(tmp_path), room=2000) as engine:
        yield streamed(held(table, engine, cells=90), ROWS.schema, lambda cells, row: ROWS[row], place)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("start", "stop"), [(0, 1), (0, 650), (13, 14), (100, 333), (600, 9999)])
def test_a_range_holds_the_rows_of_that_place_in_the_order(source, start, stop):
    found = source.between(start, stop).map_reduce(lambda rows: rows.row.tolist())
    assert sorted(found) == sorted(ORDER[start:stop])
    assert len(source.between(start, stop)) == len(found)


def test_prepared_chunks_are_kept_only_while_there_is_room(source):
    made = []
    prepared = source.prepare(lambda rows: made.append(len(rows)) or rows.y)
    assert prepared.map_reduce(np.sum) == pytest.approx(ROWS.y[ORDER].sum())
    assert prepared.between(5, 300).between(5, 50).map_reduce(np.sum) == pytest.approx(
        ROWS.y[ORDER[10:55]].sum()
    )
    made.clear()
    prepared.map_reduce(np.sum)
    assert 650 - sum(made) == pytest.approx(2000 / 8, rel=0.3)


@pytest.mark.parametrize("size", [7, 100, 1000])
def test_batches_are_those_of_memory(source, size):
    pairs = zip(batches(source, size), batches(in_memory(ROWS[ORDER]), size), strict=True)
    seen = []
    for ours, theirs in pairs:
        assert len(ours) == len(theirs) <= size
        assert (ours.words != theirs.words).nnz == 0
        seen += ours.row.tolist()
    assert seen == ORDER.tolist()
    assert np.concatenate(list(source.prepare(lambda rows: rows.y))).tolist() == ROWS.y[ORDER].tolist()


def test_a_piece_that_is_moved_leaves_its_spilled_rows_behind(source):
    source.map_reduce(len)
    piece = source.pieces[0]
    piece.encode = partial(print)
    assert piece.kept
    assert pickle.loads(pickle.dumps(piece)).kept is None


def test_a_folder_that_cannot_hold_rows_is_named(tmp_path):
    with pytest.raises(InputError, match=r"missing.*stream\.folder"):
        spilled(1, str(tmp_path / "missing"))
