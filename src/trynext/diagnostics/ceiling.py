"""Ceiling analysis: how much a pipeline would gain if each of its stages were made perfect."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np

from trynext.arrays import Array
from trynext.diagnostics.ceiling_table import NONE, Ceiling, tabulate
from trynext.errors import InputError
from trynext.formatting import listed

INPUT = "input"  # the example itself, as a stage's input


class Stage(NamedTuple):
    """`run(*inputs)` is the real stage. `perfect(truth, *inputs)` does the best that its inputs allow."""

    run: Callable[..., Any]
    perfect: Callable[..., Any] | None = None  # None: it stays real in every row
    inputs: Sequence[str] | None = None  # earlier stages, or "input"; by default the one before


class ExampleRun:
    """One example through the pipeline. A stage runs once for each choice of perfect stages upstream."""

    def __init__(self, stages: Mapping[str, Stage], example: Any, truth: Any, copy: bool) -> None:
        self.stages, self.example, self.truth = stages, example, truth
        self._copy = deepcopy if copy else lambda value: value
        self._outputs: dict[Hashable, Any] = {INPUT: example}

    def output(self, perfect: Sequence[str] = ()) -> Any:
        """The last stage's output, with the named stages perfect."""
        # A stage's key spells out all that its output depends on.
        keys: dict[str, Hashable] = {INPUT: INPUT}
        for name, stage in self.stages.items():
            sources = tuple(keys[source] for source in stage.inputs or ())
            key = keys[name] = (name, name in perfect, sources)
            if key not in self._outputs:
                inputs = [self._copy(self._outputs[source]) for source in sources]
                if stage.perfect and name in perfect:
                    self._outputs[key] = stage.perfect(self._copy(self.truth), *inputs)
                else:
                    self._outputs[key] = stage.run(*inputs)
        return self._copy(self._outputs[key])


def _wired(given: Mapping[str, Any]) -> dict[str, Stage]:
    """The stages with their inputs spelled out, after checking that they form a pipeline."""
    if not isinstance(given, Mapping):
        raise InputError(
            "Give the stages as a dictionary from each name to (run, perfect), in running order."
        )
    stages: dict[str, Stage] = {}
    for name, entry in given.items():
        parts = tuple(entry) if isinstance(entry, tuple | list) else (entry,)
        stage = Stage(*parts) if 1 <= len(parts) <= 3 else None
        if not (stage and callable(stage.run) and (stage.perfect is None or callable(stage.perfect))):
            raise InputError(f"Stage {name!r} must be a function, (run, perfect) or (run, perfect, inputs).")
        if name in (INPUT, NONE):
            raise InputError(f"A stage cannot be called {name!r}. Rename it.")
        known = [INPUT, *stages]
        inputs = [stage.inputs] if isinstance(stage.inputs, str) else stage.inputs or known[-1:]
        if unknown := [source for source in inputs if source not in known]:
            raise InputError(
                f"Stage {name!r} takes {listed(unknown)}, but only {listed(known, 50)} come before it."
            )
        stages[name] = stage._replace(inputs=tuple(inputs))
    if not any(stage.perfect for stage in stages.values()):
        raise InputError("No stage has a perfect version. Give at least one as (run, perfect).")
    used = {source for stage in stages.values() for source in stage.inputs or ()}
    if unused := [name for name in list(stages)[:-1] if name not in used]:
        raise InputError(
            f"No later stage takes {listed(unused)}. Name it among a stage's inputs, or remove it."
        )
    return stages


def ceiling_analysis(
    stages: Mapping[str, Any],
    examples: Iterable[tuple[Any, Any]],
    score: Callable[[Any, Any], Any] = lambda output, truth: output == truth,
    *,
    metric: Callable[[Array], float] | None = None,
    name: str = "score",
    higher_is_better: bool = True,
    groups: Sequence[Hashable] | None = None,
    copy: bool = True,
    watch: Callable[[ExampleRun], None] = lambda trial: None,
) -> Ceiling:
    """Score the pipeline as it is, then with its stages made perfect: cumulatively, and each alone.

    `examples` are (input, truth) pairs, visited once. `score(output, truth)` gives a number, whose mean is
    the pipeline's score; or several, such as counts, whose means `metric` turns into one. Examples that
    share a value of `groups` count as one in the intervals. Stages get copies of their inputs, so that one
    that changes them cannot spoil another row, unless `copy` is false. `watch` sees each finished trial.
    """
    wired = _wired(stages)
    fixable = [stage for stage in wired if wired[stage].perfect]
    cumulative = [tuple(fixable[:count]) for count in range(len(fixable) + 1)]
    scores: dict[tuple[str, ...], list[Any]] = {choice: [] for choice in (*cumulative, *zip(fixable))}
    for number, pair in enumerate(examples):
        if not (isinstance(pair, tuple | list) and len(pair) == 2):
            raise InputError(
                f"Example {number} is not a pair. Give (input, truth) pairs, as zip(inputs, truths)."
            )
        trial = ExampleRun(wired, *pair, copy)
        for perfect, column in scores.items():
            try:
                column.append(score(trial.output(perfect), trial.truth))
            except Exception as error:
                error.add_note(f"On example {number}, with {listed(perfect) or 'no stage'} perfect.")
                raise
        watch(trial)
    tables = {perfect: _checked(column, metric is None) for perfect, column in scores.items()}
    count = len(tables[()])
    if groups is not None and len(groups) != count:
        raise InputError(
            f"There are {count:,} examples but {len(groups):,} groups. Give one for each example."
        )
    numbers: dict[Hashable, int] = {}
    group_ids = np.array(
        [numbers.setdefault(group, len(numbers)) for group in (range(count) if groups is None else groups)]
    )
    return tabulate(
        fixable, tables, metric or (lambda means: float(means[0])), group_ids, name, higher_is_better
    )


def _checked(scores: list[Any], single: bool) -> Array:
    if not scores:
        raise InputError("There are no examples. Give (input, truth) pairs.")
    try:
        table = np.array(scores, float).reshape(len(scores), -1)
    except (TypeError, ValueError):
        raise InputError(
            "`score` must give a number, or the same count of numbers, for every example."
        ) from None
    if len(bad := np.flatnonzero(~np.isfinite(table).all(axis=1))):
        raise InputError(f"`score` gave {scores[bad[0]]} for example {bad[0]}. It must give finite numbers.")
    if single and table.shape[1] != 1:
        raise InputError("`score` gives several numbers. Give a `metric` that turns their means into one.")
    return table
