from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trynext.errors import InputError
from trynext.pipeline.dvc.dvc_yaml import REPOSITORY
from trynext.pipeline.hydra.composition import compose
from trynext.pipeline.params import as_params, commented, flattened, read_params, with_values
from trynext.pipeline.runner import Undeclared
from trynext.pipeline.stage_table import OCR_STAGES, TABLE_STAGES
from trynext.settings import Settings

ROOT = Path(__file__).parents[2]
DEFAULTS = as_params(Settings())


def test_dvc_yaml_is_the_stage_table():
    assert (ROOT / "dvc.yaml").read_text() == REPOSITORY, "run `make project-files`"


def test_params_yaml_shows_every_key():
    text = (ROOT / "params.yaml").read_text()
    assert all(f"{key.rpartition('.')[2]}:" in text for key in flattened(DEFAULTS)), (
        "run `make project-files`"
    )


@pytest.mark.parametrize("stages", [TABLE_STAGES, OCR_STAGES])
def test_a_stage_declares_what_its_inputs_declare(stages):
    """A sweep shares a stage by its own settings, so these must cover all that came before."""
    sections = {stage.name: set(stage.sections) for stage in stages}
    assert all(sections[name] <= sections[stage.name] for stage in stages for name in stage.inputs)


@pytest.mark.parametrize("use", [lambda s: s.points, lambda s: s == "auto", bool, list])
def test_an_undeclared_setting_cannot_be_used(use):
    with pytest.raises(KeyError, match="curves"):
        use(Undeclared("curves"))


@pytest.mark.parametrize("file", sorted(ROOT.glob("conf/*/*.yaml")), ids=lambda file: file.stem)
def test_every_file_in_conf_composes(file):
    assert getattr(compose(DEFAULTS, [f"{file.parent.name}={file.stem}"]), file.parent.name) == file.stem


def test_a_later_model_replaces_an_earlier_one_with_its_options():
    forest = ["model.n_estimators=5", "model=random_forest"]
    assert compose(DEFAULTS, forest).candidates["random_forest"]["n_estimators"] == 5
    assert compose(DEFAULTS, [*forest, "seed=3", "model=svm"]) == compose(DEFAULTS, ["seed=3", "model=svm"])


def test_overrides_are_taken_as_meant():
    composed = compose(DEFAULTS, ["data.target=2024", "data.drop=id", "select.lambdas=1", "model=kmeans"])
    assert (composed.data.target, composed.data.drop) == ("2024", ("id",))
    assert (composed.select.lambdas, composed.task) == ((1.0,), "clustering")


@settings(max_examples=15, derandomize=True, deadline=None)
@given(
    st.lists(
        st.sampled_from([*"\\${}'\" #:,é中@%", "${oc.env:HOME}", "???", "no", "null", "1e3"]), min_size=1
    )
)
def test_a_column_name_stays_text_through_yaml_and_hydra(tmp_path_factory, pieces):
    name, path = "".join(pieces), tmp_path_factory.getbasetemp() / "params.yaml"
    path.write_text(commented(with_values(DEFAULTS, {"data.target": name, "data.keep": [name]})), "utf-8")
    data = compose(read_params(path)).data
    assert (data.target, data.keep) == (name, (name,))


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("select.degree=2", "Did you mean select.degrees"),
        ("lambdas=[1]", "Did you mean select.lambdas"),
        ("+select.depth=2", "no setting called select.depth"),
        ("model=nope", "Use one of: auto"),
        ("task=guess", "Use one of: auto, .*anomaly"),
        ("metric=accuracy", "Use metric=error"),
        ("seed=-1", "seed cannot be -1"),
        ("select.degrees=[0]", "select.degrees cannot be"),
        ("split.fractions=[0.5,0.2,0.2]", "add up to 1"),
        ("seed=1,2", "Add -m"),
        ("data.target=a(b", "two pairs of quotes"),
    ],
)
def test_a_bad_setting_is_named(override, message):
    with pytest.raises(InputError, match=message):
        compose(DEFAULTS, [override])


def test_a_model_of_another_task_is_refused():
    with pytest.raises(InputError, match="does not do task=regression"):
        compose(DEFAULTS, ["task=regression", "model=kmeans"])


@pytest.mark.parametrize(
    ("stage", "line", "accepted"),
    [
        ("{params: [prepare.rows]}", "prepare: {rows: 3, other: 1}", True),
        ("{params: [{params.yaml: [rate]}]}", "rate: 2", True),
        ("{cmd: 'cut ${cut.rows}'}", "cut: {rows: 3}", True),
        ("{foreach: '${years}', do: {cmd: a}}", "years: [2020]", True),
        ("{params: [split.mine]}", "split: {mine: 1}", True),
        ("{params: [split, split.mine]}", "split: {sead: 1}", False),
        ("{params: [prepare]}", "selcet: {widen: false}", False),
        ("{params: [{other.yaml: [rate]}]}", "rate: 2", False),
    ],
)
def test_params_yaml_may_hold_the_keys_of_the_users_stages(tmp_path, stage, line, accepted):
    (tmp_path / "dvc.yaml").write_text(f"stages: {{mine: {stage}}}")
    (tmp_path / "params.yaml").write_text(f"seed: 3\n{line}")
    if accepted:
        assert read_params(tmp_path / "params.yaml") == {**DEFAULTS, "seed": 3}
    else:
        with pytest.raises(InputError):
            read_params(tmp_path / "params.yaml")


def test_the_package_holds_no_link():
    """A clone on Windows turns a link into a text file."""
    assert [path for path in (ROOT / "src").rglob("*") if path.is_symlink()] == []
