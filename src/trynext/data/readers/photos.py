"""Opening a photo as a viewer shows it: upright, opaque and in 8-bit RGB."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, ImageSequence

from trynext.arrays import Array
from trynext.errors import InputError

FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "GIF")
SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp", ".bmp", ".gif"})
MOST_PIXELS = 120_000_000  # a larger file is refused before it is decoded
LONGEST_SIDE = 16_000  # of the pixels that are kept
_SUBFILE_TYPE, _THUMBNAIL_OR_MASK = 254, 0b101  # a TIFF tag, and its bits

# Pillow warns at 89 megapixels, which phones exceed.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(path, formats=FORMATS) as image:
            yield image
    except Image.DecompressionBombError:
        raise InputError(
            f"{path} has over {MOST_PIXELS // 10**6} megapixels. Shrink it, or cut it into parts."
        ) from None
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Check the path.") from None
    except (OSError, ValueError, SyntaxError, EOFError, TypeError) as error:
        raise InputError(
            f"{path} cannot be read as a photo ({error}). Give a whole {', '.join(FORMATS)} file."
        ) from None


def _pages(image: Image.Image) -> list[int]:
    """The frames that are pages. A TIFF's other frames are thumbnails and masks."""
    if image.format != "TIFF":
        return [0]
    kinds = [frame.getexif().get(_SUBFILE_TYPE, 0) for frame in ImageSequence.Iterator(image)]
    return [index for index, kind in enumerate(kinds) if not kind & _THUMBNAIL_OR_MASK] or [0]


def page_count(path: Path) -> int:
    with _opened(path) as image:
        return len(_pages(image))


def load_photo(
    path: Path, kept_pixels: int = MOST_PIXELS, page: int | None = None
) -> tuple[Array, tuple[int, int]]:
    """[height, width, 3] pixels, shrunk to about `kept_pixels` at most, and the full width and height.

    `page` counts from 0. Without it, the file must have only one.
    """
    with _opened(path) as image:
        pages = _pages(image)
        if page is not None or len(pages) == 1:
            image.seek(pages[page or 0])
            if image.width * image.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            return _decoded(image, kept_pixels)
    raise InputError(f"{path} has {len(pages):,} pages, where one picture is needed. Save each as a file.")


def _decoded(image: Image.Image, kept_pixels: int) -> tuple[Array, tuple[int, int]]:
    width, height = image.size
    shrink = max(math.sqrt(width * height / kept_pixels), max(width, height) / LONGEST_SIDE, 1)
    image.draft(None, (math.ceil(width / shrink), math.ceil(height / shrink)))  # JPEG decodes at 1/2 to 1/8
    ImageOps.exif_transpose(image, in_place=True)
    if (image.width - image.height) * (width - height) < 0:
        width, height = height, width
    kept = math.ceil(width / shrink), math.ceil(height / shrink)
    return np.asarray(_rgb(image).resize(kept, Image.Resampling.HAMMING)), (width, height)


def _rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        # Pillow's own conversion clips deep greys at 255. Sensors fill 10, 12, 14 or all 16 bits.
        deep = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0).clip(0)
        white = 2 ** math.ceil(math.log2(float(deep.max()) or 1))
        image = Image.fromarray(np.minimum(deep * (256 / white), 255).astype(np.uint8))
    elif image.has_transparency_data:
        layer = image.convert("RGBA")
        # Light lettering on a clear ground would vanish against white.
        shades = layer.convert("L").histogram(layer.getchannel("A"))
        image = Image.new("RGB", layer.size, "black" if sum(shades[128:]) > sum(shades[:128]) else "white")
        image.paste(layer, mask=layer)
    return image if image.mode == "RGB" else image.convert("RGB")
