import subprocess
import sys

import numpy as np
import pytest
from made_up import settings_for

from trynext.features.encoder import rows_from_arrays
from trynext.models.families import family, wrapped
from trynext.models.online.rate_search import RateSearch


@pytest.mark.parametrize(
    ("degree", "target", "factor", "shift"),
    [(2, "raw", 1, 100), (2, "raw", 1, -100), (1, "log", 30, 0), (2, "log", 30, 0), (2, "log", 0.01, 0)],
)
def test_predictions_follow_a_target_out_of_its_old_range(degree, target, factor, shift):
    x = np.random.default_rng(0).uniform(size=(6000, 1))
    y = np.exp(x[:, 0])
    rows = rows_from_arrays(x, y)
    settings = settings_for("linear", select__target=target)
    learner = wrapped(settings, family(settings, settings.candidates["linear"]), log=target == "log")
    model = learner.fit_one(rows[:500], {"degree": degree, "lambda": 0})
    moved, search = rows.with_target(factor * y + shift), RateSearch(model)
    search.learn(search.examples(moved))
    np.testing.assert_allclose(search.model.predict(moved), moved.y, rtol=0.02)


def test_a_function_compiles_where_numba_cannot_cache():
    """Code from a string has no folder beside it and none elsewhere, as in a read-only install."""
    script = "from trynext.models.compiled import compiled\nprint(compiled()(lambda x: x + 1)(1))"
    command = f"exec(compile({script!r}, 'absent.py', 'exec'))"
    assert subprocess.check_output([sys.executable, "-c", command], text=True).strip() == "2"
