"""Independent single-threaded jobs, run side by side.

This suits shared cores better than threads inside one job, which spin while they wait for each other,
and no result depends on the number of threads.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def cores() -> int:
    """The threads that this process may keep busy: its CPU affinity, or OMP_NUM_THREADS if that is less."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(min(int(asked), allowed), 1) if asked.isdecimal() else allowed


def side_by_side(job: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`job(item)` for each item, started in order. It pays where jobs release the interpreter's lock."""
    workers = min(cores(), len(items))
    if workers <= 1:
        return [job(item) for item in items]
    pool = ThreadPoolExecutor(workers)
    try:
        return list(pool.map(job, items))
    finally:
        pool.shutdown(cancel_futures=True)
