"""`trynext ceiling`: the weakest stage of an OCR model, on all of a folder of labelled photos."""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from trynext.cli.photo_model import add_model, load_reader


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="photos and their labels.jsonl")
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="for ceiling.json and the report"
    )
    parser.add_argument("--no-track", action="store_true", help="do not record it in MLflow")


def run(arguments: Namespace) -> None:
    reader = load_reader(arguments)
    from trynext.ocr.folder import PhotoFolder
    from trynext.pipeline.ceiling import publish
    from trynext.pipeline.display import Terminal
    from trynext.pipeline.runner import Run
    from trynext.report.ocr.ceiling import ocr_outcome
    from trynext.settings import Settings
    from trynext.tasks.ocr.ceiling import analyse, has_character_boxes

    folder = PhotoFolder.open(arguments.folder)
    rows, names = range(len(folder.records)), [record["image"] for record in folder.records]
    separate = has_character_boxes(map(folder.labels, rows))
    settings = Settings(task="ocr").changed(
        {"data.path": str(folder.path), "track.enabled": not arguments.no_track}
    )
    command = shlex.join(map(str, ["trynext", "ceiling", arguments.run, folder.path, "--out", arguments.out]))
    this = Run(settings, command, display=Terminal())
    publish(
        this,
        lambda: ocr_outcome(
            analyse(
                reader,
                folder.photos(rows),
                names,
                separate,
                "photo",
                folder.groups().tolist(),
                this.display.progress,
            )
        ),
        arguments.out,
        show=True,
    )
