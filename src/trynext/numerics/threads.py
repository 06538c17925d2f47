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
    """The threads that this process may keep busy. Launchers and schedulers set OMP_NUM_THREADS."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return max(int(asked), 1) if asked.isdecimal() else os.cpu_count() or 1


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
