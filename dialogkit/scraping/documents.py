"""The one reader: a file's bytes to its speeches, whatever its format and layout."""

import re
from pathlib import PurePath

from dialogkit.scraping.decoding import decode
from dialogkit.scraping.html import page_text
from dialogkit.scraping.reading import Reading, UnreadableError
from dialogkit.scraping.screenplay import read_screenplay
from dialogkit.scraping.transcript import count_labels, read_transcript, split_run_together

MAX_FILE_BYTES = 20_000_000
HTML_SUFFIXES = (".html", ".htm", ".shtml", ".xhtml")
FOUNTAIN_SUFFIXES = (".fountain", ".spmd")
SUFFIXES = (*HTML_SUFFIXES, *FOUNTAIN_SUFFIXES, ".txt", ".text", ".fdx", ".pdf")

_MARKUP = re.compile(r"<(?:!doctype html|html|body|pre)\b|<(?:p|br|b)>", re.IGNORECASE)
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")
_WIDE_GAP = re.compile(r"(?<=\S)( {4,})")


def read_document(data: bytes, filename: str) -> Reading:
    suffix = PurePath(filename).suffix.lower()
    text = decode(data).replace("\r\n", "\n").replace("\r", "\n")
    if not text.strip():
        raise UnreadableError("it is empty")
    text = _CONTROL.sub("", text)
    if suffix in HTML_SUFFIXES or _MARKUP.search(text, 0, 2000):
        text = page_text(text)
    reading = _infer(text.replace("\xa0", " ").expandtabs().split("\n"))
    if not reading.speeches:
        raise UnreadableError("no script was found in it")
    return reading


def _infer(lines: list[str]) -> Reading:
    if sum(len(line) for line in lines if len(line) > 2000) > sum(map(len, lines)) / 2:
        lines = [part for line in lines for part in _WIDE_GAP.sub(r"\n\1", line).split("\n")]
    screenplay = read_screenplay(lines)
    if len(screenplay.speeches) * 20 < len(lines) or len(lines) < 200:
        lines = split_run_together(lines)
    if count_labels(lines) > len(screenplay.speeches):
        return read_transcript(lines)
    return screenplay
