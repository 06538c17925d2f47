"""Training the gap classifier on strips through words."""

from typing import Any

import numpy as np
import optax

from trynext.arrays import Array
from trynext.ocr.network import Weights, initial_weights
from trynext.ocr.options import Count, Depth, Positive, Share, Width
from trynext.ocr.photo_set import Labelled
from trynext.ocr.segmentation import EDGES, GAP, INSIDE, STEP, UNIT, USUAL_EDGES, GapSegmenter, layers
from trynext.ocr.training.corpus import Corpus, distorted, random_strip, words_on
from trynext.ocr.training.descent import Layers, apply, descend

COLUMNS = 176
SPACE_WEIGHT = 3  # a missed space costs two words, yet spans few windows


def example(rng: np.random.Generator, labelled: Labelled) -> tuple[Array, Array, Array]:
    """A strip, the right answers for each of its windows, and their weights."""
    strip = random_strip(rng, labelled, COLUMNS, jitter=0.07, blank=0.1)
    x = np.arange(STEP / 2, COLUMNS, STEP)
    target, weight = np.zeros((len(x), 4), np.float32), np.zeros((len(x), 4), np.float32)
    weight[:, [GAP, INSIDE]] = 1
    ends_nearby = np.zeros(len(x))
    for word, edges, fit in words_on(strip, labelled[1]):
        left, right = strip.to_columns(np.array(word.box[::2]))
        inside = (x > left + 1) & (x < right - 1)
        if not fit:
            weight[inside] = 0
            continue
        ends_nearby += ~inside & (x > left - 12) & (x < right + 12)
        target[inside, INSIDE], target[inside, EDGES] = 1, (edges - USUAL_EDGES) / UNIT
        weight[inside, EDGES] = 1
        if word.cuts:
            # Each cut shares a chance of 1 between the two nearest windows.
            cuts = strip.to_columns(np.array(word.cuts[1:-1]))
            target[:, GAP] += np.maximum(1 - np.abs(x[:, None] - cuts) / STEP, 0).sum(axis=1)
        else:
            weight[inside, GAP] = 0
    weight[ends_nearby > 1, INSIDE] *= SPACE_WEIGHT
    target[:, GAP] = np.minimum(target[:, GAP], 1)
    return distorted(rng, strip.pixels(labelled[0], rng.normal(0, 0.08))), target, weight


def cost(network: Layers, weights: Weights, strips: Array, target: Array, weight: Array) -> Any:
    output = apply(network, weights, strips).reshape(target.shape)
    entropy = optax.sigmoid_binary_cross_entropy(output[..., :2], target[..., :2]) * weight[..., :2]
    misplaced = optax.huber_loss(output[..., EDGES], target[..., EDGES], delta=0.25) * weight[..., EDGES]
    return (2 * entropy + misplaced).mean()


def train(
    corpus: Corpus,
    seed: int,
    *,
    steps: Count,
    width: Width = 64,
    depth: Depth = 4,
    batch_size: Count = 24,
    learning_rate: Positive = 0.015,
    real_share: Share = 0.15,
    least_chance: Share = GapSegmenter.least_chance,
) -> GapSegmenter:
    rng = np.random.default_rng([seed, 2])
    network = layers(width, depth)
    examples = (example(rng, photo) for photo in corpus.draws(rng, real_share))
    weights = initial_weights(network, 3, rng)
    return GapSegmenter(
        descend(cost, network, weights, examples, steps, batch_size, learning_rate, corpus.progress),
        least_chance,
    )
