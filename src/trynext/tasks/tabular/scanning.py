"""Opening the user's table on the engine that the settings ask for, or that its size calls for."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

from trynext.data.engines.engine import Engine, threaded
from trynext.data.engines.scan import Scan, held, scan_of
from trynext.data.table import ColumnFormat, Table
from trynext.errors import InputError
from trynext.numerics.threads import cores
from trynext.settings import Settings
from trynext.tasks.job import Job
from trynext.tasks.tabular.given_split import part_files

Opened = TypeVar("Opened")

MB = 2**20
# Each thread holds a chunk of rows, and beyond this many they only wait for the interpreter's lock.
MOST_THREADS = 8
# Tables seldom grow more than this on reading, so a small file is not opened to estimate its size.
MOST_EXPANSION = 40


def _opened(read: Callable[..., Opened], settings: Settings) -> Opened:
    """Groups keep their spelling. Dropped columns keep their kinds, on which the split rests, if they can."""
    from trynext.tasks.tabular.part_files import open_files

    files, split = open_files(settings), settings.split
    as_text = {split.group, split.column} - {None, split.time}
    try:
        return read(files, settings.read, as_text=as_text)
    except InputError:
        if not settings.data.drop:
            raise
    return read(files, settings.read, as_text=as_text | (set(settings.data.drop) - {split.time}))


def without_dropped(table: Table, drop: Collection[str]) -> Table:
    """The table as later stages may see it."""
    columns = {name: column for name, column in table.columns.items() if name not in drop}
    return replace(table, columns=columns, notes=notes_without(table.notes, drop))


def notes_without(notes: Iterable[str], drop: Collection[str]) -> tuple[str, ...]:
    """A note on how a column was read may quote its cells."""
    return tuple(note for note in notes if not any(repr(name) in note for name in drop))


def table_of(job: Job) -> Table:
    """All of the table, in memory."""
    from trynext.data.readers.reading import read_parts
    from trynext.tasks.tabular.part_files import with_part_files

    return (
        _opened(read_parts, job.settings) if job.table is None else with_part_files(job.table, job.settings)
    )


def engine_name(job: Job) -> str:
    settings = job.settings
    if settings.engine != "auto":
        return settings.engine
    if settings.dask.address is not None:
        return "dask"
    paths = [Path(str(path)) for path in (settings.data.path, *part_files(settings).values())]
    limit = settings.stream.above_mb * MB
    if job.table is not None or (
        all(map(Path.is_file, paths)) and sum(path.stat().st_size for path in paths) * MOST_EXPANSION < limit
    ):
        return "memory"
    from trynext.data.readers.reading import size_of
    from trynext.tasks.tabular.part_files import open_files

    size = size_of(open_files(settings))
    return "stream" if 8 * size.rows * size.columns > limit else "memory"


def open_engine(job: Job, name: str) -> AbstractContextManager[Engine]:
    stream, dask = job.settings.stream, job.settings.dask
    remote = name == "dask" and dask.address is not None
    # The system's temporary folder is often in memory, so rows wait beside the run where they can.
    scratch = stream.folder or (None if remote else str(job.out))
    options: dict[str, Any] = {"progress": job.progress, "scratch": scratch, "room": stream.keep_mb * MB}
    if name != "dask":
        return threaded(min(cores(), MOST_THREADS), name=name, **options)
    if find_spec("distributed") is None:
        raise InputError(
            "engine=dask needs Dask. Install trynext with its `dask` extra, or set engine=stream."
        )
    from trynext.data.engines.cluster import clustered

    job.progress("Connecting to Dask" if remote else "Starting a Dask cluster")
    path = Path(str(job.settings.data.path)).expanduser().absolute() if job.table is None else None
    return clustered(dask, path=path, name=name, **options)


@contextmanager
def open_scan(
    job: Job,
    name: str,
    table: Table | None,
    starts: tuple[int, ...] | None,
    formats: tuple[ColumnFormat, ...] = (),
) -> Iterator[Scan]:
    """Of `table`, or else of the user's files. `starts` and `formats` come from an earlier scan."""
    settings = job.settings
    piece_bytes = int(settings.stream.piece_mb * MB)
    if table is not None and name == "memory" and 8 * len(table) * len(table.columns) <= piece_bytes:
        yield held(table, cells=piece_bytes // 8)
    elif table is not None:
        with open_engine(job, name) as engine:
            yield held(table, engine, piece_bytes // 8)
    else:
        from trynext.data.readers.pieces import pieces_of

        found = _opened(partial(pieces_of, piece_bytes=piece_bytes), settings)
        with open_engine(job, name) as engine:
            yield scan_of(engine, found.pieces, formats or found.formats, starts, notes=tuple(found.notes))


def open_table(job: Job) -> AbstractContextManager[Scan]:
    name = engine_name(job)
    return open_scan(job, name, table_of(job) if name == "memory" or job.table is not None else None, None)
