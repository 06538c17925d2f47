"""DVC's first stage: check everything, then write down what each later stage depends on."""

import json
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from trynext.errors import InputError
from trynext.pipeline.checks import check_columns, data_files, located
from trynext.pipeline.dvc.declared import config_deps
from trynext.pipeline.dvc.dvc_yaml import CONFIG, HASHES, OCR_DEMO, TABLES, UNRECORDED, WORK, Chain, data_dep
from trynext.pipeline.fingerprints import code_hash, data_hash
from trynext.pipeline.hydra.composition import compose
from trynext.pipeline.params import read_params
from trynext.pipeline.project import tracking_root
from trynext.pipeline.publishing import read_record, replace_text
from trynext.pipeline.stage_table import declared
from trynext.pipeline.stages import stage_modules
from trynext.settings import Settings
from trynext.tasks.task import load_task


def _write_tickets(chain: Chain, settings: Settings, data: str, links: dict[str, str]) -> None:
    tickets: dict[str, dict[str, Any]] = {}
    for stage in chain.stages:
        sections = declared(stage, settings)
        code = code_hash(stage_modules(stage.name, load_task(settings.task)), sections)
        tickets[stage.name] = {"settings": sections, "code": code}
    tickets["report"]["links"] = links
    sections = {**tickets["report"]["settings"], "track": msgspec.to_builtins(settings.track)}
    tickets["track"] = {"settings": sections}
    for name, ticket in tickets.items():
        content = {"chain": chain.name, "stage": name, "data": data, **ticket}
        Path(CONFIG, f"{chain.step(name)}.json").write_text(json.dumps(content, indent=1) + "\n")
    if (receipt := Path(WORK, chain.step("track"))).joinpath(UNRECORDED).exists():
        shutil.rmtree(receipt)  # so that DVC tries again


def _warn_of_undeclared_data(settings: Settings) -> None:
    deps = config_deps(Path("dvc.yaml"))
    for key, path in data_files(settings).items():
        if data_dep(key) not in deps and path not in deps:
            print(
                f"trynext: DVC does not know that the pipeline reads {path}, so it neither versions edits to"
                f' it nor makes it first. In dvc.yaml, add "{data_dep(key)}" to the deps of `config`.',
                file=sys.stderr,
            )


def configure(chains: Sequence[Chain]) -> None:
    settings = compose(read_params(Path("params.yaml")))
    _warn_of_undeclared_data(settings)
    # A queued experiment's copy of the project lacks data that neither git nor DVC holds.
    settings = check_columns(located(settings, tracking_root()))
    photos = settings.task == "ocr"
    if OCR_DEMO not in chains and photos == (TABLES in chains):
        raise InputError(
            f"This project's dvc.yaml has no stages for task={settings.task}."
            f" Make one that has: trynext init DIR DATA task={settings.task}"
        )
    if chains != [TABLES]:
        from trynext.ocr.options import OcrOptions

        OcrOptions.of(settings.ocr_options)
    Path(CONFIG).mkdir(parents=True, exist_ok=True)
    memo = read_record(Path(HASHES), dict[str, str])
    data = data_hash(settings, memo)
    replace_text(Path(HASHES), json.dumps(memo))
    for chain in chains:
        if chain is OCR_DEMO and not photos:
            demo = replace(Settings(), task="ocr", ocr=settings.ocr, ocr_options=settings.ocr_options)
            _write_tickets(chain, replace(demo, track=settings.track), data_hash(demo), {})
        else:
            beside = chain is TABLES and OCR_DEMO in chains
            _write_tickets(
                chain,
                settings,
                data,
                {"Photo OCR and its ceiling analysis": "ocr/report.html"} if beside else {},
            )
