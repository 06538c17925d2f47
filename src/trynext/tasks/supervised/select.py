"""The select stage: choose a model on CV rows and, behind PCA, see what the raw features would give."""

from dataclasses import dataclass

from trynext.evaluation.scores import Estimate
from trynext.models.learner import Candidate
from trynext.models.pca import Components
from trynext.models.reduced import learn_projection
from trynext.selection.supervised import ModelChoice
from trynext.settings.diagnosis import DiagnoseSettings
from trynext.tasks.job import Job
from trynext.tasks.supervised.experiment import Setup


@dataclass(frozen=True)
class PcaComparison:
    components: Components
    raw: Candidate
    gain: Estimate  # of the components over the raw features
    is_costly: bool


@dataclass(frozen=True)
class SelectResult:
    choice: ModelChoice
    pca: PcaComparison | None = None
    folds: int = 1


def run(job: Job) -> SelectResult:
    setup, settings = Setup.of(job), job.settings
    choice = setup.choose(job.progress)
    if not settings.pca.before_model:
        return SelectResult(choice, folds=setup.fold_count)
    raw = setup.changed({"pca.before_model": False}).choose(job.progress).finalists[0]
    gain = choice.scorer.lead(choice.finalists[0], raw)
    is_costly = gain.high < 0 and -gain.value > DiagnoseSettings().tolerance * choice.scorer.loss(
        raw.candidate
    )
    components = learn_projection(settings, setup.train).components
    return SelectResult(choice, PcaComparison(components, raw.candidate, gain, is_costly), setup.fold_count)
