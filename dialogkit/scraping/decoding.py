"""The one place where bytes become text."""

import re

import chardet

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# Without the DOS, Mac and Baltic code pages, for which a short Windows-1252 file is easily taken.
_LEGACY = (
    *("cp1252", "iso8859-1", "cp1250", "iso8859-2", "cp1254"),  # Latin
    *("cp1251", "koi8-r", "koi8-u", "iso8859-5", "cp1253", "iso8859-7", "cp1255", "cp1256", "cp874"),
    *("gb18030", "big5", "cp932", "shift_jis", "euc-jp", "iso-2022-jp", "cp949", "euc-kr"),
)
# chardet follows a page's charset only if it is a candidate, and these would win where they should not.
_ONLY_IF_NAMED = re.compile(rb"=[\"']?((?i:iso-8859-(?:[34689]|1[03-6])|windows-125[78]))\b")
# chardet takes no prior, and a table of prices has too few words to tell `£` from ISO-8859-2's `Ł`.
# So as much English is added as there is text. Words in another language easily outweigh it.
_ENGLISH = b"\nThat would be all right with them, we thought.\n"
WEIGHED_BYTES = 16_384  # chardet's statistics read no further
DECLARING_BYTES = 4096  # how far down a page may name its charset


def encoding_of(data: bytes, declared: str | None = None) -> str:
    """By a byte-order mark, `declared` (an HTTP header's charset), the markup's charset, or the content."""
    room = 0 if b"\0" in data or not data else WEIGHED_BYTES - len(data)  # ASCII is not valid in UTF-32
    evidence = data + _ENGLISH * (min(len(data) + len(_ENGLISH), room) // len(_ENGLISH))
    named = [name.decode() for name in _ONLY_IF_NAMED.findall(data, 0, DECLARING_BYTES)]
    found = chardet.detect(
        evidence,
        include_encodings=(*_UNICODE, declared) if declared else (*_UNICODE, *_LEGACY, *named),
        max_bytes=len(evidence) + 1,
        prefer_superset=True,
        no_match_encoding=None if declared in _UNICODE else declared,
    )
    return found["encoding"] or "cp1252"


def decode(data: bytes, declared: str | None = None) -> str:
    return data.decode(encoding_of(data, declared), "replace")
