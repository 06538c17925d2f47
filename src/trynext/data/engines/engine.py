"""What runs a function on every piece of a table: threads here, or a cluster's workers."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, TypeVar

from trynext.data.engines.memory import add
from trynext.progress import Progress, silent

Result = TypeVar("Result")


def total(sums: Iterable[Any]) -> Any:
    """The sum of those that are not None."""
    present = (part for part in sums if part is not None)
    return reduce(add, present, next(present, None))


@dataclass(kw_only=True)
class Engine(ABC):
    """Arguments come as in the built-in `map`: sequences with one entry for each piece."""

    name: str = "memory"  # as in the key `engine`
    progress: Progress = silent
    scratch: str | None = None  # the folder for rows that wait between passes; None is the system's
    room: float = 0  # bytes of prepared rows that all processes together may keep
    doing: str = "Reading"  # what the progress bar says
    passes: int = 0

    @property
    @abstractmethod
    def width(self) -> int:
        """How many pieces are worked on at once."""

    @abstractmethod
    def hold(self, make: Callable[..., Any], *arguments: Sequence[Any]) -> list[Any]:
        """An object for each piece, which lives where that piece is worked on and can be made again.

        As an argument of `hold` or `map`, each entry of the result stands for its object.
        """

    @abstractmethod
    def _start(self, number: int, function: Callable[..., Result], *arguments: Any) -> Callable[[], Result]:
        """Begin the work on one piece. Calling the result waits for it."""

    def map(self, function: Callable[..., Result], *arguments: Sequence[Any]) -> Iterator[Result]:
        """Results in the pieces' order."""
        self.passes += 1
        calls = list(zip(*arguments, strict=True))
        started: deque[Callable[[], Result]] = deque()
        for done in range(len(calls)):
            # Only a few pieces run ahead, so that their results never pile up.
            for number in range(done + len(started), min(done + 3 * self.width, len(calls))):
                started.append(self._start(number, function, *calls[number]))
            if len(calls) > 1:
                self.progress(f"{self.doing} (pass {self.passes})", done / len(calls))
            yield started.popleft()()

    def map_reduce(self, summarise: Callable[[Any], Any], pieces: Sequence[Any]) -> Any:
        """The `total` over held pieces."""
        return total(self.map(summarise, pieces))


@dataclass(kw_only=True)
class Local(Engine):
    """This process: its pool of threads or, without one, the calling thread."""

    pool: ThreadPoolExecutor | None = None
    threads: int = 1

    @property
    def width(self) -> int:
        return self.threads

    def hold(self, make: Callable[..., Any], *arguments: Sequence[Any]) -> list[Any]:
        return list(map(make, *arguments))

    def _start(self, number: int, function: Callable[..., Result], *arguments: Any) -> Callable[[], Result]:
        if self.pool is None:
            return partial(function, *arguments)
        return self.pool.submit(function, *arguments).result


@contextmanager
def threaded(threads: int, **options: Any) -> Iterator[Engine]:
    from threadpoolctl import threadpool_limits

    pool = ThreadPoolExecutor(threads)
    try:
        with threadpool_limits(1):  # the pieces already keep every core busy
            yield Local(pool=pool, threads=threads, **options)
    finally:
        pool.shutdown(cancel_futures=True)
