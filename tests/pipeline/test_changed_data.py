"""A table that is rewritten, with as many rows, while it is in use."""

from contextlib import contextmanager

import pytest
from small_tables import write_customers

from trynext.errors import InputError
from trynext.pipeline.display import Display
from trynext.pipeline.fingerprints import data_hash
from trynext.pipeline.hydra.composition import compose
from trynext.pipeline.params import as_params
from trynext.pipeline.runner import Run
from trynext.pipeline.stage_table import TABLE_STAGES
from trynext.settings import Settings

QUICK = ("data.target=spend", "model=linear", "select.degrees=[1]", "diagnose.effort=0.1")


def settings_of(path, *overrides):
    return compose(as_params(Settings()), [f"data.path='{path}'", *QUICK, *overrides])


class Meddling(Display):
    """Calls `act` between the split and the final fit."""

    def __init__(self, act):
        self.act = act

    @contextmanager
    def step(self, doing):
        if doing == TABLE_STAGES[2].doing:
            self.act()
        yield


@pytest.fixture
def table(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "out").mkdir()
    return write_customers(tmp_path / "parts" / "t.csv", "spend")


def finish(settings, out, act):
    run = Run(settings, display=Meddling(act))
    run.all_stages(out, report=False)
    return run


def test_a_streamed_run_refuses_a_rewritten_table(table, tmp_path):
    with pytest.raises(InputError, match="changed"):
        finish(
            settings_of(table, "engine=stream"),
            tmp_path / "out",
            lambda: write_customers(table, "spend", seed=1),
        )


def test_files_that_are_not_read_may_change(table, tmp_path):
    def act():
        table.touch()
        table.with_name("run.log").write_text("started")

    finish(settings_of(table.parent, "engine=stream"), tmp_path / "out", act)


def test_a_run_in_memory_names_the_data_that_it_used(table, tmp_path):
    settings = settings_of(table)
    used = data_hash(settings)
    run = finish(settings, tmp_path / "out", lambda: write_customers(table, "spend", seed=1))
    assert run.data == used != data_hash(settings)


def test_a_later_job_of_a_sweep_refuses_a_rewritten_table(table, tmp_path):
    Run(settings_of(table)).all_stages(tmp_path / "out", tmp_path / "store", report=False)
    write_customers(table, "spend", seed=1)
    with pytest.raises(InputError, match="changed"):
        Run(settings_of(table, "seed=1")).all_stages(tmp_path / "out", tmp_path / "store", report=False)
