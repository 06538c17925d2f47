"""Training the text detector on crops of whole scenes."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from trynext.arrays import Array
from trynext.ocr.detection import CELL, HEIGHTS, INSET, UNIT, WindowDetector, by_window, layers
from trynext.ocr.network import Weights, initial_weights
from trynext.ocr.options import Count, Depth, Positive, Share, Width
from trynext.ocr.photo_set import Labelled
from trynext.ocr.training.corpus import Corpus, distorted, pick_word
from trynext.ocr.training.descent import Layers, apply, descend
from trynext.ocr.words import height

CROP = COLUMNS, ROWS = 144, 96
NEAR_HEIGHTS = (6, 33)  # text a little outside a level's range is neither right nor wrong there
HARD_SHARE = 16  # one window in this many is mined as a hard negative


def example(rng: np.random.Generator, labelled: Labelled) -> tuple[Array, Array, Array]:
    """A crop; for each window, whether it is text and the distances to its top and foot; and its weight."""
    photo, words = labelled
    word = pick_word(rng, words) if rng.random() < 0.65 else None
    if word:
        zoom = np.exp(rng.uniform(*np.log([HEIGHTS[0] - 1, HEIGHTS[1] + 2]))) / height(word.box)
        centre = rng.uniform(word.box[:2], word.box[2:]) + rng.uniform(-0.35, 0.35, 2) * CROP / zoom
    else:
        zoom = np.exp(rng.uniform(np.log(80 / max(photo.size)), np.log(1.25)))
        centre = rng.uniform(0.1, 0.9, 2) * photo.size
    zooms = np.array([zoom * np.exp(rng.normal(0, 0.12)), zoom])
    corner = centre - np.divide(CROP, 2) / zooms
    x, y = (np.arange(CELL / 2, side, CELL) for side in CROP)
    target, weight = np.zeros((len(y), len(x), 3), np.float32), np.ones((len(y), len(x)), np.float32)
    for word in words:
        left, top, right, bottom = (np.reshape(word.box, (2, 2)) - corner).ravel() * np.tile(zooms, 2)
        tall = bottom - top
        if (
            right < 0
            or bottom < 0
            or left > COLUMNS
            or top > ROWS
            or not NEAR_HEIGHTS[0] < tall < NEAR_HEIGHTS[1]
        ):
            continue
        reach = max((right - left) / 2 - INSET * tall, CELL / 2)
        rows = np.abs(y - (top + bottom) / 2) <= max(0.22 * tall, CELL / 2)
        core = np.ix_(rows, np.abs(x - (left + right) / 2) <= reach)
        target[core] = np.column_stack(
            [np.ones(rows.sum()), (y[rows] - top) / UNIT, (bottom - y[rows]) / UNIT]
        )[:, None]
        if word.ignore or not HEIGHTS[0] <= tall <= HEIGHTS[1]:
            weight[core] = 0
    return distorted(rng, photo.view(corner[0], corner[1], tuple(zooms), CROP)), target, weight


def cost(network: Layers, weights: Weights, crops: Array, target: Array, weight: Array) -> Any:
    """Cross-entropy on the positives and the hardest negatives, plus the error of the distances."""
    output, text = by_window(apply(network, weights, crops)), target[..., 0]
    entropy = optax.sigmoid_binary_cross_entropy(output[..., 0], text) * weight
    negatives = (entropy * (1 - text)).ravel()
    bar = jax.lax.top_k(jax.lax.stop_gradient(negatives), negatives.size // HARD_SHARE)[0][-1]
    mined = (negatives * jnp.where(negatives >= bar, 1, 0.3)).sum()
    misplaced = optax.huber_loss(output[..., 1:], target[..., 1:], delta=0.1).sum(axis=-1) * text * 10
    return (1.5 * (entropy * text).sum() + mined + misplaced.sum()) / (0.1 * text.size)


def train(
    corpus: Corpus,
    seed: int,
    *,
    steps: Count,
    width: Width = 48,
    depth: Depth = 4,
    batch_size: Count = 16,
    learning_rate: Positive = 0.015,
    real_share: Share = 0.3,
    pixels: Count = WindowDetector.pixels,
    threshold: Share = WindowDetector.threshold,
    expansion: Depth = WindowDetector.expansion,
) -> WindowDetector:
    rng = np.random.default_rng([seed, 1])
    network = layers(width, depth)
    examples = (example(rng, photo) for photo in corpus.draws(rng, real_share))
    weights = initial_weights(network, 3, rng)
    return WindowDetector(
        descend(cost, network, weights, examples, steps, batch_size, learning_rate, corpus.progress),
        pixels,
        threshold,
        expansion,
    )
