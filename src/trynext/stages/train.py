"""Save the chosen model with its preprocessing, and score it once on the test rows."""

from trynext.contracts.job import Job
from trynext.contracts.outcomes import Training
from trynext.saved.folder import save_model
from trynext.stages.dispatch import for_task
from trynext.stages.files import write_metrics


def run(job: Job) -> Training:
    training: Training = for_task("train", job)
    save_model(training.predictor, job.out / "model")
    write_metrics(job.out, training)
    return training
