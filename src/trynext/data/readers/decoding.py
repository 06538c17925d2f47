"""From bytes in any usual encoding to UTF-8."""

import codecs
from collections.abc import Iterable, Iterator

from trynext.errors import InputError

# The encoding is judged from this many bytes.
JUDGED_BYTES = 4 << 20
_WESTERN = "Windows-1252"
# What Windows and spreadsheets write.
_USUAL = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (*range(1250, 1258), 874, 932, 949)),
    *("gb18030", "big5hkscs"),
)
# On a few Western words, such as "España", other code pages often win, but by less confidence than this.
_LEAST_LEAD = 0.015
_SPACES_FOR_FIGURES = bytes.maketrans(bytes(range(64)), b" " * 64)


def _telling_words(start: bytes) -> bytes:
    """The distinct words that are not ASCII. Columns of digits would drown them in the detector's scores."""
    if b"\0" in start:  # UTF-16, UTF-32 or not text, and so not to be cut at single bytes
        return start
    lines = b" ".join(line for line in start.splitlines() if not line.isascii())
    words = dict.fromkeys(lines.translate(_SPACES_FOR_FIGURES).split())
    return b" ".join(word for word in words if not word.isascii())


def _check_not_mixed(words: bytes) -> None:
    """One stray byte makes UTF-8 look like a code page, which would garble all its other letters."""
    text = words.decode(errors="replace")
    strays = text.count("\ufffd")
    if strays and sum(not letter.isascii() for letter in text) >= 2 * strays:
        example = next(word for word in text.split() if "\ufffd" in word)
        raise InputError(
            f"The text is UTF-8, except for bytes such as that in {example[:40]!r}. Correct them, or set"
            " read.encoding=utf-8 to read them as \ufffd."
        )


def detect_encoding(start: bytes, known: Iterable[str] = ()) -> str:
    """The encoding of a file that begins with `start`. A doubtful one is refused.

    `known` are the names and values that training had. A code page that spells more of them wins.
    """
    import chardet

    words = _telling_words(start)
    guesses = chardet.detect_all(words, True, max_bytes=JUDGED_BYTES, include_encodings=_USUAL)
    scores = {one["encoding"]: one["confidence"] for one in guesses if one["encoding"]}
    if not scores:
        raise InputError(
            "The file is not a table. Give CSV or other text, Parquet, Excel or a .mat file. If it is text"
            " with control characters, set read.encoding."
        )
    best = next(iter(scores))
    if best.lower().startswith(("ascii", "utf")):
        return "utf-8" if best == "ascii" else best
    _check_not_mixed(words)
    readings = {name: words.decode(name, "replace") for name in (*scores, _WESTERN)}
    vocabulary = set(" ".join(known).translate(dict.fromkeys(range(64), " ")).split())
    hits = {name: len(vocabulary.intersection(text.split())) for name, text in readings.items()}
    scores = {name: scores.get(name, 0) for name in readings if hits[name] == max(hits.values())}
    best = next(iter(scores))
    if readings[best] == readings[_WESTERN]:
        return _WESTERN
    rivals = [name for name in scores if readings[name] != readings[best]]
    lead = scores[best] - max((scores[name] for name in rivals), default=0)
    if lead >= _LEAST_LEAD or (hits[best] and not rivals):
        return best
    choices = {readings[name]: name for name in (best, *rivals[:1], _WESTERN)}
    shown = " or ".join(
        f"{text[:40]!r} (read.encoding={codecs.lookup(name).name})" for text, name in choices.items()
    )
    raise InputError(f"The text's encoding is unclear: it could say {shown}. Set one, or save it as UTF-8.")


def is_wide(encoding: str) -> bool:
    """Whether a line break takes several bytes, so that rows cannot be found without decoding."""
    return codecs.lookup(encoding).name.startswith(("utf-16", "utf-32"))


def in_utf8(parts: Iterable[bytes], encoding: str, strict: bool = False) -> Iterator[bytes]:
    """Undecodable bytes are refused if `strict`, and otherwise become U+FFFD."""
    try:
        for text in codecs.iterdecode(parts, encoding, "strict" if strict else "replace"):
            yield text.replace("\ufeff", "").encode()  # files that were joined have a byte-order mark each
    except UnicodeError as error:
        raise InputError(
            f"The text begins as {encoding}, but does not go on so ({error}). Set read.encoding to the"
            f" file's, such as cp1252, or to {encoding} to read such bytes as \ufffd."
        ) from None
