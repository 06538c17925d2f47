"""Boosted trees: the strong reference that shows how much of the error is avoidable."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import msgspec

from trynext.arrays import Array
from trynext.data.features import Features
from trynext.errors import InputError
from trynext.evaluation.metrics import objective_of
from trynext.models.learner import Learner, Model, Params, Remedy, Trial, beyond_edge, times
from trynext.models.target_scale import TargetScale
from trynext.models.trees.library import QUIET, load_lightgbm
from trynext.models.trees.model import MOST_WORDS, TreesModel, tree_features
from trynext.models.trees.options import WHERE, by_main_name, check_objective, for_features
from trynext.numerics.threads import thread_map
from trynext.settings import Settings
from trynext.settings.nonlinear import MOST_LEAVES, TreesSettings

STOPPING_SHARE = 0.15
QUICK_RATE = 0.2
MANY_ROWS = 20_000
BAGGED_SHARE, FEWEST_BAGGED_ROWS = 0.7, 300
# Boosting stops when this many checks in a row have not lowered the held-out loss by this share.
PATIENCE, PROGRESS = 7, 0.001
# The search for a split costs columns x bins, so a table wider than this gets coarse bins.
WIDE = 100


def _columns(train: Features) -> int:
    return int(train.numbers.shape[1] + train.codes.shape[1])


def _bins(train: Features) -> int:
    return 31 if _columns(train) > WIDE else 255


def _data(rows: Features, target: TargetScale) -> dict[str, Any]:
    return {"data": tree_features(rows), "label": target.labels(rows.y), "weight": rows.data.weight}


def _with_options(trees: TreesSettings, options: dict[str, Any]) -> TreesSettings:
    """LightGBM's names for the `trees` settings take their place."""
    leaves = [options["num_leaves"]] if "num_leaves" in options else trees.leaves
    rate, rounds = options.get("learning_rate", trees.rate), options.get("num_iterations", trees.rounds)
    try:
        return msgspec.convert({"leaves": leaves, "rate": rate, "rounds": rounds}, TreesSettings)
    except msgspec.ValidationError as error:
        raise InputError(f"LightGBM's leaves, rate or rounds are out of range: {error}. {WHERE}") from error


