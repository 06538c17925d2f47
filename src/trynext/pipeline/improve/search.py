"""Apply the best proven step, diagnose again, and stop when nothing helps. No test row is scored here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from trynext.errors import InputError
from trynext.pipeline.fingerprints import data_hash
from trynext.pipeline.improve.attempt import CHOOSING, Attempt
from trynext.pipeline.improve.reproducing import merged
from trynext.pipeline.runner import Run
from trynext.settings.thresholds.improve import ImproveLimits
from trynext.tasks.improvement import Ending, Reason, SkippedStep
from trynext.tasks.outcomes import Advice, Outcome


@dataclass
class StepSearch:
    """Its lists are true at every moment, so an interrupted search still has its best so far."""

    scratch: Path
    prepare: Callable[[Sequence[str]], Run]  # from overrides
    announce: Callable[[int, Advice | None], None]
    kept: list[Attempt] = field(default_factory=list)
    skipped: dict[str, SkippedStep] = field(default_factory=dict)  # by action, in which later advice recurs
    tried: int = 0

    def run(self, start: Run, overrides: Sequence[str]) -> Ending:
        start.data = data_hash(start.settings, start.hashes)
        first = Attempt(start, tuple(overrides), None, self.scratch / "start")
        first.compute(CHOOSING)
        self.kept.append(first)
        while steps := self._open_steps(self.kept[-1].diagnose()):
            if len(self.kept) > ImproveLimits.MOST_STEPS:
                return "step_limit"
            if not any(map(self._keeps, steps[: ImproveLimits.MOST_FAILURES])):
                break
        return "nothing_helps"

    def _open_steps(self, advice: Sequence[Advice]) -> list[Advice]:
        """Best first. A gain in another metric than the run's cannot be ranked, and comes last."""
        for step in advice:
            if step.leak:
                self.skipped.setdefault(step.action, SkippedStep(step, "leak"))
        done = {each.advice.overrides for each in self.kept if each.advice}
        steps = [s for s in advice if s.proven and s.action not in self.skipped and s.overrides not in done]
        return sorted(steps, key=lambda step: (bool(step.metric), -(step.gain or 0)))

    def _keeps(self, advice: Advice) -> bool:
        """A step was measured with a cheaper model, so it stays only if the full choice gains too."""
        best, self.tried = self.kept[-1], self.tried + 1
        overrides = merged([*best.overrides, *advice.overrides])
        self.announce(len(self.kept), advice)
        try:
            run = self.prepare(overrides)
            run.data, run.hashes = best.run.data, best.run.hashes
            attempt = Attempt(run, overrides, advice, self.scratch / str(self.tried))
            attempt.compute(CHOOSING)
        except InputError as error:
            return self._skip(advice, "failed", str(error))
        if not attempt.is_comparable(best):
            return self._skip(advice, "not_comparable")
        if not attempt.beats(best):
            return self._skip(advice, "no_gain")
        self.kept.append(attempt)
        if best.advice:  # neither the start nor the end, so its rows need not stay in memory
            best.run.outcomes["split"] = Outcome()
        return True

    def _skip(self, advice: Advice, reason: Reason, error: str = "") -> bool:
        self.skipped[advice.action] = SkippedStep(advice, reason, error)
        return False
