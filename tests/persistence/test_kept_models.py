"""Models that were saved in each released format still open, and give the answers that they gave."""

import base64
import json
from pathlib import Path

import pandas as pd
import pytest

from trynext.persistence.model_folder import FORMAT
from trynext.pipeline.serving import _load_pyfunc

HERE = Path(__file__).parent
TABLE_MODELS = sorted(path.parent for path in HERE.glob("format-*/*/rows.csv"))


def test_every_format_has_kept_models():
    assert {run.parent.name for run in TABLE_MODELS} == {f"format-{n}" for n in range(1, FORMAT + 1)}


@pytest.mark.parametrize("run", TABLE_MODELS, ids=lambda run: f"{run.parent.name}/{run.name}")
def test_a_table_model_answers_as_it_did(cli, run):
    trust = ["--trust"] if run.name == "estimator" else []
    cli("predict", run, run / "rows.csv", "--out", "now.csv", *trust)
    pd.testing.assert_frame_equal(
        pd.read_csv("now.csv"), pd.read_csv(run / "answers.csv"), rtol=1e-4, atol=1e-6
    )


@pytest.mark.parametrize("run", sorted(HERE.glob("format-*/ocr")), ids=lambda run: run.parent.name)
def test_an_ocr_model_reads_as_it_did_and_is_served_the_same(cli, run):
    (before,) = json.loads((run / "answers.jsonl").read_text())["words"]
    (now,) = json.loads(cli("read", run, run / "sign.png", "--jsonl").out)["words"]
    assert now["text"] == before["text"] and now["box"] == pytest.approx(before["box"], abs=1)

    request = pd.DataFrame({"photo": [base64.b64encode((run / "sign.png").read_bytes()).decode()]})
    assert json.loads(_load_pyfunc(run / "model").predict(request).words[0]) == [now]
