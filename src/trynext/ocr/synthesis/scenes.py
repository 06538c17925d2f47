"""Artificial photos of signs, with exact ground truth."""

from collections.abc import Iterator

import cv2
import numpy as np

from trynext.arrays import Array
from trynext.numerics.threads import thread_map
from trynext.ocr.extra import matplotlib_font
from trynext.ocr.photo import Photo
from trynext.ocr.photo_set import PhotoSet
from trynext.ocr.synthesis import camera
from trynext.ocr.synthesis.backdrops import backdrop, colour, load_backdrops, photo_patch, smooth_noise
from trynext.ocr.synthesis.fonts import EM, Face, load_faces, set_line
from trynext.ocr.synthesis.phrases import Phrases
from trynext.ocr.words import Word
from trynext.progress import Progress, silent

SIZE = WIDTH, HEIGHT = 416, 288
PICTOGRAMS = "←↑→↓↔⇐⇒■□▲▶▼◀◆●◎★☎☂☀☕☛☠☢☺♠♣♥♦♻♿⚑⚓⚙⚠✂✈✉✔✚✦✿❄❖➔➜➤"
Placed = tuple[str, Array]  # a word and its characters' boxes


class Studio:
    """Scene `index` of a `stream` depends on nothing else, so a smaller set is a prefix of a larger."""

    def __init__(self, own_photos: PhotoSet, seed: int) -> None:
        self.faces, self._face_chances = load_faces()
        self._pictograms = Face(matplotlib_font("DejaVuSans"))
        self._backdrops = load_backdrops(own_photos)
        self._phrases = Phrases()
        self._seed = seed

    def photo_set(self, stream: int, count: int, progress: Progress = silent) -> PhotoSet:
        def scene(index: int) -> tuple[Photo, list[Word], int]:
            rng = np.random.default_rng([self._seed, stream, index])
            return *self._scene(rng), int(rng.integers(35, 92))  # the last is the JPEG quality

        def scenes() -> Iterator[tuple[Photo, list[Word], int]]:
            for start in range(0, count, 100):
                progress(f"scene {start:,} of {count:,}", start / count)
                yield from thread_map(scene, range(start, min(start + 100, count)))

        return PhotoSet.of(scenes())

    def _scene(self, rng: np.random.Generator) -> tuple[Photo, list[Word]]:
        canvas = backdrop(rng, self._backdrops, SIZE)
        placed: list[Placed] = []
        top = int(rng.integers(4, 50))
        while top < HEIGHT - 30:
            ink, words = self._block(rng, HEIGHT - top - 4)
            if words:
                left = int(rng.integers(WIDTH - ink.shape[1] + 1))
                self._paint(rng, canvas[top : top + len(ink), left : left + ink.shape[1]], ink)
                placed += [(text, boxes + np.array([left, top] * 2)) for text, boxes in words]
            top += len(ink) + int(rng.exponential(22))
        homography = camera.perspective(rng, SIZE)
        canvas = cv2.warpPerspective(canvas, homography, SIZE, borderMode=cv2.BORDER_REPLICATE)
        return Photo(camera.exposed(rng, canvas)), [_label(*word, homography) for word in placed if word[0]]

    def _block(self, rng: np.random.Generator, room: int) -> tuple[Array, list[Placed]]:
        """The ink of a few lines in one style, no taller than `room`. A pictogram has no text."""
        face = self.faces[rng.choice(len(self.faces), p=self._face_chances)]
        y_zoom = np.exp(rng.uniform(np.log(15), np.log(68))) / EM
        x_zoom = y_zoom * np.exp(rng.normal(-0.02, 0.18))
        tracking = EM * (rng.uniform(0.08, 0.4) if rng.random() < 0.12 else rng.uniform(-0.035, 0.06))
        style = tracking, EM * rng.uniform(0.2, 0.5), rng.choice([0, 0.8]), (WIDTH - 34) / x_zoom
        case, leading, align = (
            rng.choice(3, p=[0.42, 0.33, 0.25]),
            rng.uniform(0.04, 0.5),
            rng.choice([0, 0.5]),
        )
        margin = int(rng.integers(3, 16))
        lines, y = [], margin
        for _ in range(rng.integers(1, 5)):
            texts = self._phrases.line(rng, case)
            if rng.random() < 0.07:
                signs = [
                    PICTOGRAMS[index] for index in rng.integers(len(PICTOGRAMS), size=rng.integers(1, 4))
                ]
                (ink, boxes), texts = set_line(self._pictograms, signs, *style), [""] * len(signs)
            else:
                ink, boxes = set_line(face, texts, *style)
            if not boxes:
                continue
            first, last = (
                int(min(box[:, 1].min() for box in boxes)),
                int(max(box[:, 3].max() for box in boxes)),
            )
            size = round(ink.shape[1] * x_zoom), max(round((last - first) * y_zoom), 1)
            if y + size[1] + margin > room:
                break
            zoom = np.array([size[0] / ink.shape[1], size[1] / (last - first)] * 2)
            words = [
                (text, (box - np.array([0, first] * 2)) * zoom)
                for text, box in zip(texts, boxes, strict=False)
            ]
            lines.append((cv2.resize(ink[first:last], size, interpolation=cv2.INTER_AREA), y, words))
            y += size[1] + 1 + round(leading * EM * y_zoom)
        widest = max((ink.shape[1] for ink, _, _ in lines), default=0)
        side = int(rng.integers(min((WIDTH - widest) // 2, 50) + 1))
        block = np.zeros((min(y + margin, room), widest + 2 * side), np.uint8)
        placed = []
        for ink, y, words in lines:
            x = side + int(align * (widest - ink.shape[1]))
            block[y : y + len(ink), x : x + ink.shape[1]] = ink
            placed += [(text, boxes + np.array([x, y] * 2)) for text, boxes in words]
        return block, placed

    def _paint(self, rng: np.random.Generator, ground: Array, ink: Array) -> None:
        """Letter `ground` in place: on a panel or straight onto it, at times outlined, shadowed or worn."""
        size = ink.shape[1], ink.shape[0]
        panel = rng.random() < 0.75
        showing = rng.choice([0, 0.1, 0.3]) if panel else rng.uniform(0.5, 1)
        under = colour(rng) if panel else np.array(cv2.mean(ground)[:3])
        ground[:] = cv2.transform(ground, np.column_stack([np.eye(3) * showing, under * (1 - showing)]))
        mean, deviation = (statistic.ravel() for statistic in cv2.meanStdDev(ground))
        paints = [colour(rng) for _ in range(6)] + [255.0 * (mean < 128)]
        paint = next(
            (p for p in paints if abs((p - mean) @ [0.3, 0.55, 0.15]) > 40 + 1.5 * deviation.mean()),
            paints[-1],
        )
        if panel and rng.random() < 0.4:
            cv2.rectangle(ground, (0, 0), (size[0] - 1, size[1] - 1), paint.tolist(), int(rng.integers(1, 4)))
        effect = rng.random()
        if effect < 0.08:
            _blend(ground, colour(rng), cv2.dilate(ink, np.ones((rng.choice([3, 5]),) * 2, np.uint8)))
        elif effect < 0.2:
            _blend(ground, colour(rng) * rng.random(), np.roll(ink, rng.integers(-3, 4, 2), (0, 1)))
        elif effect < 0.22:
            ink = cv2.morphologyEx(ink, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
        if rng.random() < 0.12:
            wear = smooth_noise(rng, size, (size[0] // 3 + 1, size[1] // 3 + 1))
            ink = (ink * np.clip(1 + wear * rng.uniform(0.15, 0.45), 0, 1)).astype(np.uint8)
        if rng.random() < 0.12:
            paint = 0.65 * paint + 0.35 * photo_patch(rng, self._backdrops, size)
        _blend(ground, paint, ink)
        if rng.random() < 0.1:
            _bars(rng, ground, paint if paint.ndim == 1 and rng.random() < 0.5 else colour(rng))


def _bars(rng: np.random.Generator, ground: Array, paint: Array) -> None:
    """Thin lines across the text: railings, wires, or the joints of boards."""
    bars = np.zeros(ground.shape[:2], np.uint8)
    step = rng.integers(14, 70)
    (bars if rng.random() < 0.5 else bars.T)[rng.integers(step) :: step] = rng.integers(120, 256)
    _blend(ground, paint, cv2.dilate(bars, np.ones((rng.integers(1, 3),) * 2, np.uint8)))


def _blend(ground: Array, paint: Array, ink: Array) -> None:
    opacity = ink * np.float32(1 / 255)
    ground[:] = cv2.blendLinear(np.full(ground.shape, paint.astype(np.uint8)), ground, opacity, 1 - opacity)


def _label(text: str, boxes: Array, homography: Array) -> Word:
    """A word's box and cuts as the camera sees them. A word that leaves the picture is ignored."""
    corners = cv2.perspectiveTransform(boxes[:, [0, 1, 2, 1, 0, 3, 2, 3]].reshape(1, -1, 2), homography)[0]
    (left, top), (right, bottom) = corners.min(axis=0), corners.max(axis=0)
    gaps = np.concatenate([boxes[:1, 0], (boxes[:-1, 2] + boxes[1:, 0]) / 2, boxes[-1:, 2]])
    middle = np.full(len(gaps), (boxes[:, 1].min() + boxes[:, 3].max()) / 2)
    cuts = cv2.perspectiveTransform(np.column_stack([gaps, middle])[None], homography)[0, :, 0]
    outside = min(left, top, WIDTH - right, HEIGHT - bottom) < -1
    return Word((left, top, right, bottom), text, tuple(cuts.clip(left, right)), ignore=bool(outside))
