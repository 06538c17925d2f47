import os
import subprocess
import sys

import pytest

ROWS = "Größe,y\n" + "".join(f"{n},{n * n % 7}\n" for n in range(20))


@pytest.mark.skipif(sys.platform != "linux", reason="other systems' file names are always Unicode")
def test_a_latin1_file_name_in_an_ascii_locale(tmp_path):
    name = os.fsdecode("größe.csv".encode("latin-1"))
    (tmp_path / name).write_text(ROWS, encoding="utf-8")
    command = [sys.executable, "-m", "trynext", "run", name, "task=pca", "track.enabled=false", "--out=out"]
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    ended = subprocess.run(command, cwd=tmp_path, env=os.environ | locale, capture_output=True)
    assert ended.returncode == 0, ended.stderr
    assert "Größe" in (tmp_path / "out/report.html").read_text(encoding="utf-8")
