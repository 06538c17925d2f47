"""The packages that only OCR needs, and the files that it takes from packages."""

from importlib.metadata import distribution
from importlib.util import find_spec
from pathlib import Path

from trynext.errors import InputError

READING = ("cv2",)
TRAINING = (*READING, "jax", "optax", "fontpkg", "skimage", "symspellpy")


def require(modules: tuple[str, ...]) -> None:
    if missing := [module for module in modules if find_spec(module) is None]:
        raise InputError(
            f"OCR needs {', '.join(missing)}. In trynext's source folder, run `make setup` or"
            " `pip install '.[ocr]'`."
        )


def packaged(package: str, name: str) -> Path:
    """A file that a package installs, found without the cost of importing it."""
    return Path(str(distribution(package).locate_file(name)))


def matplotlib_font(name: str) -> Path:
    return packaged("matplotlib", f"matplotlib/mpl-data/fonts/ttf/{name}.ttf")
