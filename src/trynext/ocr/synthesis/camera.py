"""What a camera does to a sign: perspective, uneven light, glare, low contrast, blur and noise."""

import cv2
import numpy as np

from trynext.arrays import Array
from trynext.ocr.synthesis.backdrops import smooth_noise


def perspective(rng: np.random.Generator, size: tuple[int, int]) -> Array:
    """A homography about the centre. Most photos of text are nearly level."""
    angle = rng.normal(0, 0.07 if rng.random() < 0.2 else 0.015)
    shear = rng.normal(0, 0.15 if rng.random() < 0.2 else 0.03)
    tilt = rng.normal(0, 0.08, 2) / size
    about_origin = np.array([[1, shear - angle, 0], [angle, 1, 0], [*tilt, 1]])
    centring = np.array([[1, 0, size[0] / 2], [0, 1, size[1] / 2], [0, 0, 1]])
    return centring @ about_origin @ np.linalg.inv(centring)


def exposed(rng: np.random.Generator, pixels: Array) -> Array:
    size = pixels.shape[1], pixels.shape[0]
    light = np.exp(smooth_noise(rng, size, (4, 3)) * np.float32(rng.uniform(0.02, 0.25)))
    if rng.random() < 0.15:  # a shadow with an edge
        light *= 1 - np.clip(smooth_noise(rng, size, (5, 4)) * 12, 0, 1) * np.float32(rng.uniform(0.2, 0.55))
    contrast = rng.uniform(0.25, 0.6) if rng.random() < 0.2 else rng.uniform(0.7, 1.1)
    haze = np.full(light.shape, (1 - contrast) * rng.uniform(0, 200), np.float32)
    if rng.random() < 0.25:  # the glare of a flash
        x, y = (np.exp(-(((np.arange(n) - rng.uniform(0, n)) / rng.uniform(15, 90)) ** 2)) for n in size)
        haze += np.outer(y * rng.uniform(60, 220), x).astype(np.float32)
    values = pixels * cv2.merge([light * np.float32(contrast)] * 3) + cv2.merge([haze] * 3)
    blur = rng.uniform(0.3, 1.5 if rng.random() < 0.25 else 0.7, 2)
    blurred = cv2.GaussianBlur(values, (0, 0), blur[0], sigmaY=blur[1])
    grain = (rng.random(light.shape, np.float32) - 0.5) * np.float32(rng.exponential(7))
    return cv2.add(blurred, cv2.merge([grain] * 3), dtype=cv2.CV_8U)
