"""dvc.yaml, made from the stage table."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from trynext.pipeline.stage_table import OCR_STAGES, TABLE_STAGES, PipelineStage

WORK, CONFIG = "work", "work/config"
HASHES = "work/data-hashes.json"  # the memo of `data_hash`
UNRECORDED = "unrecorded"  # the receipt of a track stage that failed


@dataclass(frozen=True)
class Chain:
    """A pipeline as DVC sees it: its stages, then one that tracks them."""

    name: str
    stages: tuple[PipelineStage, ...]
    reports: str = "reports"
    prefix: str = ""  # keeps apart the names that two chains share

    def step(self, stage: str) -> str:
        return self.prefix + stage.removeprefix(self.prefix)

    @property
    def steps(self) -> list[str]:
        return [self.step(name) for name in (*(stage.name for stage in self.stages), "track")]


TABLES = Chain("tables", TABLE_STAGES)
PHOTOS = Chain("photos", OCR_STAGES, prefix="ocr_")
# Beside the table stages, OCR trains on artificial data alone unless task=ocr.
OCR_DEMO = Chain("ocr-demo", OCR_STAGES, "reports/ocr", "ocr_")
CHAINS = {chain.name: chain for chain in (TABLES, PHOTOS, OCR_DEMO)}

_HEADING = """\
# The config stage checks params.yaml, conf/ and the data's columns. For each later stage it writes
# the settings which that stage reads, with hashes of its code and of the data, to work/config/.
# So a stage reruns when, and only when, something that it depends on has changed.
# The data is among its deps, so DVC versions it, and first runs any stage of yours that makes it.
# DVC fails on a dependency that is null: list data.path, .cv, .test and .items there only while they are set.
"""
_PLOTS = """\
plots:
- Learning curve:
    x: rows
    y: {reports/tables/plot_learning_curve.csv: [train, CV]}
    y_label: score
- Precision and recall:
    x: recall
    y: {reports/tables/plot_precision_recall.csv: precision}
"""


def _entry(program: str, step: str, needs: Sequence[str]) -> Iterator[str]:
    yield f"\n  {step}:"
    yield f"    cmd: {program} stage {step}"
    yield f"    deps: [{', '.join([f'{CONFIG}/{step}.json', *(f'{WORK}/{name}' for name in needs)])}]"


def _stages(chain: Chain, program: str) -> Iterator[str]:
    for stage in chain.stages:
        step = chain.step(stage.name)
        yield from _entry(program, step, [chain.step(name) for name in stage.inputs])
        files = [f"{chain.reports}/{file}" for file in stage.files if file != "metrics.json"]
        yield f"    outs: [{', '.join([f'{WORK}/{step}', *files])}]"
        if "metrics.json" in stage.files:
            yield f"    metrics: [{{{chain.reports}/metrics.json: {{cache: false}}}}]"
    *earlier, track = chain.steps
    yield from _entry(program, track, earlier)
    yield f"    outs: [{{{WORK}/{track}: {{cache: false}}}}]"


def data_dep(key: str) -> str:
    """The entry of `deps` that follows a key of the `data` section. DVC fails on one that is null."""
    return f"${{data.{key}}}"


def dvc_yaml(chains: Sequence[Chain], data_keys: Iterable[str], program: str = "trynext") -> str:
    deps = ["conf", *(f'"{data_dep(key)}"' for key in data_keys)]
    lines = [
        f"{_HEADING}stages:",
        "  config:",
        f"    cmd: {program} stage config {' '.join(chain.name for chain in chains)}",
        "    always_changed: true",
        f"    deps: [{', '.join(deps)}]",
        "    params: [{params.yaml: null}]",
        f"    outs: [{{{CONFIG}: {{cache: false}}}}]",
        *(line for chain in chains for line in _stages(chain, program)),
    ]
    return "\n".join(lines) + "\n" + (f"\n{_PLOTS}" if TABLES in chains else "")


# The table comes last, so that its result ends the output. `.venv/bin/dvc repro` works unactivated.
REPOSITORY = dvc_yaml([OCR_DEMO, TABLES], ["path"], 'PATH="$PATH:$DVC_ROOT/.venv/bin" trynext')
