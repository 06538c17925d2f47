"""`trynext read`: the words in photos."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from trynext.cli.photo_model import add_model, load_reader
from trynext.errors import InputError
from trynext.formatting import counted
from trynext.numerics.threads import cores

MOST_THREADS = 4  # each may hold a very large photo


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument("photos", type=Path, nargs="+", metavar="PHOTO | FOLDER")
    parser.add_argument("--jsonl", action="store_true", help="print the format of labels.jsonl")
    parser.add_argument("--draw", type=Path, metavar="DIR", help="save each photo there with its boxes drawn")


def _named(given: list[Path]) -> dict[Path, str]:
    """Each photo and what to call it: its file's name, or its path where names clash."""
    from trynext.data.readers.photos import SUFFIXES

    paths: list[Path] = []
    for path in given:
        if not path.is_dir():
            paths.append(path)
            continue
        found = [file for file in path.iterdir() if file.suffix.lower() in SUFFIXES and file.name[0] != "."]
        if not found:
            raise InputError(
                f"{path} holds no photos ({', '.join(sorted(SUFFIXES))}). Name the folder that does."
            )
        paths += sorted(found)
    uses = Counter(path.name for path in set(paths))
    return {path: path.name if uses[path.name] == 1 else path.as_posix() for path in paths}


class _Page(NamedTuple):
    path: Path
    name: str
    number: int | None = None  # from 1, in a file of several pages


def _pages(path: Path, name: str) -> list[_Page]:
    from trynext.data.readers.photos import page_count

    with suppress(InputError):  # reported when the photo's turn comes
        if (count := page_count(path)) > 1:
            return [_Page(path, name, number) for number in range(1, count + 1)]
    return [_Page(path, name)]


def _title(page: _Page) -> str:
    return f"{page.name} page {page.number}" if page.number else page.name


def _drawings(pages: list[_Page], folder: Path) -> dict[_Page, Path]:
    places = {page: folder / f"{_title(page).replace('/', '_')}.boxes.jpg" for page in pages}
    if taken := next((place for place in places.values() if place.exists()), None):
        raise InputError(f"--draw would overwrite {taken}. Remove it, or choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    return places


def run(arguments: Namespace) -> int:
    reader = load_reader(arguments)
    import cv2
    from threadpoolctl import threadpool_limits

    from trynext.ocr.photo import open_photo
    from trynext.report.ocr.pictures import annotated

    pages = [page for path, name in _named(arguments.photos).items() for page in _pages(path, name)]
    drawings = _drawings(pages, arguments.draw) if arguments.draw else {}

    def printed(page: _Page) -> str | InputError:
        try:
            photo = open_photo(page.path, page=(page.number or 1) - 1)
        except InputError as error:
            return error
        lines = reader.lines(photo)
        words = [word for line in lines for word in line]
        if drawings:
            annotated(photo, words).save(drawings[page], quality=90)
        if arguments.jsonl:
            records = [word.to_json() | {"conf": round(word.confidence, 3)} for word in words]
            numbered = {"page": page.number} if page.number else {}
            return json.dumps({"image": page.name, **numbered, "words": records})
        texts = ["  " + " ".join(word.text for word in line) for line in lines]
        return "\n".join([_title(page).encode(errors="replace").decode(), *texts])

    # Photos are read side by side, which wastes none of the time that threads within one spend waiting.
    cv2.setNumThreads(1)
    pool, failed = ThreadPoolExecutor(min(cores(), MOST_THREADS)), 0
    try:
        with threadpool_limits(1):
            for result in pool.map(printed, pages):
                if isinstance(result, InputError):
                    failed += 1
                    print(f"trynext: {result}", file=sys.stderr)
                else:
                    print(result, flush=True)
    finally:
        pool.shutdown(cancel_futures=True)
    if failed and len(pages) > 1:
        print(f"trynext: {failed:,} of {counted(len(pages), 'file')} could not be read.", file=sys.stderr)
    return 2 if failed else 0
