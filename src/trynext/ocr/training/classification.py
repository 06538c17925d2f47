"""Training the character classifier on true characters, and on pieces cut in the wrong places."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import jax.numpy as jnp
import numpy as np
import optax

from trynext.arrays import Array
from trynext.ocr.classification import PROBES, CharacterClassifier, head_layers, probes, trunk_layers
from trynext.ocr.network import Network, Weights, initial_weights
from trynext.ocr.options import Count, Depth, Positive, Share, Weight, Width
from trynext.ocr.photo_set import Labelled
from trynext.ocr.prior import WordPrior
from trynext.ocr.training.corpus import Corpus, distorted, random_strip, words_on
from trynext.ocr.training.descent import Layers, apply, descend
from trynext.ocr.words import ALPHABET, NOT_A_CHARACTER

COLUMNS, PIECES = 112, 14
HEAD = len(head_layers(1))
Piece = tuple[float, float, int]  # left and right column, and class


def _miscuts(rng: np.random.Generator, cuts: list[float]) -> Iterator[Piece]:
    """Parts of one character, two together, and one with half of its neighbour."""
    for (left, right), beyond, kind in zip(
        pairwise(cuts), [*cuts[2:], None], rng.random(len(cuts)), strict=False
    ):
        within = left + (right - left) * rng.uniform(0.35, 0.65)
        if kind < 0.35 and right - left > 11:
            yield (left, within, NOT_A_CHARACTER) if kind < 0.175 else (within, right, NOT_A_CHARACTER)
        elif beyond is not None and kind < 0.75:
            yield left, beyond, NOT_A_CHARACTER
        elif beyond is not None and min(right - left, beyond - right) > 11:
            yield (
                (within, beyond, NOT_A_CHARACTER)
                if kind < 0.87
                else (left, (right + beyond) / 2 + 1, NOT_A_CHARACTER)
            )


def example(rng: np.random.Generator, labelled: Labelled) -> tuple[Array, ...] | None:
    """A strip and, for a fixed number of pieces of it, their probes, log widths, classes and weights."""
    strip = random_strip(rng, labelled, COLUMNS, jitter=0.055, blank=0.08)
    characters: list[Piece] = []
    others: list[Piece] = []
    taken = []
    for word, _, fit in words_on(strip, labelled[1]):
        taken.append(strip.to_columns(np.array(word.box[::2])))
        if fit and word.cuts:
            cuts = (strip.to_columns(np.array(word.cuts)) + rng.normal(0, 0.8, len(word.cuts))).tolist()
            characters += [
                (*ends, ALPHABET.index(c))
                for ends, c in zip(pairwise(cuts), word.text, strict=True)
                if c in ALPHABET
            ]
            others += _miscuts(rng, cuts)
    for left, wide in rng.uniform([0, 4], [COLUMNS - 20, 24], (2 if taken else 6, 2)).tolist():
        if all(left + wide < start + 1 or left > end - 1 for start, end in taken):
            others.append((left, left + wide, NOT_A_CHARACTER))
    others = [others[index] for index in rng.permutation(len(others))]
    pieces = [piece for piece in characters + others if piece[0] > -1 and piece[1] < COLUMNS + 1][:PIECES]
    if not pieces:
        return None
    table = np.array(pieces + pieces[:1] * (PIECES - len(pieces)))
    pixels = distorted(rng, strip.pixels(labelled[0], rng.normal(0, 0.1)))
    return (
        pixels,
        *probes(table[:, :2], COLUMNS),
        table[:, 2].astype(np.int32),
        np.arange(PIECES) < len(pieces),
    )


def cost(
    network: Layers, weights: Weights, strips: Array, probe: Array, widths: Array, classes: Array, used: Array
) -> Any:
    features = probe @ apply(network[:-HEAD], weights[:-HEAD], strips)[:, 0]
    pieces = jnp.concatenate([features.reshape(*classes.shape, -1), widths], axis=-1)
    logits = apply(network[-HEAD:], weights[-HEAD:], pieces)
    return (optax.softmax_cross_entropy_with_integer_labels(logits, classes) * used).mean()


def train(
    corpus: Corpus,
    seed: int,
    *,
    steps: Count,
    width: Width = 64,
    depth: Depth = 2,
    batch_size: Count = 24,
    learning_rate: Positive = 0.02,
    real_share: Share = 0.12,
    listed_words: Count = 100_000,
    prior_weight: Weight = CharacterClassifier.prior_weight,
    least_confidence: Share = CharacterClassifier.least_confidence,
) -> CharacterClassifier:
    rng = np.random.default_rng([seed, 3])
    trunk, head = trunk_layers(width, depth), head_layers(width)
    weights = [
        *initial_weights(trunk, 3, rng),
        *initial_weights(head, len(PROBES) * trunk[-1].outputs + 1, rng),
    ]
    examples = filter(None, (example(rng, photo) for photo in corpus.draws(rng, real_share)))
    fitted = descend(
        cost, trunk + head, weights, examples, steps, batch_size, learning_rate, corpus.progress
    ).weights
    return CharacterClassifier(
        Network(trunk, fitted[:-HEAD]),
        Network(head, fitted[-HEAD:]),
        WordPrior.english(listed_words),
        prior_weight,
        least_confidence,
    )
