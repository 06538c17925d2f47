import json
import os
import sys
import urllib.error
import urllib.request
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from browsing import server

import trynext
from trynext.cli.main import main
from trynext.pipeline.serving import signature_of

NEW_ROWS = """\
extra,when,"size (m²), €",region,code
a,03/04/2021,1.5,NA,007
b,03/04/2021,1.5,,007
c,03/04/2021,1.5,None,007
d,03/04/2021,1.5,NA,7
e,04/03/2021,1.5,NA,007
f,,,EU,
g,25/12/2021,?,new,8
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A model that tells `NA` from a blank, `007` from `7`, and April from March."""
    folder, rng, m = tmp_path_factory.mktemp("serving"), np.random.default_rng(0), 400
    when = pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(0, 365, m), "D")
    region, code, size = rng.integers(0, 4, m), rng.integers(0, 2, m), rng.normal(size=m).round(3)
    odds = region - 1.5 + 2 * code - 1 + size + (when.month - 6) / 3
    table = {
        "code": np.array(["007", "7"])[code],
        "region": np.array(["NA", "", "None", "EU"])[region],
        "size (m²), €": size,
        "when": when.strftime("%d/%m/%Y"),
        "y": np.where(odds > rng.logistic(size=m), "NA", "no"),
    }
    pd.DataFrame(table).to_csv(folder / "train.csv", index=False)
    (folder / "new.csv").write_text(NEW_ROWS, encoding="utf-8")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        assert main(["run", "train.csv", "--target", "y", "--out", "run", "model=logistic"]) == 0
        assert main(["predict", "run", "new.csv", "--out", "expected.parquet"]) == 0
    return folder


@pytest.fixture(scope="module")
def expected(folder):
    answers = pd.read_parquet(folder / "expected.parquet")
    assert answers["probability_NA"].is_unique
    return answers.to_dict("records")


@pytest.fixture(scope="module")
def registered(folder):
    import mlflow

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{folder}/mlflow.db")
        (run,) = mlflow.MlflowClient().search_runs(["1"])
        version = mlflow.register_model(f"runs:/{run.info.run_id}/model", "churn").version
        uri = f"models:/churn/{version}"
        return uri, Path(mlflow.artifacts.download_artifacts(uri, dst_path=str(folder / "download")))


@pytest.fixture(scope="module")
def post(folder, registered):
    command = [sys.executable, "-m", "mlflow", "models", "serve", "-m", registered[0]]
    command += ["--env-manager", "local", "--host", "127.0.0.1"]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    with server(command, folder, PATH=path, MLFLOW_TRACKING_URI=f"sqlite:///{folder}/mlflow.db") as address:

        def send(body):
            kind = "text/csv" if isinstance(body, bytes) else "application/json"
            data = body if isinstance(body, bytes) else json.dumps(body).encode()
            request = urllib.request.Request(f"{address}/invocations", data, {"Content-Type": kind})
            with urllib.request.urlopen(request) as response:
                return json.load(response)["predictions"]

        yield send


@pytest.mark.parametrize(
    "body",
    [
        NEW_ROWS.encode(),
        NEW_ROWS.encode("utf-16"),
        b'Code;REGION;When;"size (m\xc2\xb2), \xe2\x82\xac"\n007;NA;03/04/2021;1,5\n;;;\n7;None;;2\n',
    ],
    ids=["plain", "utf-16", "semicolons"],
)
def test_csv_is_answered_as_predict_answers(post, cli, folder, body):
    Path("new.csv").write_bytes(body)
    cli("predict", folder / "run", "new.csv", "--out", "out.parquet")
    assert post(body) == pd.read_parquet("out.parquet").to_dict("records")


def test_columns_of_strings_get_an_answer_for_each_row(post, expected, folder):
    frame = pd.read_csv(folder / "new.csv", dtype=str, na_filter=False)
    assert post({"inputs": frame.to_dict("list")}) == expected


@pytest.mark.parametrize("form", ["dataframe_records", "dataframe_split", "instances", "inputs"])
def test_json_is_answered_as_predict_answers(post, expected, folder, form):
    frame = pd.read_csv(folder / "new.csv", dtype=str, na_filter=False).astype(object)
    frame = frame.replace({"": None, "1.5": 1.5, "7": 7})
    orient = {"dataframe_split": "split", "inputs": "list"}.get(form, "records")
    assert post({form: frame.to_dict(orient)}) == expected


