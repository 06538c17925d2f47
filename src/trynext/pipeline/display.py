"""Progress in the terminal."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from trynext.formatting import printable

if TYPE_CHECKING:
    from rich.progress import Progress

# A log has no spinner, and gets a line of progress after this many seconds without one.
QUIET_SECONDS = 5


class Display:
    """Shows nothing, for Python callers and the jobs of a sweep."""

    @contextmanager
    def step(self, doing: str) -> Iterator[None]:
        yield

    def progress(self, text: str, share: float | None = None, /) -> None:
        pass

    def finished(self, stage: str, outcomes: Mapping[str, Any]) -> None:
        pass


class Terminal(Display):
    """A spinner for the step under way and a line for each that is done, on standard error."""

    def __init__(self) -> None:
        from rich.console import Console

        self.console = Console(stderr=True, markup=False, highlight=False, emoji=False)
        self.bar: Progress | None = None
        self.doing, self.last_line = "", time.perf_counter()

    @contextmanager
    def step(self, doing: str) -> Iterator[None]:
        start = time.perf_counter()
        self.doing, self.last_line = doing, start
        with self._spinner(doing):
            yield
        self.console.print(f"{doing:<30}{time.perf_counter() - start:6.1f} s", style="dim")

    @contextmanager
    def _spinner(self, doing: str) -> Iterator[None]:
        if not self.console.is_terminal:
            yield
            return
        from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

        columns = (
            SpinnerColumn(),
            TextColumn("{task.description}"),
            BarColumn(20),
            TimeElapsedColumn(),
            TextColumn("{task.fields[text]}", style="dim", markup=False),
        )
        with Progress(*columns, console=self.console, transient=True, refresh_per_second=5) as self.bar:
            self.bar.add_task(doing, total=None, text="")
            yield

    def progress(self, text: str, share: float | None = None, /) -> None:
        if self.bar is not None:
            task = self.bar.tasks[0]
            task.total, task.completed = (None, 0) if share is None else (1, min(share, 0.999))
            task.fields["text"] = printable(text)
        elif time.perf_counter() - self.last_line > QUIET_SECONDS:
            self.last_line = time.perf_counter()
            done = "" if share is None else f" ({min(share, 1):.0%})"
            self.console.print(printable(f"{self.doing}: {text}{done}"), style="dim", soft_wrap=True)

    def finished(self, stage: str, outcomes: Mapping[str, Any]) -> None:
        from trynext.report.terminal import first_result

        if line := first_result(stage, outcomes):
            self.console.print(line)
