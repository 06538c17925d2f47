"""Keep the chosen model, and score it on the test rows: the only use that is made of them."""

from trynext.contracts.job import Job
from trynext.contracts.outcomes import Training
from trynext.contracts.wording import counted
from trynext.tasks.encoded import EncodedSplit
from trynext.tasks.supervised.outcomes import SupervisedSelection
from trynext.tasks.supervised.predictor import SupervisedPredictor
from trynext.tasks.supervised.scoring import score_part


def run(job: Job) -> Training:
    split: EncodedSplit = job.inputs["split"]
    selection: SupervisedSelection = job.inputs["select"]
    chosen, threshold = selection.finalists[0], selection.threshold
    assert split.target is not None
    intervals = {
        "train": score_part(split.train, chosen.model.predict(split.train), threshold),
        "cv": score_part(split.cv, chosen.cv_predictions, threshold),
        "test": score_part(split.test, chosen.model.predict(split.test), threshold),
    }
    oddities = split.encoder.oddities(split.test)
    return Training(
        predictor=SupervisedPredictor(split.encoder, chosen.model, split.target, threshold),
        metrics={part: {name: e.value for name, e in found.items()} for part, found in intervals.items()},
        intervals=intervals,
        exhibits=chosen.model.exhibits(split.train),
        notes=tuple(f"{counted(count, 'test row')} {oddity}." for oddity, count in oddities.items()),
    )
