import pytest
from diagnosed import LOGIT, labels, table
from report_samples import AWKWARD_NAMES, outcomes_named
from rich.console import Console
from task_runs import run_task

from trynext.evaluation.scores import Estimate
from trynext.report.digest import Digest
from trynext.report.terminal import summary
from trynext.tasks.outcomes import Scores


def printed(outcomes):
    console = Console(width=400)
    with console.capture() as capture:
        console.print(summary(outcomes))
    return capture.get()


def test_the_warning_comes_first_and_the_advice_last():
    text = printed(outcomes_named("age"))
    parts = [
        "age gives the target away",
        "logistic (degree 2, lambda 0.1)",
        "log loss 0.350 (0.310 to 0.390)",
        "The model is too simple",
        "model=boosted_trees 'select.degrees=[1,2]'",
    ]
    assert sorted(parts, key=text.index) == parts


@pytest.mark.parametrize("name", AWKWARD_NAMES, ids=range(len(AWKWARD_NAMES)))
def test_names_are_not_read_as_markup(name):
    assert name in printed(outcomes_named(name))


def test_escape_sequences_in_names_do_not_reach_the_terminal():
    assert "\x1b[2J" not in printed(outcomes_named("a\x1b[2Jb"))


@pytest.mark.parametrize(("test", "told"), [(0.5, True), (0.36, False), (0.2, False)])
def test_a_test_score_that_is_clearly_worse_than_cv_is_remarked_on(test, told):
    scores = {"cv": 0.33, "test": test}
    train = Scores(
        metrics={part: {"log_loss": value} for part, value in scores.items()},
        intervals={part: {"log_loss": Estimate(v, v - 0.03, v + 0.03)} for part, v in scores.items()},
    )
    assert ("clearly worse" in printed(outcomes_named("age") | {"train": train})) == told


def test_the_remark_is_made_under_the_error_metric_too():
    frame = table(lambda x, rng: labels(x[:, 0], rng, noise=0.05), 300).assign(day=range(300))
    frame.loc[240:, "y"] = frame.y.map({"yes": "no", "no": "yes"})
    run = run_task("auto", frame, "data.target=y", "metric=error", "split.time=day", *LOGIT, until="train")
    assert "worse_on_test" in [finding.kind for finding in Digest.of(vars(run)).findings]
