"""Test RMSE or log loss of model=auto, beside the best on CV rows of scikit-learn's tuned models.

The peers get our split and our features (date parts and word weights too), and boosting stops early on the
CV rows as ours does. `python -m benchmarks.scores 0 1 2` repeats it for those values of split.seed.
"""

import sys
from itertools import product

import numpy as np
from sklearn import ensemble, linear_model

from benchmarks.harness import print_table, timed
from benchmarks.inputs import score_tables
from trynext.evaluation.metrics import metric_for
from trynext.features.dense import DenseFeatures
from trynext.features.design import every_feature
from trynext.selection.supervised import choose_model


def _for_boosting(rows):
    words = (
        DenseFeatures(rows.schema).points(rows)[:, -min(rows.words.shape[1], 500) :]
        if rows.words is not None
        else None
    )
    return np.hstack([np.minimum(rows.codes, 250), rows.numbers, *([] if words is None else [words])])


def _fitted_peers(train, cv):
    """Each peer's name, the fitted peer, and the function that makes its inputs."""
    classes, x = bool(train.schema.classes), every_feature(train)
    for penalty in np.logspace(-3, 3, 13):
        linear = (
            linear_model.LogisticRegression(C=1 / penalty, max_iter=500)
            if classes
            else linear_model.Ridge(penalty)
        )
        yield "linear", linear.fit(x, train.y), every_feature
    forest = ensemble.RandomForestClassifier if classes else ensemble.RandomForestRegressor
    for leaf in (1, 5):
        peer = forest(200, min_samples_leaf=leaf, max_features="sqrt" if classes else 0.5, random_state=0)
        yield "forest", peer.fit(x, train.y), every_feature
    boosting = ensemble.HistGradientBoostingClassifier if classes else ensemble.HistGradientBoostingRegressor
    for rate, leaves in product((0.03, 0.1), (7, 31, 127)):
        peer = boosting(
            learning_rate=rate,
            max_leaf_nodes=leaves,
            max_iter=1000,
            l2_regularization=1.0,
            early_stopping=True,
            n_iter_no_change=20,
            categorical_features=list(range(train.codes.shape[1])) or None,
            random_state=0,
        )
        yield (
            "boosting",
            peer.fit(_for_boosting(train), train.y, X_val=_for_boosting(cv), y_val=cv.y),
            _for_boosting,
        )


def best_peer(split):
    """The name and test score of the peer that does best on CV rows."""
    metric = metric_for("auto", split.task)

    def score(peer, features, rows):
        predict = peer.predict_proba if split.task == "classification" else peer.predict
        return metric(rows.y, predict(features(rows))).value

    name, peer, features = min(_fitted_peers(split.train, split.cv), key=lambda p: score(*p[1:], split.cv))
    return name, score(peer, features, split.test)


def compare(problem, seed):
    settings, split = problem.prepared(seed)
    seconds, choice = timed(lambda: choose_model(settings, split.train, split.cv))
    peer_seconds, (peer, theirs) = timed(lambda: best_peer(split))
    metric, chosen = choice.scorer.metric, choice.finalists[0]
    ours = metric(split.test.y, chosen.model.predict(split.test)).value
    return {
        "table": problem.name,
        "seed": seed,
        "metric": metric.name,
        "chosen": chosen.candidate.model,
        "ours": ours,
        "best peer": peer,
        "theirs": theirs,
        "ratio": ours / theirs,
        "our seconds": seconds,
        "their seconds": peer_seconds,
    }


def main(seeds):
    groups = {"Reference": score_tables.reference, "Demo": score_tables.demos, "Unseen": score_tables.unseen}
    for title, problems in groups.items():
        rows = [compare(problem, seed) for problem in problems() for seed in seeds]
        ratios = [row["ratio"] for row in rows]
        summary = f"geometric mean {np.exp(np.log(ratios).mean()):.3f}, worst {max(ratios):.3f}"
        print_table(f"{title} tables: {summary} (targets: 0.97 and 1.15)", rows)


if __name__ == "__main__":
    main([int(seed) for seed in sys.argv[1:]] or [0])
