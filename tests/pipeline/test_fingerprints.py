import json
import shutil
import subprocess
import sys

from trynext.pipeline.fingerprints import PACKAGE, data_hash
from trynext.settings import Settings

HASHES = """
import json
from trynext.pipeline.fingerprints import code_hash
from trynext.pipeline.stages import stage_modules
from trynext.tasks.task import load_task
task = load_task("auto")
own = {"candidates": {"mine": {"_target_": "mine.Model"}}}
stages = {"split": {}, "select": own, "report": {}}
print(json.dumps({name: code_hash(stage_modules(name, task), used) for name, used in stages.items()}))
"""


def test_a_change_of_code_reaches_only_the_stages_that_use_it(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "trynext")
    (tmp_path / "mine.py").touch()

    def hashes():
        return json.loads(subprocess.check_output([sys.executable, "-c", HASHES], cwd=tmp_path))

    template = next(tmp_path.glob("trynext/report/templates/*"))
    before = hashes()
    for file, expected in [
        (template, {"report"}),
        (tmp_path / "mine.py", {"select"}),
        (tmp_path / "trynext/tasks/supervised/split.py", {"split"}),
        (tmp_path / "trynext/__init__.py", {"split", "select", "report"}),  # as an upgrade does
    ]:
        file.write_text(file.read_text() + "\n# changed\n")
        after = hashes()
        assert {stage for stage in after if after[stage] != before[stage]} == expected
        before = after


def test_the_data_hash_follows_content_and_not_the_name(tmp_path):
    def hash_of(name, text, memo):
        (tmp_path / name).write_text(text)
        return data_hash(Settings().changed({"data.path": str(tmp_path / name)}), memo)

    memo = {}
    assert (
        hash_of("a.csv", "x\n1\n", memo)
        == hash_of("b.csv", "x\n1\n", memo)
        != hash_of("a.csv", "x\n22\n", memo)
    )
