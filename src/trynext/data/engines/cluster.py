"""The Dask engine. A piece stays with one worker, which reads it for itself and keeps it between passes.

Pieces are dealt into one lane for each thread of the cluster. A sum is one task for each lane, so a
pass exchanges one set of parameters and one sum with each thread, however many rows it has.
"""

import logging
import os
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import dask
from distributed import Client, Future, KilledWorker, LocalCluster
from distributed.utils import silence_logging_cmgr

from trynext import __version__
from trynext.data.engines.engine import Engine, Result, total
from trynext.errors import InputError
from trynext.numerics.threads import cores
from trynext.settings.scale import DaskSettings

POLL_SECONDS = 0.5
# A piece that has outlived this many workers is taken to be what kills them.
MOST_LOSSES = 3
# Dask's own setting makes malloc return every array to the system, and page faults then double a pass's time.
WORKER_ENVIRONMENT = {
    "MALLOC_TRIM_THRESHOLD_": str(64 * 2**20),
    "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
}

# The scheduler shares the workers' cores, and pinned tasks without a dashboard need none of this.
NO_HOUSEKEEPING = {
    "distributed.scheduler.active-memory-manager.start": False,
    "distributed.scheduler.work-stealing": False,
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "60s",
}


@dataclass(eq=False)
class _Held:
    """How to make an object on a worker. The worker forgets the object when this is forgotten."""

    make: Callable[..., Any]
    arguments: tuple[Any, ...]
    made: dict[str, Future] = field(default_factory=dict)  # by worker


def _total_of(summarise: Callable[[Any], Any], *pieces: Any) -> Any:
    return total(map(summarise, pieces))


@dataclass(kw_only=True)
class Cluster(Engine):
    """Tasks are pinned, since a stolen task would read its piece again. So recovery is done here too."""

    client: Client
    patience: float
    threads: dict[str, int] = field(default_factory=dict)  # of each living worker
    owners: dict[int, str] = field(default_factory=dict)  # the worker of each lane
    lanes: int = 0  # fixed at the first roll call, so that a lost worker changes no order of addition

    @property
    def width(self) -> int:
        return self.lanes

    def roll_call(self) -> None:
        deadline = time.monotonic() + self.patience
        while not (threads := self.client.nthreads()):
            if time.monotonic() > deadline:
                raise InputError(
                    f"The Dask cluster has had no worker for {self.patience:g} s. Start some with"
                    f" `dask worker {self.client.scheduler.address}`, or raise dask.patience."
                )
            self.progress("Waiting for a Dask worker")
            time.sleep(POLL_SECONDS)
        self.threads, self.lanes = threads, self.lanes or sum(threads.values())
        self.owners = {lane: worker for lane, worker in self.owners.items() if worker in threads}

    def _owner(self, lane: int) -> str:
        if lane not in self.owners:
            load = Counter(self.owners.values())
            self.owners[lane] = min(self.threads, key=lambda worker: load[worker] / self.threads[worker])
        return self.owners[lane]

    def _submit(self, worker: str, function: Callable[..., Any], arguments: Sequence[Any]) -> Future:
        for held in arguments:
            if isinstance(held, _Held) and worker not in held.made:
                held.made = {worker: self._submit(worker, held.make, held.arguments)}
        arguments = [value.made[worker] if isinstance(value, _Held) else value for value in arguments]
        return self.client.submit(function, *arguments, workers=[worker], pure=False)

    def hold(self, make: Callable[..., Any], *arguments: Sequence[Any]) -> list[Any]:
        return [_Held(make, values) for values in zip(*arguments, strict=True)]

    def _start(self, number: int, function: Callable[..., Result], *arguments: Any) -> Callable[[], Result]:
        def submit() -> tuple[str, Future]:
            worker = self._owner(number % self.lanes)
            return worker, self._submit(worker, function, arguments)

        return partial(self._result, submit, *submit())

    def map_reduce(self, summarise: Callable[[Any], Any], pieces: Sequence[Any]) -> Any:
        self.passes += 1
        self.progress(f"{self.doing} (pass {self.passes})")
        lanes = range(min(self.lanes, len(pieces)))
        started = [self._start(k, partial(_total_of, summarise), *pieces[k :: self.lanes]) for k in lanes]
        return total(result() for result in started)

    def _result(self, submit: Callable[[], tuple[str, Future]], worker: str, future: Future) -> Any:
        for _ in range(MOST_LOSSES):
            while worker in self.threads:
                try:
                    return future.result(POLL_SECONDS)
                except (TimeoutError, KilledWorker):
                    self.roll_call()
            worker, future = submit()
        raise InputError(
            "Dask workers keep dying on one piece of the table, most likely for lack of memory. Give them"
            " more, or lower stream.piece_mb and stream.keep_mb."
        )


def _is_not_a_lost_result(record: logging.LogRecord) -> bool:
    return "AllExit" not in record.getMessage()


def _start_here(stack: ExitStack, options: DaskSettings) -> Client:
    stack.enter_context(dask.config.set(NO_HOUSEKEEPING))
    workers = options.workers or cores()
    # Dask writes its workers' environment into ours, which would leave the later stages with one thread.
    stack.enter_context(patch.dict(os.environ, WORKER_ENVIRONMENT))
    cluster = LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # its health pages have no off switch
        security=True,  # keys made for this run, so that the machine's other users cannot submit code
        memory_limit=0,
        preload=["import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)"],  # Ctrl-C is ours to handle
        local_directory=stack.enter_context(TemporaryDirectory()),
        silence_logs=logging.CRITICAL,
    )
    return Client(stack.enter_context(cluster), set_as_default=False)


def _connect(options: DaskSettings) -> Client:
    try:
        return Client(options.address, timeout=options.timeout, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(
            f"No Dask scheduler answers at {options.address} ({error}). Check dask.address, start one with"
            " `dask scheduler`, or set dask.address=null to start a cluster on this machine."
        ) from error


def _check_versions(client: Client) -> None:
    def installed() -> str:  # nested, so that it is sent by value to workers that lack trynext
        import trynext

        return trynext.__version__

    for worker, version in client.run(installed, on_error="return").items():
        if version != __version__:
            raise InputError(
                f"The Dask worker at {worker} does not have trynext {__version__} ({version})."
                " Install the same version on every worker."
            )


def _check_path(client: Client, path: Path) -> None:
    for worker, exists in client.run(Path.exists, path, on_error="return").items():
        if exists is not True:
            raise InputError(
                f"The Dask worker at {worker} cannot see {path}. Workers read the table for themselves, so"
                " put it on a drive that they all mount at the same path."
            )


@contextmanager
def clustered(
    settings: DaskSettings, room: float, path: Path | None = None, **options: Any
) -> Iterator[Engine]:
    """`room` is for each worker, and `path` is what they will read."""
    with ExitStack() as stack:
        # Dask logs tracebacks for losses that are recovered from, or reported in plain words, here.
        stack.enter_context(silence_logging_cmgr(logging.CRITICAL))
        logging.getLogger("asyncio").addFilter(_is_not_a_lost_result)
        client = _connect(settings) if settings.address else _start_here(stack, settings)
        engine = Cluster(client=stack.enter_context(client), patience=settings.patience, **options)
        engine.roll_call()
        _check_versions(client)
        if path is not None:
            _check_path(client, path)
        engine.room = room * len(engine.threads)
        try:
            yield engine
        except Exception as error:
            if client.status == "running":
                raise
            raise InputError(
                "The Dask scheduler stopped answering during the run. Start it again, and run again."
            ) from error
