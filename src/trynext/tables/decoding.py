"""From bytes in any usual encoding to UTF-8."""

import codecs
from collections.abc import Iterable, Iterator

from trynext.contracts.errors import InputError

# The encoding is judged from this many bytes.
JUDGED_BYTES = 4 << 20
# What Windows and spreadsheets write. A table has too few words to tell the Latin code pages apart: given
# cp1250 as well, detectors turn £ into Ł and ñ into ń.
_USUAL = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp932", "cp949", "gb18030", "big5hkscs"),
)


def detect_encoding(start: bytes) -> str:
    import chardet

    found = chardet.detect(start, max_bytes=JUDGED_BYTES, include_encodings=_USUAL)["encoding"]
    if found is None:
        raise InputError(
            "The file is not a table. Give CSV or other text, Parquet, Excel or a .mat file. If it is text"
            " with control characters, set read.encoding."
        )
    return "utf-8" if found == "ascii" else found


def is_wide(encoding: str) -> bool:
    """Whether a line break takes several bytes, so that rows cannot be found without decoding."""
    return codecs.lookup(encoding).name.startswith(("utf-16", "utf-32"))


def in_utf8(parts: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    """Undecodable bytes become U+FFFD. Files that were joined have a byte-order mark each."""
    return (text.replace("\ufeff", "").encode() for text in codecs.iterdecode(parts, encoding, "replace"))
