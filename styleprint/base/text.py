"""Text files as editors and spreadsheets save them."""

import re
from pathlib import Path

from styleprint.base.errors import UserError

# With more code pages, a short Western file is often taken for Baltic or Polish; without cp1254, for Cyrillic.
# Korean is EUC-KR because its superset cp949 also reads °C and µm as syllables.
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1254", "cp1251", "cp932", "gb18030", "big5", "euc-kr"),
)
WORD = re.compile(rb"[0-9@-\xff]+")
DOUBLE_BYTE_WORD = re.compile(rb"(?:[\x81-\x9f][@-\xff]|[\xa0-\xfe][\x80-\xff])+")


def evidence(data: bytes) -> bytes:
    """A table's file names would outvote a word or two of Japanese or Chinese, so such words are shown alone."""
    if data.isascii():
        return data
    words = dict.fromkeys(word[0] for word in WORD.finditer(data) if not word[0].isascii())
    return b" ".join(words) if b"\0" not in data and any(map(DOUBLE_BYTE_WORD.fullmatch, words)) else data


def read_text(path: Path) -> str:
    import chardet  # on first use, to keep start-up short

    data = path.read_bytes()
    found = chardet.detect(
        evidence(data),
        max_bytes=len(data) + 1,
        include_encodings=ENCODINGS,
        prefer_superset=True,
        no_match_encoding=None,
    )
    try:
        return data.decode(found["encoding"] or "utf-8")
    except UnicodeError:
        raise UserError(f"{path} is not text in a known encoding: save it as plain text in UTF-8") from None
