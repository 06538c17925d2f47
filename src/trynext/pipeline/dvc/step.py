"""One DVC stage in a process of its own. Outcomes pass between stages through work/."""

import json
import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from trynext.errors import InputError
from trynext.persistence import codec
from trynext.pipeline.display import Terminal
from trynext.pipeline.dvc.dvc_yaml import CHAINS, CONFIG, HASHES, TABLES, UNRECORDED, WORK, Chain
from trynext.pipeline.launch import add_timings, show_result, track
from trynext.pipeline.mlflow.tracking import prepare
from trynext.pipeline.moved_rows import warn_of_moved_rows
from trynext.pipeline.publishing import read_record
from trynext.pipeline.runner import Run
from trynext.pipeline.stage_table import PipelineStage
from trynext.settings import Settings
from trynext.tasks.outcomes import Outcome


def _load(run: Run, chain: Chain, names: tuple[str, ...]) -> None:
    run.outcomes |= {name: codec.read(Path(WORK, chain.step(name)), trust=True) for name in names}


def _move(source: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    shutil.rmtree(destination, ignore_errors=True)  # DVC has done so, unless the stage is run by hand
    source.replace(destination)


def _fill_in(files: Path, stage: PipelineStage) -> None:
    """DVC insists on every declared output, even one that does not apply to the task."""
    for path in (files / name for name in stage.files if not (files / name).exists()):
        if path.suffix:
            path.write_text("{}\n" if path.suffix == ".json" else "not applicable\n")
        else:
            path.mkdir()
            (path / "not-applicable").touch()


def _compute(run: Run, chain: Chain, stage: PipelineStage, applies: bool) -> None:
    with TemporaryDirectory(dir=WORK, prefix=".building-") as draft:
        files, kept = Path(draft, "files"), Path(draft, "outcome")
        files.mkdir()
        with run.timed(stage.name, stage.doing):
            _load(run, chain, stage.inputs)
            run.outcomes[stage.name] = run.compute(stage, files) if applies else Outcome()
            codec.write(run.outcomes[stage.name], kept)
            _fill_in(files, stage)
        if unknown := {path.name for path in files.iterdir()}.difference(stage.files):
            raise KeyError(f"The stage table does not list {sorted(unknown)} among {stage.name}'s files.")
        for name in stage.files:
            _move(files / name, Path(chain.reports, name))
        _move(kept, Path(WORK, chain.step(stage.name)))
    if applies and stage.name == "split":
        warn_of_moved_rows(run.settings, run.outcomes, Path(WORK))


def _track(run: Run, chain: Chain, applies: bool) -> None:
    recorded = True
    if applies:
        prepare(run.settings)
        _load(run, chain, chain.stages[-1].inputs)
        name = os.environ.get("DVC_EXP_NAME", "dvc repro")
        show_result(run, Path(chain.reports))
        recorded = track(run, Path(chain.reports), name, {})
    receipt = Path(WORK, chain.step("track"))
    receipt.mkdir(exist_ok=True)
    (receipt / ("done" if recorded else UNRECORDED)).touch()


def run_step(step: str) -> None:
    path = Path(CONFIG, f"{step}.json")
    if not path.exists():
        raise InputError(f"No stage called {step} has been configured here. Run `dvc repro`.")
    ticket = json.loads(path.read_bytes())
    chain, settings = CHAINS[ticket["chain"]], msgspec.convert(ticket["settings"], Settings)
    run = Run(settings, "dvc repro", links=ticket.get("links", {}), display=Terminal())
    run.data, run.hashes = ticket["data"], read_record(Path(HASHES), dict[str, str])
    applies = (settings.task == "ocr") != (chain is TABLES)
    if ticket["stage"] == "track":
        _track(run, chain, applies)
    else:
        _compute(run, chain, next(stage for stage in chain.stages if stage.name == ticket["stage"]), applies)
    # Times differ from run to run, so they are kept out of DVC's outputs.
    add_timings(Path(chain.reports), run.timings)
