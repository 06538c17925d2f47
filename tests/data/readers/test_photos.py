import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from trynext.data.readers.photos import load_photo, page_count
from trynext.errors import InputError

GREY = np.kron(np.array([[0, 60, 120], [180, 255, 30]], np.uint8), np.ones((16, 16), np.uint8))
PLAIN = Image.fromarray(GREY).convert("RGB")


@pytest.mark.parametrize(
    ("name", "image"),
    [
        ("palette.png", PLAIN.quantize(8)),
        ("palette.gif", PLAIN.quantize(8)),
        ("opaque.png", PLAIN.convert("RGBA")),
        ("cmyk.jpg", PLAIN.convert("CMYK")),
        ("16-bit.png", Image.fromarray(GREY.astype(np.uint16) * 257)),
        ("12-bit.tif", Image.fromarray(GREY.astype(np.uint16) * 16)),
        ("float.tif", Image.fromarray(GREY / np.float32(255))),
        ("ink.png", Image.fromarray(np.dstack([0 * GREY, 255 - GREY]))),
        ("chalk.png", Image.fromarray(np.dstack([0 * GREY + 255, GREY]))),
    ],
)
def test_every_encoding_gives_the_plain_pixels(tmp_path, name, image):
    image.save(tmp_path / name)
    assert np.abs(load_photo(tmp_path / name)[0] - np.asarray(PLAIN, int)).max() <= 2


@pytest.mark.parametrize("kept", [10_000, 96])
def test_exif_rotation_is_undone_at_any_size(tmp_path, kept):
    exif = Image.Exif()
    exif[0x0112] = 6
    PLAIN.rotate(90, expand=True).save(tmp_path / "a.jpg", exif=exif)
    pixels, size = load_photo(tmp_path / "a.jpg", kept)
    step = 48 // pixels.shape[1]
    assert size == (48, 32)
    assert pixels.size <= 3 * kept
    assert np.abs(pixels[..., 0] - GREY[::step, ::step].astype(int)).max() <= 3


@pytest.mark.parametrize("side", [11_000, 60_000])
@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_a_huge_photo_is_refused_from_its_header(tmp_path, side):
    PLAIN.save(path := tmp_path / "huge.png")
    data = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    path.write_bytes(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])
    with pytest.raises(InputError, match=r"huge\.png has over 120 megapixels"):
        load_photo(path)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "bmp", "gif"])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_damage_is_named_or_survived(tmp_path, suffix):
    PLAIN.save(path := tmp_path / f"a.{suffix}")
    whole, rng, refused = np.frombuffer(path.read_bytes(), np.uint8), np.random.default_rng(0), 0
    for _ in range(30):
        damaged = whole[: rng.integers(1, 2 * len(whole))].copy()
        damaged[rng.integers(len(damaged), size=2)] = rng.integers(256, size=2)
        path.write_bytes(damaged.tobytes())
        try:
            assert load_photo(path)[0].shape[2] == 3
        except InputError as error:
            assert path.name in str(error)
            refused += 1
    assert refused


def test_each_page_of_a_tiff_is_a_photo(tmp_path):
    path = tmp_path / "scan.tif"
    Image.new("L", (8, 6), 10).save(path, save_all=True, append_images=[Image.new("L", (4, 9), 200)])
    pages = [load_photo(path, page=page) for page in range(page_count(path))]
    assert [(pixels.max(), size) for pixels, size in pages] == [(10, (8, 6)), (200, (4, 9))]
    with pytest.raises(InputError, match="2 pages"):
        load_photo(path)
