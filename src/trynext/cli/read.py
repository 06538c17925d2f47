"""`trynext read`: the words in photos."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from trynext.cli.photo_model import add_model, load_reader
from trynext.contracts.errors import InputError
from trynext.contracts.wording import counted
from trynext.numerics.threads import cores

MOST_THREADS = 4  # each may hold a very large photo


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument("photos", type=Path, nargs="+", metavar="PHOTO | FOLDER")
    parser.add_argument("--jsonl", action="store_true", help="print the format of labels.jsonl")
    parser.add_argument("--draw", type=Path, metavar="DIR", help="save each photo there with its boxes drawn")


def _named(given: list[Path]) -> dict[Path, str]:
    """Each photo and what to call it: its file's name, or its path where names clash."""
    from trynext.tables.photos import SUFFIXES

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


def _drawings(names: dict[Path, str], folder: Path) -> dict[Path, Path]:
    places = {path: folder / f"{name.replace('/', '_')}.boxes.jpg" for path, name in names.items()}
    if taken := next((place for place in places.values() if place.exists()), None):
        raise InputError(f"--draw would overwrite {taken}. Remove it, or choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    return places


def run(arguments: Namespace) -> int:
    reader = load_reader(arguments)
    import cv2
    from threadpoolctl import threadpool_limits

    from trynext.ocr.photo import open_photo
    from trynext.ocr.pictures import annotated

    names = _named(arguments.photos)
    drawings = _drawings(names, arguments.draw) if arguments.draw else {}

    def printed(path: Path) -> str | InputError:
        try:
            photo = open_photo(path)
        except InputError as error:
            return error
        lines = reader.lines(photo)
        words = [word for line in lines for word in line]
        if drawings:
            annotated(photo, words).save(drawings[path], quality=90)
        if arguments.jsonl:
            records = [word.to_json() | {"conf": round(word.confidence, 3)} for word in words]
            return json.dumps({"image": names[path], "words": records})
        texts = ["  " + " ".join(word.text for word in line) for line in lines]
        return "\n".join([names[path].encode(errors="replace").decode(), *texts])

    # Photos are read side by side, which wastes none of the time that threads within one spend waiting.
    cv2.setNumThreads(1)
    pool, failed = ThreadPoolExecutor(min(cores(), MOST_THREADS)), 0
    try:
        with threadpool_limits(1):
            for result in pool.map(printed, names):
                if isinstance(result, InputError):
                    failed += 1
                    print(f"trynext: {result}", file=sys.stderr)
                else:
                    print(result, flush=True)
    finally:
        pool.shutdown(cancel_futures=True)
    if failed and len(names) > 1:
        print(f"trynext: {failed:,} of {counted(len(names), 'file')} could not be read.", file=sys.stderr)
    return 2 if failed else 0
