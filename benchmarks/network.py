"""A grid of 8 lambdas beside scikit-learn's MLPClassifier, fitted and scored on CV rows, on one thread each.

Both get the same float32 features and hidden layers, and stop early on a tenth of the training rows. The peer
runs twice: with its own step size and batches, and with ours.
"""

import os
import warnings

from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from benchmarks.harness import print_table, timed
from benchmarks.inputs import score_tables
from trynext.evaluation.metrics import LOG_LOSS
from trynext.models.network.adam import batch_size
from trynext.models.network.learner import NeuralNetwork
from trynext.models.network.model import inputs

LAMBDAS = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0)
HIDDEN = (64, 64)
TABLES = ("adult", "telco_churn", "bank_marketing", "cardio", "digits", "segment", "caravan", "default")


def least_loss(predictions, cv):
    return min(LOG_LOSS(cv.y, each).value for each in predictions)


def ours(settings, train, cv):
    learner = NeuralNetwork(settings.changed({"network.hidden": HIDDEN, "select.lambdas": LAMBDAS}))
    return least_loss((t.cv_predictions for t in learner.trials(train, cv, learner.grid(train))), cv)


def theirs(train, cv, batch, rate):
    x, new = inputs(train), inputs(cv)
    options = {"batch_size": batch, "learning_rate_init": rate, "early_stopping": True, "random_state": 0}
    # Its alpha is divided by the rows of a batch, and lambda by those of the training set.
    peers = (MLPClassifier(HIDDEN, alpha=penalty * batch / len(train), **options) for penalty in LAMBDAS)
    return least_loss((peer.fit(x, train.y).predict_proba(new) for peer in peers), cv)


def compare(problem):
    settings, split = problem.prepared()
    train, cv = split.train, split.cv
    seconds, loss = timed(lambda: ours(settings, train, cv))
    usual_seconds, usual_loss = timed(lambda: theirs(train, cv, 200, 0.001))
    alike_seconds, alike_loss = timed(
        lambda: theirs(train, cv, batch_size(len(train)), settings.network.rate)
    )
    return {
        "table": problem.name,
        "training rows": len(train),
        "ours (s)": seconds,
        "CV loss": loss,
        "peer (s)": usual_seconds,
        "peer's loss": usual_loss,
        "ratio": usual_seconds / seconds,
        "peer with our steps (s)": alike_seconds,
        "its loss": alike_loss,
        "its ratio": alike_seconds / seconds,
    }


def main():
    os.environ["OMP_NUM_THREADS"] = "1"
    warnings.filterwarnings("ignore", "Stochastic Optimizer")
    with threadpool_limits(1):
        print_table("Network, 8 lambdas (target: 5x)", [*map(compare, score_tables.named(TABLES))])


if __name__ == "__main__":
    main()
