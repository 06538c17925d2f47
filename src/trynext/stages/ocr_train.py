"""Train detection, segmentation and classification."""

from trynext.contracts.job import Job
from trynext.contracts.outcomes import CV, Training
from trynext.ocr.options import Options
from trynext.ocr.training.corpus import Corpus
from trynext.ocr.training.pipeline import learning_curve, train
from trynext.saved.folder import save_model


def run(job: Job) -> Training:
    synthesis, seed = job.inputs["ocr_synthesize"], job.settings.seed
    options = Options.of(job.settings.ocr_options)
    corpus = Corpus(synthesis.scenes, synthesis.photos, job.progress)
    reader, classifiers = train(options, corpus, seed)
    save_model(reader, job.out / "model")
    if not classifiers:
        return Training(predictor=reader, metrics={})
    cv = synthesis.held_out_photos(CV, job.settings.data.path)
    curve = learning_curve(reader, classifiers, cv, synthesis.kind)
    return Training(predictor=reader, metrics={}, exhibits=(curve,))
