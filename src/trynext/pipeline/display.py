"""Progress in the terminal."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress


class Display:
    """Shows nothing, for Python callers and the jobs of a sweep."""

    @contextmanager
    def step(self, doing: str) -> Iterator[None]:
        yield

    def progress(self, text: str, share: float | None = None, /) -> None:
        pass


class Terminal(Display):
    """A spinner for the step under way and a line for each that is done, on standard error."""

    def __init__(self) -> None:
        from rich.console import Console

        self.console = Console(stderr=True, markup=False, highlight=False, emoji=False)
        self.bar: Progress | None = None

    @contextmanager
    def step(self, doing: str) -> Iterator[None]:
        start = time.perf_counter()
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
            task.fields["text"] = text
