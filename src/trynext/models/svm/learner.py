"""Support vector machines, with the course's rule for when a kernel is worth its cost."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from trynext.arrays import Array
from trynext.data.features import Features
from trynext.features.design import dense_names, sparse_names
from trynext.models.calibration import calibrate, log_shares
from trynext.models.learner import Learner, Model, Params, Remedy, Trial, beyond_edge, times
from trynext.models.svm.model import LinearMachine, Machine, SvmModel, points
from trynext.models.svm.solvers import PRECOMPUTED_ROWS, cells, linear_passes, solve
from trynext.models.target_scale import TargetScale
from trynext.settings import Settings

# A kernel's cost grows as rows squared or worse. Past the first it is not chosen; past the second, refused.
KERNEL_ROWS, MOST_KERNEL_ROWS = 20_000, 50_000
# On more rows than this it seldom adds to a network and trees, and loading its solver costs more than both.
ALWAYS_TRIED_ROWS = 1000
CALIBRATION_SHARE = 0.2
TEXT_PASSES = 40  # texts are nearly separable, so liblinear stops far short of its limit
SCORED_TRAINING_ROWS = 1000  # of the training rows, for each candidate: a kernel predicts slowly
WIDTHS = (0.5, 1.0, 2.0)  # the default sigmas, in units of the rows' spread about their mean


def _features(train: Features) -> int:
    return len(dense_names(train.schema)) + len(sparse_names(train.schema))


def _against_kernels(train: Features) -> str | None:
    if len(train) > KERNEL_ROWS:
        return f"{len(train):,} training rows are too many for one to be quick"
    if (features := _features(train)) >= len(train) or train.words is not None:
        return f"{features:,} features for {len(train):,} rows leave room enough for a linear boundary"
    return None


class SupportVectorMachine(Learner):
    """`trials` settles a candidate's `calibration` on CV rows. Without one, `fit` sets rows aside for it."""

    shares_work = False
    subsample_tolerance = 1.03  # a sample shows it at its best

    def __init__(self, settings: Settings) -> None:
        self.options, self.seed = settings.svm, settings.seed

    def _kernel(self, train: Features) -> str:
        if self.options.kernel != "auto":
            return self.options.kernel
        return "linear" if _against_kernels(train) else "gaussian"

    def unsupported_reason(self, train: Features) -> str | None:
        if not _features(train):
            return "An SVM needs a column that varies, and there is none. Check data.drop."
        if self._kernel(train) != "linear" and len(train) > MOST_KERNEL_ROWS:
            return (
                f"A kernel SVM on {len(train):,} training rows would take too long: the limit is "
                f"{MOST_KERNEL_ROWS:,}. Use svm.kernel=linear or model=boosted_trees."
            )
        return None

    def notes(self, train: Features) -> list[str]:
        if self.options.kernel == "auto" and (reason := _against_kernels(train)):
            return [f"Skipped the SVM's Gaussian kernel: {reason}."]
        return []

    def grid(self, train: Features) -> list[Params]:
        kernel, costs = self._kernel(train), dict.fromkeys(self.options.C)
        if kernel == "linear":
            return [{"kernel": kernel, "C": cost} for cost in costs]
        if kernel == "polynomial":
            return [
                {"kernel": kernel, "degree": d, "C": cost} for d, cost in product(self.options.degrees, costs)
            ]
        spread = float(points(train[:2000]).var(axis=0).sum()) ** 0.5 or 1.0
        sigmas = self.options.sigmas or [float(f"{width * spread:.2g}") for width in WIDTHS]
        return [{"kernel": kernel, "sigma": sigma, "C": cost} for sigma, cost in product(sigmas, costs)]

    def needs_separable_classes(self, train: Features) -> bool:
        return len(train) > (ALWAYS_TRIED_ROWS if train.words is None else KERNEL_ROWS)

    def widen(self, grid: Sequence[Params], best: Params, train: Features) -> list[Params]:
        return [
            {**best, key: value}
            for key, factor in (("C", 4), ("sigma", 2))
            for value in beyond_edge(grid, best, key, factor)
        ]

    def remedies(self, best: Params, train: Features) -> list[Remedy]:
        others = {"linear": "no kernel", "gaussian": "a Gaussian kernel", "polynomial": "a polynomial kernel"}
        found = [
            Remedy(f"Give the SVM {name}", {"svm.kernel": kernel})
            for kernel, name in others.items()
            if kernel != best["kernel"] and (kernel == "linear" or len(train) <= KERNEL_ROWS)
        ]
        # A list of several values is widened in the selection. A single one is not.
        if len(self.options.C) == 1:
            found.append(Remedy("Regularise less, with a larger C", {"svm.C": times(best["C"], 10, 100)}))
            found.append(Remedy("Regularise more, with a smaller C", {"svm.C": times(best["C"], 0.01, 0.1)}))
        if len(self.options.sigmas) == 1 and "sigma" in best:
            found.append(Remedy("Widen the kernel", {"svm.sigmas": times(best["sigma"], 3, 10)}))
            found.append(Remedy("Narrow the kernel", {"svm.sigmas": times(best["sigma"], 0.1, 0.3)}))
        return found

    def cheaper_params(self, params: Params) -> Params:
        """So that every point of a learning curve is calibrated alike, on rows set aside."""
        return {key: value for key, value in params.items() if key != "calibration"}

    def estimated_cost(self, train: Features, grid: Sequence[Params]) -> float:
        m, classes, features = len(train), len(train.schema.classes), len(dense_names(train.schema))
        passes = linear_passes(train) if train.words is None else TEXT_PASSES
        total = 0.0
        for params in grid:
            hardness = max(params["C"], 1) ** 0.3
            if params["kernel"] == "linear":
                total += 1.5e-9 * passes * cells(train) * hardness * (classes if classes > 2 else 1)
            else:
                pair = 5e-9 if m <= PRECOMPUTED_ROWS else 4e-9 + 1e-10 * features
                total += (
                    m**2 * pair * (hardness if classes else 2 * hardness**1.5) / max(classes / 2, 1) ** 0.3
                )
                total += 1e-6 * m * classes + 3e-5 * classes**2  # a machine for each pair of classes
        return total + 0.003 * len(grid)

    def fit(self, train: Features, grid: Sequence[Params], sizes: Sequence[int]) -> list[list[Model]]:
        return [self._fit(train[:size], grid) for size in sizes]

    def _fit(self, rows: Features, grid: Sequence[Params]) -> list[Model]:
        if not rows.schema.classes or len(rows) < 2:
            return list(self._models(rows, grid))
        if all(isinstance(params.get("calibration"), list) for params in grid):
            pairs = zip(self._models(rows, grid), (params["calibration"] for params in grid), strict=True)
            return [replace(model, slope=slope, pull=pull) for model, (slope, pull) in pairs]
        seen, held_out = rows.set_aside(CALIBRATION_SHARE)
        return [
            _calibrated(each, each.machine.scores(held_out), held_out) for each in self._models(seen, grid)
        ]

    def trials(self, train: Features, cv: Features, grid: Sequence[Params]) -> Iterator[Trial]:
        for params, bare in zip(grid, self._models(train, grid), strict=True):
            model, settled, optimism, scores = bare, params, 0.0, bare.machine.scores(cv)
            if train.schema.classes:  # by Akaike's argument, a fitted slope saves one row's nat
                model, optimism = _calibrated(bare, scores, cv), 1 / len(cv)
                settled = params | {"calibration": times(1, model.slope, model.pull)}
            fitted = model.predict(train[:SCORED_TRAINING_ROWS])
            yield Trial(params, settled, model, fitted, model.predictions(scores), optimism)

    def _models(self, train: Features, grid: Sequence[Params]) -> Iterator[SvmModel]:
        """Each candidate before calibration."""
        target = TargetScale.of(train)
        seen = np.unique(train.y) if target.classes else np.zeros(0, int)
        priors = log_shares(train.y, target.classes, train.data.weight) if target.classes else np.zeros(0)
        machines: Iterable[Machine]
        if len(seen) == 1:  # there is nothing to separate
            machines = [LinearMachine(np.zeros((_features(train), 1)), np.ones(1))] * len(grid)
        else:
            machines = solve(train, train.y if target.classes else target.labels(train.y), grid, self.seed)
        return (SvmModel(machine, target, seen, priors) for machine in machines)


def _calibrated(model: SvmModel, scores: Array, held_out: Features) -> SvmModel:
    slope, pull = calibrate(model.margins(scores), model.priors, held_out.y, held_out.data.weight)
    return replace(model, slope=slope, pull=pull)
