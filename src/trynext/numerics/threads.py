"""Threads: independent single-threaded jobs run in parallel, with BLAS held to one thread.

This suits shared cores better than threads inside one job, which spin while they wait for each other: on a
busy machine a product of 50 microseconds can take 4 milliseconds. No result depends on the number of threads.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import Lock
from typing import TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")


def cores() -> int:
    """The threads that this process may keep busy: its CPU affinity, or OMP_NUM_THREADS if that is less."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(min(int(asked), allowed), 1) if asked.isdecimal() else allowed


def thread_map(job: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`job(item)` for each item, started in order. It pays where jobs release the interpreter's lock."""
    workers = min(cores(), len(items))
    if workers <= 1:
        return [job(item) for item in items]
    pool = ThreadPoolExecutor(workers)
    try:
        return list(pool.map(job, items))
    finally:
        pool.shutdown(cancel_futures=True)


_controller = cache(ThreadpoolController)  # finding the libraries takes a millisecond
_lock, _limit = Lock(), ExitStack()
_users = 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the whole process's, so it is lifted only when the last thread that wants it is done."""
    global _users
    with _lock:
        if _users == 0:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if _users == 0:
                _limit.close()
