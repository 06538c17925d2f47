"""What a linear model's weights say: the strongest features, and the most telling words."""

from dataclasses import replace

import numpy as np

from trynext.arrays import Array
from trynext.data.features import Features
from trynext.features.polynomial import Polynomial
from trynext.features.text import whole_words
from trynext.formatting import listed
from trynext.report.figure import Bars, Figure

MOST_BARS = 20
# A word must occur in this many training rows to be called telling.
FEWEST_ROWS = 3
# Readers take an equation to give the odds of such a class, even where the other is the positive one.
AFFIRMATIVE = ("1", "+1", "1.0", "true", "yes", "y")


def weight_figures(polynomial: Polynomial, theta: Array, rows: Features) -> list[Figure]:
    classes = rows.schema.classes
    if len(classes) == 2 and classes[0].casefold() in AFFIRMATIVE:
        schema = replace(rows.schema, classes=classes[::-1])
        polynomial, theta, rows = (
            replace(polynomial, schema=schema),
            0.0 - theta,
            replace(rows, schema=schema),
        )
    figures = [_weights(polynomial, theta, rows)] if polynomial.width > 1 else []
    if polynomial.degree == 1 and theta.shape[1] == polynomial.width:
        figures.append(_coefficients(polynomial, theta))
    if rows.words is not None:
        figures += telling_words(theta[:, polynomial.width : polynomial.width + rows.words.shape[1]], rows)
    return figures


def _meaning(classes: tuple[str, ...]) -> str:
    """What a weight adds to."""
    if len(classes) == 2:
        return f"the log-odds of {classes[1]!r}"
    return "the class's score" if classes else "the prediction"


def _weights(polynomial: Polynomial, theta: Array, rows: Features) -> Figure:
    classes, names = rows.schema.classes, polynomial.names()
    weights = theta[:, : polynomial.width]
    # A rare level's weight is large and matters little: rank by how far each feature moves the score.
    spread = polynomial.expand(rows[:4096]).std(axis=1)
    ranked = np.argsort(-np.abs(weights * spread), axis=None, kind="stable")[:MOST_BARS]
    outputs, features = np.unravel_index(ranked, weights.shape)
    outputs, features = outputs[features > 0], features[features > 0]
    labels = [
        names[j] + (f" ({classes[k]})" if len(theta) > 1 else "")
        for k, j in zip(outputs.tolist(), features.tolist(), strict=True)
    ]
    caption = (
        f"{labels[0]!r} moves {_meaning(classes)} most. A weight is the change for one standard deviation "
        "of a number or a term, or for having a level. The order is by weight times spread, so a rare level "
        "ranks below its weight. Correlated features share their weight."
    )
    zeros = int((~theta[:, 1:].any(axis=0)).sum())
    if zeros:
        caption += f" {zeros:,} of {theta.shape[1] - 1:,} features have no weight at all."
    if polynomial.degree > polynomial.product_degree:
        caption += f" Above degree {polynomial.product_degree} there are powers but no products of columns"
        caption += " (linear.max_products)."
    table: dict[str, Array | list[str]] = {"feature": labels, "weight": weights[outputs, features]}
    chart = Bars(label="feature", value="weight", x_label="weight")
    return Figure("weights", "The strongest weights", caption, table, chart)


def _coefficients(polynomial: Polynomial, theta: Array) -> Figure:
    schema, coefficients = polynomial.schema, theta.copy()
    numbers = coefficients[:, 1 : 1 + len(schema.numbers)]
    numbers /= [number.scale for number in schema.numbers]
    coefficients[:, 0] -= numbers @ [number.mean for number in schema.numbers]
    headings = [f"coefficient ({name})" for name in schema.classes] if len(theta) > 1 else ["coefficient"]
    caption = (
        f"Add each feature's value times its coefficient to the intercept to get {_meaning(schema.classes)}. "
        "Numbers are in the table's own units, and a blank one stands at its training mean."
    )
    table = {"feature": polynomial.names(), **dict(zip(headings, coefficients, strict=True))}
    return Figure("coefficients", "The equation", caption, table)


def telling_words(weights: Array, rows: Features) -> list[Figure]:
    """From [outputs, words] weights. The list is empty if no word tells."""
    assert rows.words is not None
    schema = rows.schema
    several = len(schema.vocabularies) > 1
    words = [f"{word} ({v.column})" if several else word for v in schema.vocabularies for word in v.words]
    counts = np.bincount(rows.words.indices, minlength=len(words))
    weights = weights * np.concatenate(
        [np.arange(len(v.words)) < len(whole_words(v)) for v in schema.vocabularies]
    )
    order = np.argsort(-weights * (counts >= FEWEST_ROWS), axis=1, kind="stable")
    if len(weights) == 1:
        half = min(MOST_BARS // 2, len(words) // 2)
        pairs = [(0, j) for j in (*order[0, : half or 1], *order[0, len(words) - half :])]
    else:
        pairs = [(k, j) for k in range(len(weights)) for j in order[k, : max(1, 30 // len(weights))]]
    pairs = [(k, j) for k, j in pairs if weights[k, j] != 0 and counts[j] >= FEWEST_ROWS]
    if not pairs:
        return []
    labels = [words[j] + (f" ({schema.classes[k]})" if len(weights) > 1 else "") for k, j in pairs]
    values = np.array([weights[pair] for pair in pairs])
    sides = []
    for verb, sign in (("raise", 1), ("lower", -1)):
        strongest = [labels[i] for i in np.argsort(-sign * values)[:3] if sign * values[i] > 0]
        if strongest:
            sides.append(f"The words that most {verb} {_meaning(schema.classes)}: {listed(strongest)}.")
    caption = " ".join([*sides, "Numbers, links and addresses each count as one word."])
    table: dict[str, Array | list[str]] = {
        "word": labels,
        "weight": values,
        "rows": counts[[j for _, j in pairs]],
    }
    chart = Bars(label="word", value="weight", x_label="weight")
    return [Figure("telling_words", "The most telling words", caption, table, chart)]


def associated_words(train: Features) -> list[Figure]:
    """Each word's correlation with the target, or with each class, for a model without word weights."""
    if train.words is None:
        return []
    classes = len(train.schema.classes)
    y = train.y[:, None] == np.arange(classes) if classes > 2 else train.y[:, None]
    y = (y - y.mean(axis=0)) / np.maximum(y.std(axis=0), 1e-300)
    present = train.words.sign()
    share = present.mean(axis=0)
    correlations = (present.T @ y).T / len(train) / np.sqrt(np.maximum(share * (1 - share), 1e-12))
    aside = " The model has no weight for each word, so these are correlations in the training rows."
    return [replace(shown, caption=shown.caption + aside) for shown in telling_words(correlations, train)]
