"""What lies behind and around artificial text: photos, textures, and patterns that resemble writing."""

import cv2
import numpy as np

from trynext.arrays import Array
from trynext.ocr.extra import packaged
from trynext.ocr.photo import Photo, open_photo
from trynext.ocr.photo_set import PhotoSet

# Public-domain and CC0 photos that scikit-image installs.
STOCK = (
    "astronaut.png",
    "brick.png",
    "camera.png",
    "chelsea.png",
    "coffee.png",
    "coins.png",
    "grass.png",
    "gravel.png",
    "rocket.jpg",
)
MOST_OWN_PHOTOS = 150


def load_backdrops(own: PhotoSet) -> list[Photo]:
    """Stock photos, and the user's training photos with their words painted out."""
    folder = packaged("scikit-image", "skimage/data")
    photos = [open_photo(folder / name) for name in STOCK]
    for index in range(min(len(own), MOST_OWN_PHOTOS)):
        photo, words = own[index]
        zoom = min(800 / max(photo.size), 1)
        pixels = photo.view(
            0, 0, (zoom, zoom), (int(photo.size[0] * zoom) + 1, int(photo.size[1] * zoom) + 1)
        )
        for word in words:
            left, top, right, bottom = (max(round(edge * zoom), 0) for edge in word.box)
            patch = pixels[max(top - 2, 0) : bottom + 3, max(left - 2, 0) : right + 3]
            if patch.size:
                patch[:] = np.median(np.concatenate([patch[0], patch[-1]]), axis=0)
        photos.append(Photo(pixels))
    return photos


def colour(rng: np.random.Generator) -> Array:
    """Often near black or white, and often dull, as paint and paper are."""
    saturation = rng.random() ** 1.5
    return 255 * ((1 - saturation) * rng.beta(0.5, 0.5) + saturation * rng.beta(0.6, 0.6, 3))


def smooth_noise(rng: np.random.Generator, size: tuple[int, int], cells: tuple[int, int]) -> Array:
    coarse = rng.standard_normal((cells[1], cells[0]), np.float32)
    return cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)


def photo_patch(rng: np.random.Generator, photos: list[Photo], size: tuple[int, int]) -> Array:
    photo = photos[rng.integers(len(photos))]
    zoom = np.max(np.divide(size, photo.size)) * np.exp(rng.uniform(0, 1.2, 2))
    left, top = rng.random(2) * (photo.size - size / zoom)
    patch = photo.view(left, top, tuple(zoom), size)
    mixing = np.eye(3)[rng.permutation(3)] * rng.uniform(0.6, 1.2, 3)
    return cv2.flip(cv2.transform(patch, mixing), int(rng.integers(-1, 2)))


def backdrop(rng: np.random.Generator, photos: list[Photo], size: tuple[int, int]) -> Array:
    canvas = photo_patch(rng, photos, size)
    if rng.random() < 0.3:
        canvas = cv2.transform(canvas, np.column_stack([np.eye(3) * 0.12, colour(rng) * 0.88]))
    for _ in range(rng.integers(3)):
        _lattice(rng, canvas)
    for _ in range(rng.integers(8)):
        _shape(rng, canvas)
    return canvas


def _lattice(rng: np.random.Generator, canvas: Array) -> None:
    """Rows of windows, bricks, railings or holes: a text detector's usual false alarms."""
    step = np.exp(rng.uniform(1.8, 3.9, 2))
    extent = step * rng.uniform(0.15, 0.95, 2)
    origin, stagger = rng.random(2) * canvas.shape[1::-1] - 40, rng.choice([0, 0.5])
    paint, round_, thickness = colour(rng).tolist(), rng.random() < 0.25, int(rng.choice([-1, -1, 1, 2]))
    columns, rows = rng.integers(2, 14), rng.integers(1, 6)
    for row, column in np.ndindex(rows, columns):
        x, y = int(origin[0] + step[0] * (column + stagger * (row % 2))), int(origin[1] + step[1] * row)
        if round_:
            cv2.circle(canvas, (x, y), int(min(extent) / 2) + 1, paint, thickness, cv2.LINE_AA)
        else:
            cv2.rectangle(canvas, (x, y), (x + int(extent[0]), y + int(extent[1])), paint, thickness)


def _shape(rng: np.random.Generator, canvas: Array) -> None:
    centre = rng.random(2) * canvas.shape[1::-1]
    points = (centre + rng.normal(0, np.exp(rng.uniform(2, 5, 2)), (rng.integers(2, 7), 2))).astype(np.int32)
    if rng.random() < 0.5:
        cv2.fillPoly(canvas, [points], colour(rng).tolist(), cv2.LINE_AA)
    else:
        cv2.polylines(canvas, [points], False, colour(rng).tolist(), int(rng.integers(1, 6)), cv2.LINE_AA)