class BoostedTrees(Learner):
    """A candidate without `rounds` stops early: on CV rows in `trials`, on rows set aside in `fit`.

    `options` are LightGBM parameters, and take the place of ours.
    """

    shares_work, varies_with_seed = False, True

    def __init__(self, settings: Settings, **options: Any) -> None:
        self.options = by_main_name(options)
        self.trees = _with_options(settings.trees, self.options)
        self.seed, self.objective = settings.seed, objective_of(settings)
        self.effort = settings.effort_options.models
        self.needs_raw_target = "objective" in self.options

    def grid(self, train: Features) -> list[Params]:
        load_lightgbm()  # before families are fitted in threads, where importing scikit-learn twice can fail
        many = 16 if len(train) < 2000 else 32 if len(train) < 8000 else 64
        trees_in_a_round = TargetScale.of(train).outputs
        rate = self.trees.rate or (0.2 if trees_in_a_round > 5 else 0.05 if len(train) < 8000 else 0.08)
        return [{"leaves": leaves, "rate": rate} for leaves in self.trees.leaves or (many // 4, many)]

    def initial_candidates(self, grid: Sequence[Params], train: Features) -> list[Params]:
        """On many rows small trees take longer and do no better."""
        return list(grid[-1:] if len(train) > MANY_ROWS and not self.trees.leaves else grid)

    def widen(self, grid: Sequence[Params], best: Params, train: Features) -> list[Params]:
        further = [round(leaves) for leaves in beyond_edge(grid, best, "leaves", 2)]
        return [
            {**best, "leaves": leaves}
            for leaves in further
            if 2 <= leaves <= min(len(train) / 40, MOST_LEAVES)
        ]

    def remedies(self, best: Params, train: Features) -> list[Remedy]:
        found, same = [], {"trees.leaves": [best["leaves"]]}
        if len(self.trees.leaves) == 1:  # a longer list is widened in the selection
            larger, smaller = min(4 * best["leaves"], MOST_LEAVES), max(best["leaves"] // 4, 2)
            found += [
                Remedy(f"Grow {name} trees", {"trees.leaves": [leaves]})
                for name, leaves in (("larger", larger), ("smaller", smaller))
                if leaves != best["leaves"]
            ]
        if best["rate"] > 0.1:
            found.append(Remedy("Boost more slowly", same | {"trees.rate": times(best["rate"], 0.3)[0]}))
        if best.get("rounds") == self.trees.rounds:
            more = max(3 * self.trees.rounds, TreesSettings().rounds)
            found.append(Remedy("Boost for more rounds", same | {"trees.rounds": more}))
        return found

    def cheaper_params(self, params: Params) -> Params:
        # With its rounds used up, it would get further at a higher rate than it did.
        if params.get("rounds") == self.trees.rounds or "learning_rate" in self.options:
            return {"leaves": params["leaves"], "rate": params["rate"]}
        return {"leaves": params["leaves"], "rate": max(params["rate"], QUICK_RATE)}

    def for_more_rows(self, params: Params, factor: float) -> Params:
        if "rounds" not in params:
            return params
        return params | {"rounds": min(round(params["rounds"] * factor), self.trees.rounds)}

    def estimated_cost(self, train: Features, grid: Sequence[Params]) -> float:
        outputs, features = TargetScale.of(train[:1]).outputs, float(_columns(train))
        leaf = 2e-6 + features * (5e-8 + 1e-9 * min(_bins(train), len(train) / 3))
        distance = 15 * max(outputs / 8, 1) ** 0.6  # rate x rounds; many classes take longer
        if train.words is not None:
            distance = 60  # a tree takes in only a few words
            features += 4 * train.words.nnz / len(train)
            leaf += 5e-8 * min(train.words.shape[1], MOST_WORDS)
        total = 0.0
        for params in grid:
            rounds = min(
                self.trees.rounds, params.get("rounds", distance / params["rate"]) + 2 / params["rate"]
            )
            leaves = min(params["leaves"], 1 + len(train) / 20)
            row = 1e-8 + 4e-9 * math.log2(leaves) + 2.5e-10 * features * math.log2(leaves)
            tree = len(train) * row + leaves * leaf
            total += rounds * tree * outputs
        return total

    def fit(self, train: Features, grid: Sequence[Params], sizes: Sequence[int]) -> list[list[Model]]:
        def one(job: tuple[int, Params]) -> Model:
            rows, params = train[: job[0]], job[1]
            if "rounds" in params or len(rows) < 2:
                return self._boost(rows, rows[:1], {"rounds": 1, **params}).model
            return self._boost(*rows.set_aside(STOPPING_SHARE), params).model

        largest_first = [(size, params) for size in sizes for params in grid][::-1]
        models = thread_map(one, largest_first)[::-1]
        return [models[start : start + len(grid)] for start in range(0, len(models), len(grid))]

    def trials(self, train: Features, cv: Features, grid: Sequence[Params]) -> Iterator[Trial]:
        return iter(thread_map(lambda params: self._boost(train, cv, params), grid))

    def _options(self, train: Features, params: Params) -> dict[str, Any]:
        classes = len(train.schema.classes)
        objective = {0: self.objective.lightgbm, 2: "binary"}.get(classes, "multiclass")
        check_objective(self.options.get("objective", objective), classes)
        return {
            **QUIET,
            "objective": objective,
            "num_class": classes if classes > 2 else 1,
            # The user's objective is stopped by its own loss, which is LightGBM's default.
            **({} if "objective" in self.options else {"metric": "none"}),
            "num_leaves": params["leaves"],
            "learning_rate": params["rate"],
            "min_data_in_leaf": min(max(len(train) // 30, 1), 10),
            "min_data_in_bin": 3 if len(train) > 200 else 1,
            "lambda_l2": 1.0 if classes <= 2 else 0.1,
            "feature_fraction": 0.6 if _columns(train) > 4 else 1.0,
            "max_bin": _bins(train),
            # A level with fewer rows than cat_smooth is never split off; cat_l2 restrains the rare ones.
            **{"cat_smooth": 5, "min_data_per_group": 10, "cat_l2": 30},
            "seed": self.seed % 2**31,
            "deterministic": True,
            "force_row_wise": not self.options.get("force_col_wise"),
            **self._sampling(train),
            **for_features(self.options, train),
        }

    def _sampling(self, train: Features) -> dict[str, Any]:
        """Trees that each see only some of the rows need more rounds, and end a little better."""
        has_own = {"boosting", "data_sample_strategy"} & self.options.keys()
        if self.effort <= 1 or has_own or len(train) < FEWEST_BAGGED_ROWS:
            return {}
        return {"bagging_fraction": BAGGED_SHARE, "bagging_freq": 1}

    def _target(self, train: Features) -> TargetScale:
        """The user's parameters are in the target's own units, and an objective may need its own zero."""
        target = TargetScale.of(train)
        target = replace(target, scale=1.0) if self.options else target
        return replace(target, mean=0.0) if "objective" in self.options else target

    def _boost(self, train: Features, watched: Features, params: Params) -> Trial:
        lightgbm, target, options = load_lightgbm(), self._target(train), self._options(train, params)
        categories = list(range(train.codes.shape[1]))
        try:
            bins = lightgbm.Dataset(**_data(train, target), categorical_feature=categories, params=options)
            booster = lightgbm.Booster(options, bins)
            booster.add_valid(bins.create_valid(**_data(watched, target), params=options), "watched")
            return self._grown(booster, watched, target, params)
        except lightgbm.basic.LightGBMError as error:
            reason = str(error).partition(" at /")[0].strip()
            raise InputError(f"LightGBM refuses its options: {reason}. {WHERE}") from error

    def _grown(self, booster: Any, watched: Features, target: TargetScale, params: Params) -> Trial:
        most = params.get("rounds", self.trees.rounds)
        stride = params.get("rounds", math.ceil(0.3 / params["rate"]))
        patience = self.options.get("early_stopping_round", PATIENCE * stride) or most
        least, mark, best, progressed, grown = math.inf, math.inf, 0, 0, 0
        while grown < min(most, progressed + patience):
            step = min(stride, most - grown)
            for _ in range(step):
                booster.update()
            grown += step
            outputs, own_loss = _evaluated(booster.eval_valid)
            predicted = target.predictions(outputs)
            value = target.loss(watched, predicted, self.objective) if own_loss is None else own_loss
            if not best or value < mark - PROGRESS * abs(mark):
                mark, progressed = value, grown
            if not best or value < least:
                least, best, kept = value, grown, booster.current_iteration()
                predictions = _evaluated(booster.eval_train)[0], predicted
                # DART goes on to change the trees that it has.
                text = booster.model_to_string() if self.options.get("boosting") == "dart" else None
        model = TreesModel((text or booster.model_to_string(kept)).encode(), target)
        settled = {**params, "rounds": best}
        return Trial(params, settled, model, target.predictions(predictions[0]), predictions[1])


def _evaluated(evaluate: Callable[..., Any]) -> tuple[Array, float | None]:
    """The [m, outputs] predictions that boosting keeps up to date, and LightGBM's own loss if it has one."""
    outputs = []

    def keep(predicted: Array, _: Any) -> list[Any]:
        outputs.append(predicted.reshape(len(predicted), -1).copy())
        return []

    losses = [-score[2] if score[3] else score[2] for score in evaluate(keep)]
    return outputs[0], losses[0] if losses else None
