"""DVC's first stage: check everything, then write down what each later stage depends on."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from trynext.contracts.errors import InputError
from trynext.contracts.settings import Settings
from trynext.pipeline.checks import check_columns, located
from trynext.pipeline.composition import compose
from trynext.pipeline.dvc_file import CONFIG, OCR_DEMO, TABLES, UNRECORDED, WORK, Chain
from trynext.pipeline.fingerprints import code_hash, data_hash, stage_modules
from trynext.pipeline.params import read_params
from trynext.pipeline.project import tracking_root
from trynext.pipeline.publishing import replace_text
from trynext.pipeline.table import declared

HASHES = Path(WORK, "data-hashes.json")


def _write_tickets(chain: Chain, settings: Settings, data: str, links: dict[str, str]) -> None:
    tickets: dict[str, dict[str, Any]] = {}
    for stage in chain.stages:
        sections = declared(stage, settings)
        code = code_hash(stage_modules(stage.name, settings.task), sections)
        tickets[stage.name] = {"settings": sections, "code": code}
    tickets["report"]["links"] = links
    sections = {**tickets["report"]["settings"], "track": msgspec.to_builtins(settings.track)}
    tickets["track"] = {"settings": sections}
    for name, ticket in tickets.items():
        content = {"chain": chain.name, "stage": name, "data": data, **ticket}
        Path(CONFIG, f"{chain.step(name)}.json").write_text(json.dumps(content, indent=1) + "\n")
    if (receipt := Path(WORK, chain.step("track"))).joinpath(UNRECORDED).exists():
        shutil.rmtree(receipt)  # so that DVC tries again


def configure(chains: Sequence[Chain]) -> None:
    # A queued experiment's copy of the project lacks data that git does not hold.
    settings = located(compose(read_params(Path("params.yaml"))), tracking_root())
    check_columns(settings)
    photos = settings.task == "ocr"
    if OCR_DEMO not in chains and photos == (TABLES in chains):
        raise InputError(
            f"This project's dvc.yaml has no stages for task={settings.task}."
            f" Make one that has: trynext init DIR DATA task={settings.task}"
        )
    if chains != [TABLES]:
        from trynext.ocr.options import Options

        Options.of(settings.ocr_options)
    Path(CONFIG).mkdir(parents=True, exist_ok=True)
    memo = json.loads(HASHES.read_bytes()) if HASHES.exists() else {}
    data = data_hash(settings, memo)
    replace_text(HASHES, json.dumps(memo))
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
