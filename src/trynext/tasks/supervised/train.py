"""Keep the chosen model, and score it on the test rows. Only `select.refit` makes another use of them."""

from collections import Counter
from collections.abc import Mapping
from functools import partial

from trynext.contracts.job import Job
from trynext.contracts.learner import Model
from trynext.contracts.outcomes import PARTS, Estimate, Finding, Training
from trynext.contracts.rows import Rows
from trynext.contracts.wording import counted
from trynext.features.encoder import Encoder
from trynext.models.families import rebuild
from trynext.tasks.encoded import EncodedSplit, Whole
from trynext.tasks.supervised.growing import Grown, grow
from trynext.tasks.supervised.outcomes import SupervisedSelection
from trynext.tasks.supervised.predictor import SupervisedPredictor
from trynext.tasks.supervised.scoring import score_part
from trynext.tasks.supervised.summed_scores import score_whole_part
from trynext.tasks.supervised.words import associated_words
from trynext.tasks.whole import sources

_Scored = tuple[Grown, dict[str, dict[str, Estimate]], Mapping[str, int]]


def _oddities(encoder: Encoder, rows: Rows) -> Counter[str]:
    return Counter(encoder.oddities(rows))


def _in_memory(split: EncodedSplit, selection: SupervisedSelection) -> _Scored:
    chosen, threshold = selection.finalists[0], selection.threshold
    intervals = {
        "train": score_part(split.train, chosen.model.predict(split.train), threshold),
        "cv": score_part(split.cv, chosen.cv_predictions, threshold),
        "test": score_part(split.test, chosen.model.predict(split.test), threshold),
    }
    return Grown(chosen.model), intervals, split.encoder.oddities(split.test)


def _on_all_rows(job: Job, split: EncodedSplit, whole: Whole, selection: SupervisedSelection) -> _Scored:
    with sources(split, job) as parts:
        grown = grow(job, split, selection, parts[0])
        samples = split.train, split.cv, split.test
        intervals = {
            name: score_whole_part(grown.model, selection.threshold, sample, rows, units)
            for name, sample, rows, units in zip(PARTS, samples, parts, whole.units, strict=False)
        }
        oddities = parts[2].map_reduce(partial(_oddities, split.encoder))
    return grown, intervals, dict(sorted(oddities.items()))


def _kept(job: Job, split: EncodedSplit, selection: SupervisedSelection, scored: Model) -> tuple[Model, str]:
    """The model to save, and what the user should know of it."""
    refit, chosen = job.settings.select.refit, selection.chosen
    if refit and split.whole is not None:
        return scored, "select.refit was ignored, as it needs every row in memory. Set engine=memory."
    if refit:
        from trynext.engines.streamed import concatenated

        parts = split.train, split.cv, split.test
        everything = concatenated(parts[::-1] if split.by_time else parts)
        return rebuild(job.settings, chosen).fit_one(everything, chosen.params), (
            f"The saved model was fitted again on all {len(everything):,} rows (select.refit). "
            "The scores and figures are those of the fit on training rows."
        )
    if not split.by_time:
        return scored, ""
    return scored, (
        "The saved model knows nothing of the newest rows, which were kept for CV and testing. Before "
        "predicting the future, set select.refit=true to fit it again on all rows."
    )


def run(job: Job) -> Training:
    split: EncodedSplit = job.inputs["split"]
    selection: SupervisedSelection = job.inputs["select"]
    assert split.target is not None
    grown, intervals, oddities = (
        _in_memory(split, selection)
        if split.whole is None
        else _on_all_rows(job, split, split.whole, selection)
    )
    exhibits = [*grown.exhibits, *grown.model.exhibits(split.train)]
    if all(exhibit.name != "telling_words" for exhibit in exhibits):
        exhibits += associated_words(split.train)
    model, remark = _kept(job, split, selection, grown.model)
    return Training(
        predictor=SupervisedPredictor(split.encoder, model, split.target, selection.threshold),
        metrics={part: {name: e.value for name, e in found.items()} for part, found in intervals.items()},
        intervals=intervals,
        exhibits=tuple(exhibits),
        findings=(Finding("refit", (), remark),) if remark else (),
        notes=(
            *grown.notes,
            *(f"{counted(count, 'test row')} {oddity}." for oddity, count in oddities.items()),
        ),
    )
