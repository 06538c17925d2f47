import os

import pytest

from trynext.numerics.threads import cores


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
@pytest.mark.parametrize("asked", ["", "8"])
def test_only_the_allowed_cores_count(monkeypatch, asked):
    monkeypatch.setenv("OMP_NUM_THREADS", asked)
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(allowed)])
    try:
        assert cores() == 1
    finally:
        os.sched_setaffinity(0, allowed)
