"""`trynext stage`: what dvc.yaml calls."""

from argparse import ArgumentParser, Namespace

from trynext.pipeline.dvc.dvc_yaml import CHAINS
from trynext.pipeline.project import importable_project


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", help="a stage of dvc.yaml")
    parser.add_argument(
        "chains", nargs="*", help=f"for config, those of {', '.join(CHAINS)} that dvc.yaml has"
    )


def run(arguments: Namespace) -> None:
    importable_project()
    if arguments.name == "config":
        from trynext.pipeline.dvc.config import configure

        configure([chain for name, chain in CHAINS.items() if name in arguments.chains])
    else:
        from trynext.pipeline.dvc.step import run_step

        run_step(arguments.name)
