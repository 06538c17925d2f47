"""Typefaces, and lines of text set in them with the exact place of every character."""

from dataclasses import dataclass
from pathlib import Path

import fontpkg
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from trynext.arrays import Array
from trynext.ocr.extra import matplotlib_font

EM, BASELINE, LINE_HEIGHT = 48, 52, 72
# Families from the fontpkg-* packages, by how often they are drawn. Most signs are in a plain sans serif.
FAMILIES = {
    5: "arimo",
    2: "archivo cabin jost libre-franklin open-sans overpass roboto crimson-text pt-serif libre-baskerville",
    1: "anton archivo-narrow arvo barlow-condensed bitter bodoni-moda cinzel eb-garamond exo-2 "
    "fira-sans-condensed hammersmith-one josefin-sans league-spartan lora marcellus montserrat nunito "
    "oswald playfair-display pt-sans questrial saira",
    0.5: "alfa-slab-one archivo-black delius dosis kalam lobster-two oleo-script source-code-pro",
}
MATPLOTLIB_FAMILIES = {"DejaVuSans": 2, "DejaVuSansMono": 0.5, "DejaVuSerif": 1, "STIXGeneral": 4}


@dataclass(frozen=True)
class Glyph:
    ink: Array  # [LINE_HEIGHT, width]
    bearing: int
    advance: float
    top: int
    bottom: int
    margins: Array  # [2, rows]: the blank pixels to the left and right of the ink


class Face:
    """One weight and style. Each glyph is drawn once, since drawing costs twenty times a copy."""

    def __init__(self, path: Path, weight: int | None = None) -> None:
        self.font = ImageFont.truetype(path, EM, layout_engine=ImageFont.Layout.BASIC)
        if weight is not None:
            self.font.set_variation_by_axes(
                [
                    weight if axis["name"] == b"Weight" else axis["default"] or 0
                    for axis in self.font.get_variation_axes()
                ]
            )
        self._glyphs: dict[str, Glyph] = {}

    def glyph(self, character: str) -> Glyph:
        if character not in self._glyphs:
            image = Image.new("L", (3 * EM, LINE_HEIGHT))
            ImageDraw.Draw(image).text((EM, BASELINE), character, 255, self.font, anchor="ls")
            left, top, right, bottom = image.getbbox() or (EM, BASELINE - 1, EM + 1, BASELINE)
            ink = np.asarray(image)[:, left:right].copy()
            solid = ink.reshape(-1, 6, right - left).max(axis=1) > 64
            margins = np.where(solid.any(axis=1), [solid.argmax(axis=1), solid[:, ::-1].argmax(axis=1)], EM)
            self._glyphs[character] = Glyph(
                ink, left - EM, self.font.getlength(character), top, bottom, margins
            )
        return self._glyphs[character]


def load_faces() -> tuple[list[Face], Array]:
    """Every face, and the chance of drawing it."""
    families: list[tuple[float, list[tuple[Path, int | None]]]] = []
    for share, names in FAMILIES.items():
        for family in map(fontpkg.family, names.split()):
            span = next(((axis.min, axis.max) for axis in family.axes if axis.tag == "wght"), (400, 400))
            weights = sorted({int(np.clip(weight, *span)) for weight in (300, 400, 550, 700, 850)})
            files = [file for file in family.files if file.variable or file.weight >= 300]
            families.append(
                (share, [(f.path, w) for f in files for w in (weights if f.variable else [None])])
            )
    for name, share in MATPLOTLIB_FAMILIES.items():
        path = matplotlib_font(name)
        styles = sorted(path.parent.glob(f"{name}[-BI]*.ttf"))
        families.append((share, [(style, None) for style in (path, *styles)]))
    faces, chances = [], []
    for share, members in families:
        leaning = np.array(
            [0.15 if "Ita" in path.name or "Oblique" in path.name else 1 for path, _ in members]
        )
        faces += [Face(path, weight) for path, weight in members]
        chances += list(share * leaning / leaning.sum())
    return faces, np.array(chances) / sum(chances)


def set_line(
    face: Face, words: list[str], tracking: float, space: float, kerning: float, widest: float
) -> tuple[Array, list[Array]]:
    """The ink of as many words as fit in `widest`, and for each word its characters' [count, 4] boxes.

    `tracking` and `space` are in pixels. `kerning`, from 0 to 1, closes loose pairs such as AV.
    """
    placed: list[tuple[Glyph, int]] = []
    boxes, pen = [], EM / 4
    for word in words:
        run: list[tuple[Glyph, int]] = []
        for glyph in map(face.glyph, word):
            if run and kerning:
                last, start = run[-1]
                gap = pen + glyph.bearing - tracking - start - last.ink.shape[1]
                gap += (last.margins[1] + glyph.margins[0]).min()
                pen -= kerning * min(max(gap - EM / 7, 0), EM / 9)
            run.append((glyph, max(round(pen + glyph.bearing), run[-1][1] + 2 if run else 0)))
            pen += glyph.advance + tracking
        if pen > widest:
            break
        placed += run
        boxes.append(np.array([(x, g.top, x + g.ink.shape[1], g.bottom) for g, x in run], float))
        pen += space + tracking
    ink = np.zeros((LINE_HEIGHT, max((x + g.ink.shape[1] for g, x in placed), default=0) + EM // 4), np.uint8)
    for glyph, x in placed:
        target = ink[:, x : x + glyph.ink.shape[1]]
        np.maximum(target, glyph.ink, out=target)
    return ink, boxes
