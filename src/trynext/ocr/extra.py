"""The packages that only OCR needs."""

from importlib.util import find_spec

from trynext.contracts.errors import InputError

READING = ("cv2",)
TRAINING = (*READING, "jax", "optax", "fontpkg", "skimage", "symspellpy")


def require(modules: tuple[str, ...]) -> None:
    if missing := [module for module in modules if find_spec(module) is None]:
        raise InputError(f"OCR needs {', '.join(missing)}. Install trynext with its `ocr` extra.")
