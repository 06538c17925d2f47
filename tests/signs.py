"""Clear signs with known words, drawn without trynext's own synthesis, and small OCR trainings."""

import json
from itertools import pairwise

from PIL import Image, ImageDraw, ImageFont


def overrides(scenes, **stages):
    sized = [f"++ocr.{stage}.{key}={value}" for stage, keys in stages.items() for key, value in keys.items()]
    return ["task=ocr", "track.enabled=false", f"ocr.scenes={scenes}", "ocr.held_out_scenes=3", *sized]


BRIEF = overrides(
    200,
    detection={"steps": 200, "width": 32, "depth": 1, "batch_size": 8, "pixels": 100_000},
    segmentation={"steps": 250, "width": 24, "depth": 1, "batch_size": 12},
    classification={"steps": 400, "width": 24, "depth": 0, "batch_size": 16},
    curve={"scenes": "[]"},
)


def sign(*lines):
    """Dark print on a light ground, and its words as labels.jsonl has them."""
    image, font = Image.new("RGB", (480, 240), (235, 230, 210)), ImageFont.load_default(48)
    pen, words = ImageDraw.Draw(image), []
    for row, line in enumerate(lines):
        x, y = 40, 40 + 90 * row
        for text in line.split():
            pen.text((x, y), text, (20, 20, 60), font, stroke_width=0.5)
            left, top, right, bottom = pen.textbbox((x, y), text, font)
            cuts = [x + font.getlength(text[:count]) for count in range(len(text) + 1)]
            chars = [[start, top, end, bottom] for start, end in pairwise(cuts)]
            words.append({"box": [left, top, right, bottom], "text": text, "chars": chars})
            x = right + 30
    return image, words


def labelled_folder(path, count, chars=True):
    """Signs that all differ, with their labels.jsonl."""
    path.mkdir()
    texts, lines = ["market", "OPEN", "Garden", "house", "Station", "PARK", "closed"], []
    for number in range(count):
        image, words = sign(texts[number % 7], texts[number // 7])
        image.save(path / f"{number}.png")
        kept = words if chars else [{"box": word["box"], "text": word["text"]} for word in words]
        lines.append(json.dumps({"image": f"{number}.png", "words": kept, "street": number // 2}))
    (path / "labels.jsonl").write_text("\n".join(lines))
    return path
