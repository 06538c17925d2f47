import math
import subprocess

import pytest

from trynext.report import wording
from trynext.tasks.outcomes import Advice


@pytest.mark.parametrize(
    ("ends", "texts"),
    [
        ((0.87851, 0.8701, 0.8866), ("0.879", "0.870 to 0.887")),
        ((48123.4, 46001.2, 50310.9), ("48,123", "46,001 to 50,311")),
        ((-0.00001, -0.02, 0.02), ("0.000", "-0.020 to 0.020")),
        ((2e-9, 1e-9, 3e-9), ("2e-09", "1e-09 to 3e-09")),
        ((1.0, 1.0, 1.0), ("1", "1 to 1")),
        ((0.5, -math.inf, math.inf), ("0.5", "")),
    ],
)
def test_an_estimate_has_the_decimals_that_its_interval_supports(ends, texts):
    assert wording.estimate(*ends) == texts


def test_a_column_shares_its_decimals_unless_that_would_erase_a_value():
    assert wording.aligned([0.5, 0.12345, math.nan, 0.0]) == ["0.5000", "0.1235", "", "0.0000"]
    assert wording.aligned([3.0, 10.0]) == ["3", "10"]
    assert wording.aligned([100.0, 0.00012]) == ["100", "0.00012"]


def test_a_real_shell_hands_overrides_over_unchanged():
    given = ("a=[1,2]", "data.drop=['a b']", "b='$HOME'", "c='`x` \\ \"q\" !'", "d='价 *'")
    command = "printf '%s\\n' " + wording.overrides(Advice("", overrides=given))
    assert tuple(subprocess.check_output(["sh", "-c", command], encoding="utf-8").splitlines()) == given
    assert "\"data.drop=['a b']\"" in command


def test_a_vast_interval_does_not_round_a_loss_to_zero():
    assert wording.estimate(0.48, 0.0021, 110.0) == ("0.48", "0.0021 to 110")
