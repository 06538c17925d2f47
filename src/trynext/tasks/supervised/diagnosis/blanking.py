"""The step that answers a code for "missing": reading it as a blank."""

from dataclasses import replace

import numpy as np

from trynext.contracts.numerals import spelled
from trynext.contracts.outcomes import Advice
from trynext.contracts.rows import Rows
from trynext.contracts.table import shortest_spelling
from trynext.features.encoder import learn_number
from trynext.features.missing_codes import MissingCode
from trynext.tasks.supervised.diagnosis.case import Case
from trynext.tasks.supervised.select import choose


def _blanked(train: Rows, cv: Rows, codes: list[MissingCode]) -> tuple[Rows, Rows]:
    """The rows as a run with the codes in read.missing would encode them."""
    numbers, both = list(train.layout.numbers), [train.numbers.copy(), cv.numbers.copy()]
    for code in codes:
        j = [number.name for number in numbers].index(code.column)
        for x in both:
            x[x[:, j] == code.value, j] = np.nan
        numbers[j] = learn_number(both[0][:, j], code.column, code.column) or numbers[j]
    layout = replace(train.layout, numbers=tuple(numbers))
    return replace(train, layout=layout, numbers=both[0]), replace(cv, layout=layout, numbers=both[1])


def blanking(case: Case, codes: list[MissingCode], target: str) -> Advice:
    """With the gain on CV rows, if it is clear. A code in the target changes the rows, so it has none."""
    values = " and ".join(dict.fromkeys(shortest_spelling(code.value) for code in codes))
    marks = dict.fromkeys([*case.settings.read.missing, *(code.mark for code in codes)])
    step = Advice(
        f"Read {values} as a blank, if it means missing", overrides=spelled({"read.missing": [*marks]})
    )
    if any(code.column == target for code in codes):
        return replace(step, detail=f"Rows with it in {target!r} will be left out. Do this first.")
    rows = _blanked(case.train, case.cv, codes)
    blanked = Case(case.settings, *rows, choose(case.settings, *rows))
    before, after = case.score(case.chosen), blanked.score(blanked.chosen)
    gain = case.metric.gain(after, before, case.cv.unit)
    if gain.low <= 0:
        return replace(
            step, detail="It brings no clear gain on CV rows, but keeps the code out of the model."
        )
    detail = (
        f"On CV rows, {case.metric.label} goes from {case.shown(before.value)} to {case.shown(after.value)}."
    )
    return replace(step, gain=gain.value, low=gain.low, high=gain.high, detail=detail)
