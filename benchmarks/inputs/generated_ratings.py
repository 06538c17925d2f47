"""Ratings by users with made-up tastes, of items with made-up genres. They are nobody's real opinions."""

from pathlib import Path

import numpy as np
import pandas as pd

GENRES = ("Action", "Comedy", "Documentary", "Drama", "Horror", "Music", "Romance", "Western")


def generate(count, users, items, seed=0):
    """About `count` ratings from 1 to 5, and the items. A few users and items have most of the ratings."""
    rng = np.random.default_rng(seed)
    tags = rng.random((items, len(GENRES))) < 0.12
    tags[np.arange(items), rng.integers(len(GENRES), size=items)] = True
    features = np.hstack([tags - tags.mean(axis=0), rng.normal(0, 0.4, (items, 3))]).astype(np.float32)
    tastes = rng.normal(0, 0.55, (users, features.shape[1])).astype(np.float32)
    quality, generosity = rng.normal(0, 0.4, items), rng.normal(0, 0.35, users)
    reach, activity = np.exp(quality + rng.normal(0, 1, items)), np.exp(rng.normal(0, 0.8, users))
    pairs = np.empty(0, np.int64)
    while (missing := count - len(pairs)) > 0:
        user, item = (rng.choice(len(odds), missing, p=odds / odds.sum()) for odds in (activity, reach))
        pairs = np.sort(np.append(pairs, user * items + item))
        pairs = pairs[np.diff(pairs, prepend=-1) > 0]
        if missing < count / 1000:
            break
    user, item = np.divmod(pairs, items)
    liking = np.einsum("ij,ij->i", tastes[user], features[item]) + quality[item] + generosity[user]
    rating = np.round(3.5 + liking + rng.normal(0, 0.6, len(pairs))).clip(1, 5).astype(np.int8)
    genres = ["|".join(np.array(GENRES)[row]) for row in tags]
    titles = [f"{genre.split('|')[0]} film {number}" for number, genre in enumerate(genres, 1)]
    return (
        pd.DataFrame({"user": user + 1, "item": item + 1, "rating": rating}),
        pd.DataFrame({"item": np.arange(1, items + 1), "title": titles, "genres": genres}),
    )


def write_demo(folder=Path("data")):
    ratings, items = generate(30_000, users=400, items=300)
    ratings.to_csv(folder / "generated_ratings.csv", index=False)
    items.to_csv(folder / "generated_items.csv", index=False)
