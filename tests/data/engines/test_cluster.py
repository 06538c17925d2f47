"""The Dask engine, on a real scheduler and worker processes on loopback."""

import logging
import os
import signal
import socket
from contextlib import closing
from unittest.mock import patch

import numpy as np
import psutil
import pytest
from large_tables import SMALL_PIECES, flat, linear, orders, stages
from task_runs import recorded

from trynext.errors import InputError
from trynext.settings.scale import DaskSettings
from trynext.tasks.supervised import train

distributed = pytest.importorskip("distributed")
clustered = pytest.importorskip("trynext.data.engines.cluster").clustered


def local_cluster(workers, folder, **options):
    return distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        local_directory=folder,
        silence_logs=logging.CRITICAL,
        **options,
    )


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with patch.dict(os.environ), local_cluster(2, tmp_path_factory.mktemp("dask")) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("orders") / "orders.csv"
    orders(1500).to_csv(path, index=False)
    return path


@pytest.mark.parametrize(
    "keys",
    [{"target": "sold"}, {"model": "neural_network", "network__hidden": [4], "stream__passes": 3}],
)
def test_supervised_results_are_the_streams(cluster, path, tmp_path, keys):
    with recorded(train) as results:
        ours = linear(path, tmp_path, dask__address=cluster.scheduler_address, **keys)
    theirs = linear(path, tmp_path, engine="stream", **keys)
    assert ours["split"].whole.engine == "dask"
    assert (ours["split"].parts == theirs["split"].parts).all()
    assert flat(ours["train"].metrics) == pytest.approx(flat(theirs["train"].metrics), rel=1e-6)
    assert len(ours["split"].train) < results[0].beyond_sample.rows == results[0].beyond_sample.total


@pytest.mark.parametrize(
    ("task", "model"),
    [("pca", "pca"), ("clustering", "kmeans"), ("anomaly", "gaussian"), ("anomaly", "multivariate_gaussian")],
)
def test_unsupervised_results_are_those_of_memory(cluster, path, tmp_path, task, model):
    keys = {
        "task": task,
        "model": model,
        "select__clusters": [3],
        "data__drop": ["day", "shop"],
        **SMALL_PIECES,
    }
    ours = stages(path, tmp_path, dask__address=cluster.scheduler_address, **keys)
    theirs = stages(path, tmp_path, engine="memory", **keys)
    assert flat(ours["train"].metrics) == pytest.approx(flat(theirs["train"].metrics), rel=1e-6)


def test_a_sum_is_one_task_for_each_worker(cluster):
    with clustered(DaskSettings(address=cluster.scheduler_address), room=0) as engine:
        pieces = engine.hold(np.full, [2] * 9, range(9))
        list(engine.map(len, pieces))
        with distributed.get_task_stream(engine.client) as tasks:
            assert engine.map_reduce(np.sum, pieces) == 72
        assert len({task["worker"] for task in tasks.data}) == len(tasks.data) == 2


def test_a_table_that_workers_cannot_see_is_named(cluster, tmp_path):
    engine = clustered(
        DaskSettings(address=cluster.scheduler_address), room=0, path=tmp_path / "elsewhere.csv"
    )
    with pytest.raises(InputError, match=r"cannot see .*elsewhere\.csv"), engine:
        pass


@pytest.mark.parametrize("moment", ["Reading all rows", "Summing over all rows (pass 3)"])
def test_a_worker_killed_mid_run_changes_no_result(cluster, path, tmp_path, moment):
    killed = []

    def kill(text, share=None):
        if text.startswith(moment) and share != 0 and not killed:
            killed.append(psutil.Process(next(iter(cluster.workers.values())).pid))
            killed[0].kill()

    cluster.wait_for_workers(2)
    theirs = linear(path, tmp_path, dask__address=cluster.scheduler_address)
    ours = linear(path, tmp_path, dask__address=cluster.scheduler_address, progress=kill)
    assert not killed[0].is_running()
    assert ours["train"].metrics == theirs["train"].metrics
    assert np.array_equal(ours["train"].predictor.model.theta, theirs["train"].predictor.model.theta)


def test_a_cluster_of_our_own_is_on_loopback_and_leaves_nothing_behind(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    here, environment = psutil.Process(), dict(os.environ)

    def listening(process):
        return {each.laddr for each in process.net_connections() if each.status == psutil.CONN_LISTEN}

    before = listening(here)
    with clustered(DaskSettings(workers=1), room=0) as engine:
        (worker,) = map(psutil.Process, engine.map(lambda _: os.getpid(), [0]))
        opened = (listening(here) | listening(worker)) - before
        worker.send_signal(signal.SIGINT)  # as a terminal's Ctrl-C does to every process
        assert list(engine.map(lambda _: os.getpid(), [0])) == [worker.pid]
    assert worker != here
    assert {address.ip for address in opened} == {"127.0.0.1"}
    assert not worker.is_running()
    assert not listening(here) & opened
    assert os.environ == environment


def test_an_unreachable_scheduler_is_named(path, tmp_path):
    with closing(socket.create_server(("127.0.0.1", 0))) as ours:
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
    with pytest.raises(InputError, match=f"No Dask scheduler answers at {address}.*dask.address"):
        linear(path, tmp_path, dask__address=address, dask__timeout=0.3)


def test_a_scheduler_that_goes_away_is_named(tmp_path):
    with local_cluster(1, tmp_path, processes=False, protocol="tcp") as doomed:
        engine = clustered(DaskSettings(address=doomed.scheduler_address, timeout=1), room=0)
        with pytest.raises(InputError, match="stopped answering"), engine as connected:
            doomed.close()
            list(connected.map(abs, [1]))


def test_a_cluster_without_workers_is_given_up_on(path, tmp_path):
    with local_cluster(0, tmp_path) as empty, pytest.raises(InputError, match="dask worker tcp://"):
        linear(path, tmp_path, dask__address=empty.scheduler_address, dask__patience=0.1)
