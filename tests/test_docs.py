"""The manual's `sh` and `python` blocks run, page by page, and its links lead somewhere."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def run_shell(cli, block):
    """Plain `trynext` lines run in this process, which saves their imports."""
    lines = block.replace("\\\n", " ").splitlines()
    if all(line.startswith("trynext ") and not re.search(r"[|<>$*]", line) for line in lines):
        for line in lines:
            cli(*shlex.split(line, comments=True)[1:])
    else:
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        subprocess.run(["bash", "-euc", block], env={**os.environ, "PATH": path}, check=True)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(p.read_text())], ids=lambda page: page.stem
)
def test_the_commands_run(page, cli, tmp_path):
    for folder in ("data", "examples"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    names = {"__name__": "example"}
    for language, block in BLOCK.findall(page.read_text()):
        if language == "python":
            exec(block, names)
        else:
            run_shell(cli, block)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