def test_a_request_may_ask_for_reasons(post, folder):
    frame = pd.read_csv(folder / "new.csv", dtype=str, na_filter=False)[:3]
    body = {"dataframe_records": frame.to_dict("records")}
    expected = trynext.load(folder / "run").predict(frame, explain=True).to_dict("records")
    assert post(body | {"params": {"explain": True}}) == expected
    with pytest.raises(urllib.error.HTTPError) as refusal:
        post(body | {"params": {"interval": 0.9}})
    assert refusal.value.code == 400 and "classes" in json.load(refusal.value)["message"]


def test_one_row_of_blanks_is_answered(post, expected):
    row = {"when": None, "size (m²), €": None, "region": "EU", "code": None}
    assert post({"dataframe_records": [row]}) == [pytest.approx(expected[5])]


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ("region,code\nEU,7\n", "when"),
        ("", "request.csv"),
        (NEW_ROWS + "h,25/12/2021,1,EU,7,more\n", "read.ragged"),
        (NEW_ROWS.replace("007\n", "007,more\n", 1), "read.ragged"),
        (NEW_ROWS.replace(",None,007", ",None"), "read.ragged"),
    ],
    ids=["missing column", "empty", "long row", "long first row", "short row"],
)
def test_a_bad_request_is_refused_with_the_cause(post, body, named):
    with pytest.raises(urllib.error.HTTPError) as refusal:
        post(body.encode())
    assert refusal.value.code == 400 and named in json.load(refusal.value)["message"]


def test_the_example_is_a_request_that_gives_the_answers_to_the_first_rows(post, registered, folder):
    example = json.loads((registered[1] / "serving_input_example.json").read_bytes())
    first_rows = pd.read_csv(folder / "train.csv", dtype=str, na_filter=False).head(3)
    assert post(example) == post({"dataframe_records": first_rows.to_dict("records")})


def test_the_model_names_its_columns_and_requirements_and_holds_no_code(registered):
    from mlflow.models import Model

    signature = Model.load(registered[1]).signature
    assert signature.inputs.input_names() == ["code", "region", "size (m²), €", "when"]
    assert set(signature.outputs.input_names()) == {"prediction", "probability_NA", "probability_no"}
    assert f"numpy=={np.__version__}" in (registered[1] / "requirements.txt").read_text().splitlines()
    assert not [path for path in registered[1].rglob("*") if path.suffix in (".py", ".pkl")]


def served(frame, folder, **types):
    """The pyfunc of a model of `y`, with some `types` of its signature replaced."""
    import mlflow.pyfunc
    from mlflow.models import ModelSignature
    from mlflow.types.schema import AnyType, ColSpec, Schema

    result = trynext.diagnose(frame, "y", "logistic", out=folder / "run", select={"degrees": [1]})
    columns = signature_of(result.outcomes)
    schemas = (
        Schema(
            [ColSpec(AnyType() if types.get(n, t) == "any" else types.get(n, t), n) for n, t in side.items()]
        )
        for side in (columns.inputs, columns.outputs)
    )
    mlflow.pyfunc.save_model(
        folder / "logged",
        loader_module="trynext.pipeline.serving",
        data_path=str(folder / "run/model"),
        signature=ModelSignature(*schemas),
        input_example=pd.DataFrame(columns.example),
        pip_requirements=[],
    )
    return mlflow.pyfunc.load_model(str(folder / "logged"))


@pytest.fixture
def sales():
    rng = np.random.default_rng(0)
    c, share = rng.choice(["a", "NA"], 80), rng.integers(10, 60, 80)
    y = np.where((c == "NA") + (share - 35) / 100 > rng.normal(0.5, 0.2, 80), 1, -1)
    return pd.DataFrame({"c": c, "share": [f"{each}%" for each in share], "y": y})


def test_the_served_model_shares_the_types_and_refusals_of_python(sales, tmp_path):
    from mlflow.exceptions import MlflowException

    model = served(sales, tmp_path)
    assert model.predict({"c": ["a", "a"], "share": ["30%", "31%"]}).prediction.tolist() == [-1, -1]
    assert model.predict({"c": "NA", "share": "30%"}).prediction.tolist() == [1]
    for bad in (
        {"c": "a", "share": 0.3},
        {"c": ["a", "a"], "share": ["30%"]},
        {"c": ["a", "a"], "share": "30%"},
    ):
        with pytest.raises(MlflowException) as refusal:
            model.predict(bad)
        assert refusal.value.get_http_status_code() == 400


def test_a_model_whose_signature_promises_strings_gives_them(sales, tmp_path):
    model = served(sales, tmp_path, prediction="string")
    assert model.predict({"c": "a", "share": "30%"}).prediction.tolist() == ["-1"]
