"""A PDF's text layer as typewritten lines, with each word in the column where it is printed."""

import re
import threading
from contextlib import closing
from statistics import median_low
from typing import NamedTuple

import pypdfium2 as pdfium

from dialogkit.scraping.reading import UnreadableError

MAX_PAGES = 2000
MAX_CHARACTERS = 5_000_000
_MAX_COLUMN = 200
_CHARACTERS_ON_A_TEXT_PAGE = 10
_SOFT_HYPHEN = "\ufffe"  # PDFium's sign for a hyphen that ends a line
_WORD = re.compile(rf"[^\s{_SOFT_HYPHEN}]+{_SOFT_HYPHEN}?")
_LOCK = threading.Lock()  # PDFium is not thread-safe, and a Dask worker has threads


class _Word(NamedTuple):
    left: float
    right: float
    baseline: float
    height: float
    text: str


def pdf_text(data: bytes) -> str:
    try:
        with _LOCK, closing(pdfium.PdfDocument(data)) as document:
            if len(document) > MAX_PAGES:
                raise UnreadableError(f"it has more than {MAX_PAGES:,} pages. Split it into parts")
            pages = []
            room = MAX_CHARACTERS
            for number in range(len(document)):
                with closing(document[number]) as page, closing(page.get_textpage()) as layer:
                    room -= layer.count_chars()
                    if room < 0:
                        raise UnreadableError(
                            f"it has more than {MAX_CHARACTERS:,} characters. Split it into parts"
                        )
                    pages.append(_rows(_words(layer)))
    except pdfium.PdfiumError as error:
        raise UnreadableError("it is a damaged or password-protected PDF. Get another copy") from error
    words = [word for page in pages for row in page for word in row]
    if sum(len(word.text) for word in words) <= _CHARACTERS_ON_A_TEXT_PAGE * len(pages):
        raise UnreadableError(
            "it is a scanned PDF with no text layer. Add one with an OCR tool such as ocrmypdf"
        )

    pitch = max(median_low((word.right - word.left) / len(word.text) for word in words), 1)
    margin = min(word.left for word in words)
    lines = []
    for page in pages:
        for number, row in enumerate(page):
            if not number or page[number - 1][0].baseline - row[0].baseline > 1.5 * _line_height(row, pitch):
                lines.append("")
            lines.append(_typed(row, margin, pitch))
    return "\n".join(lines).replace(_SOFT_HYPHEN, "-")


def _line_height(row: list[_Word], pitch: float) -> float:
    return max(row[0].height, 1.6 * pitch)


def _words(layer: pdfium.PdfTextPage) -> list[_Word]:
    codes = (pdfium.raw.FPDFText_GetUnicode(layer.raw, index) for index in range(layer.count_chars()))
    text = "".join(
        _SOFT_HYPHEN if code == 2 else chr(code) if 32 <= code < 0xD800 or 0xDFFF < code < 0x110000 else " "
        for code in codes
    )
    words = []
    for word in _WORD.finditer(text):
        left, bottom, _, top = layer.get_charbox(word.start(), loose=True)
        right = layer.get_charbox(word.end() - 1, loose=True)[2]
        words.append(_Word(left, right, bottom, top - bottom, word[0]))
    return words


def _rows(words: list[_Word]) -> list[list[_Word]]:
    rows: list[list[_Word]] = []
    for word in sorted(words, key=lambda word: -word.baseline):
        if not rows or rows[-1][0].baseline - word.baseline > word.height / 2:
            rows.append([])
        rows[-1].append(word)
    return [sorted(row) for row in rows]


def _typed(row: list[_Word], margin: float, pitch: float) -> str:
    line = ""
    for number, word in enumerate(row):
        if number and word.left - row[number - 1].right < 1.7 * pitch:
            line += " "
        else:
            line = (line + "  " * bool(number)).ljust(min(round((word.left - margin) / pitch), _MAX_COLUMN))
        line += word.text
    return line
