"""The one reader: a file's bytes to its speeches, whatever its format and layout."""

import io
import re
import unicodedata
from pathlib import PurePath

from dialogkit.scraping import markup
from dialogkit.scraping.chat_logs import is_chat_log, read_chat_log
from dialogkit.scraping.decoding import encoding_of
from dialogkit.scraping.fdx import read_fdx
from dialogkit.scraping.fountain import has_title_page, read_fountain
from dialogkit.scraping.html import page_text
from dialogkit.scraping.labels import (
    count_labels,
    split_run_together,
    with_colons,
    with_questions_labelled,
    with_sound_cues_whole,
    without_speech_numbers,
    without_times,
)
from dialogkit.scraping.lines import Lines
from dialogkit.scraping.plays import read_play
from dialogkit.scraping.reading import ForImportError, Reading, UnreadableError, mended, with_narrow_brackets
from dialogkit.scraping.screenplay import read_screenplay
from dialogkit.scraping.text_files import is_spoilt_utf8, sample_of
from dialogkit.scraping.titles import page_title, printed_title, stated_title, tidy
from dialogkit.scraping.transcript import read_transcript

MAX_FILE_BYTES = 20_000_000
MAX_LINES = 500_000
MAX_MARKDOWN_CHARACTERS = 2_000_000

_FORMATS = {
    **dict.fromkeys((".html", ".htm", ".shtml", ".xhtml"), "html"),
    **dict.fromkeys((".txt", ".text"), "text"),
    **dict.fromkeys((".md", ".markdown"), "markdown"),
    **dict.fromkeys((".wiki", ".wikitext", ".mediawiki"), "wikitext"),
    **dict.fromkeys((".fountain", ".spmd"), "fountain"),
    ".sbv": "srt",  # which differs only in what stands between a cue's times
    **{f".{name}": name for name in ("fdx", "srt", "vtt", "ass", "ssa")},
}
SUFFIXES = (*_FORMATS, ".pdf", ".docx", ".rtf")
IMPORTED_SUFFIXES = (
    ".csv",
    ".tsv",
    ".xlsx",
    ".xlsm",
    ".json",
    ".jsonl",
    ".ndjson",
    ".parquet",
    ".yml",
    ".yaml",
    ".zip",
)

# What a file opens with says more than its extension.
_OPENINGS = {
    "rtf": re.compile(r"\{\\rtf"),
    "vtt": re.compile(r"\s*WEBVTT"),
    "srt": re.compile(r"\s*\d+\s+\d+:\d\d:\d\d[,.]\d+ *--> *\d"),
    "ass": re.compile(r"\s*\[Script Info\]"),
    "fdx": re.compile(r"(?s).{0,500}<FinalDraft"),
}
# JSON, ParlAI's numbered lines and DailyDialog's, whose colons would pass for a transcript's.
_DATA = re.compile(r'\s*+(?:[\[\s]*+\{\s*+"|1 your persona:|1 [^\t\n]++\t.*\n2 |text:[^\t\n]*+\t|.* __eou__)')
_MARKUP = re.compile(r"<(?:!doctype html|html|body|pre)\b|<(?:p|br|b)>", re.IGNORECASE)
_CONTROLS = [chr(code) for code in (*range(9), 11, 12, *range(14, 32), 127)]
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")
_WIDE_GAP = re.compile(r"(?<=\S)( {4,})")
# Such a tab would come out as one space, which parts no columns.
_TAB_AFTER_NAME = re.compile(r"\t(?:(?<=^\S[^\t\n]{6}\t)|(?<=^\S[^\t\n]{14}\t))(?=\S)", re.MULTILINE)
_INT_OR_EXT = re.compile(r"^(?:INT|EXT)|\b(?i:int|ext)\.")
_MENDABLE = ("utf-8", "UTF-8-SIG", "UTF-16", "UTF-32", "Windows-1252")
_SAMPLE = 100
_LONG_LINE = 2000


def read_document(data: bytes, filename: str, charset: str | None = None) -> Reading:
    suffix = PurePath(filename).suffix.lower()
    if suffix in IMPORTED_SUFFIXES:
        raise ForImportError("it is a sheet or a data file")
    if data.startswith(b"\xd0\xcf\x11\xe0") or suffix in (".odt", ".pages"):
        raise UnreadableError("it is in a word processor's own format, or has a password. Save it as .docx")
    title = ""
    if data.startswith(b"PK\x03\x04"):
        from dialogkit.scraping.word_processors import docx_text

        text, title = docx_text(data)
        reading = _infer(_lines(text))
    elif b"%PDF-" in data[:1024]:
        from dialogkit.scraping.pdf import pdf_text  # loads a large library

        reading = _infer(_lines(pdf_text(data)))
    else:
        text = _text(data, charset)
        reading, title = _read_text(text, _format(text, suffix))
    if not reading.speeches:
        raise UnreadableError("nobody speaks in it")
    reading.title = tidy(reading.title) or tidy(printed_title(reading)) or tidy(title)
    return reading


def _format(text: str, suffix: str) -> str:
    if by_opening := next((name for name, opening in _OPENINGS.items() if opening.match(text, 0, 2000)), ""):
        return by_opening
    if (by_suffix := _FORMATS.get(suffix, "text")) != "text":
        return by_suffix
    if is_chat_log(text[:10_000].split("\n")):
        return "chat"
    if markup.is_wikitext(text):
        return "wikitext"
    if _MARKUP.search(text, 0, 2000):
        return "html"
    return "markdown" if markup.is_markdown(text) else "text"


def _read_text(text: str, format: str) -> tuple[Reading, str]:
    """The reading, and the title to use if the text itself shows none."""
    if format in ("srt", "vtt", "ass", "ssa"):
        from dialogkit.scraping.subtitles import read_subtitles

        return read_subtitles(text, format), ""
    if format == "chat" and (chat := read_chat_log(text.split("\n"))):
        return chat, ""
    if (
        format == "html"
        and text.find('<div class="history">', 0, 5000) >= 0
        and '<div class="message ' in text
    ):
        raise ForImportError("it is an exported chat")
    if format == "fdx":
        return read_fdx(text), ""
    if format == "rtf":
        from dialogkit.scraping.word_processors import rtf_text

        return _infer(_lines(rtf_text(text))), ""
    title = stated_title(text)
    if format == "fountain":
        reading = read_fountain(text)
    elif format == "text":
        reading = _read_plain(text)
    else:
        text = _as_html(text, format)
        reading = _infer(_lines(shown := page_text(text)))
        title = title or (stated_title(shown) if "*** START OF" in shown[:5000] else "")
    reading.title = title
    return reading, "" if format in ("fountain", "text") else page_title(text)


def _as_html(text: str, format: str) -> str:
    if format == "markdown":
        if len(text) > MAX_MARKDOWN_CHARACTERS:
            raise UnreadableError(
                f"it has more than {MAX_MARKDOWN_CHARACTERS:,} characters. Split it into parts"
            )
        return markup.markdown_html(markup.without_front_matter(text))
    return markup.wikitext_html(text) if format == "wikitext" else text


def _read_plain(text: str) -> Reading:
    if _DATA.match(text):
        raise ForImportError("it holds data, and no script")
    try:
        reading = _infer(_lines(markup.without_front_matter(text)))
    except UnreadableError as error:
        if _holds_rows(text):
            raise ForImportError("no script was found in it, but it may be a table") from error
        raise
    if reading.layout == "unindented screenplay" and has_title_page(text):
        fountain = read_fountain(text)
        if len(fountain.speeches) >= 0.9 * len(reading.speeches):
            return fountain
    return reading


def _holds_rows(text: str) -> bool:
    rows = [row for row in text[:5000].split("\n")[:-1] if row]
    return any(sum(sign in row for row in rows) > 0.9 * len(rows) for sign in ("\t", ",", ";", "|", '" "'))


def _text(data: bytes, charset: str | None) -> str:
    encoding = encoding_of(sample_of(io.BytesIO(data)), charset)
    if encoding not in _MENDABLE and is_spoilt_utf8(data, encoding, _mended_as_speech):
        line = data.decode(errors="replace").partition("\ufffd")[0].count("\n") + 1
        raise UnreadableError(f"it is UTF-8 but for a stray byte in line {line}. Retype or delete that")
    text = data.decode(encoding, "replace")
    if not text or text.isspace():
        raise UnreadableError("it is empty")
    if "\0" in text and text.count("\0") > len(text) / 10:
        raise UnreadableError("it is not text. Save it as UTF-8")
    if encoding.upper().startswith("UTF"):  # a Mac may save a letter and its accent apart
        text = unicodedata.normalize("NFC", text)
    if "\r" in text:
        text = io.IncrementalNewlineDecoder(None, translate=True).decode(text.replace("\r\r\n", "\n"), True)
    text = _COLOUR_CODE.sub("", text) if "\x1b" in text else text
    for control in _CONTROLS:
        if control in text:
            text = text.replace(control, "")
    if len(text) > MAX_LINES:
        _check_length(text.count("\n"))
    return text


def _mended_as_speech(text: str) -> str:
    """Garbled letters may hold bytes that pass for white space, which is tidied before they are mended."""
    return mended(" ".join(text.split()))


def _check_length(lines: int) -> None:
    if lines > MAX_LINES:
        raise UnreadableError(f"it has more than {MAX_LINES:,} lines. Split it into parts")


def _lines(text: str) -> Lines:
    text = with_narrow_brackets(text)
    lines = Lines(_TAB_AFTER_NAME.sub(r" \t", text).expandtabs() if "\t" in text else text)
    if len(lines) * 200 < len(text) and text.count("    ") * 100 > len(text):
        # The line ends were lost, and the indentation shows where they were.
        lines = Lines.of(
            _WIDE_GAP.sub(r"\n\1", line) if len(line) > _LONG_LINE else line for line in lines.untrimmed
        )
    _check_length(len(lines))
    return lines


def _infer(lines: Lines) -> Reading:
    if _is_dialog(reading := _likeliest(lines)):
        return reading
    if (labelled := with_colons(lines.texts)) and _is_dialog(reading := _likeliest(Lines.of(labelled))):
        return reading
    raise UnreadableError("no script was found in it")


def _likeliest(lines: Lines) -> Reading:
    """The reading in the layout that gives the most cues."""
    # With a label on most lines, no other layout can have as many cues.
    sample = list(filter(None, lines.texts[:: len(lines) // _SAMPLE | 1]))
    is_labelled = count_labels(sample, bare=False) * 2 > len(sample)
    reading = Reading("text", lines, []) if is_labelled else read_screenplay(lines)
    if _is_plainly_a_screenplay(reading):
        return reading
    book = markup.ebook_body(lines.untrimmed)
    plain = without_speech_numbers(without_times(book or lines.untrimmed), len(reading.speeches))
    if reading.layout != "screenplay":
        plain = with_questions_labelled(with_sound_cues_whole(plain))
    if plain is not lines.untrimmed:
        reading = read_screenplay(lines := Lines.of(plain))
    split = split_run_together(plain)
    _check_length(len(split))
    speeches_apart = lines if split == plain else Lines.of(split)
    if is_labelled and not book:
        return read_transcript(speeches_apart)
    indented = reading.layout == "screenplay"
    cues, labels = len(reading.speeches), count_labels(split, bare=not indented)
    if play := read_play(lines, max(cues, labels), is_book=bool(book), indented=indented):
        return play
    return read_transcript(speeches_apart) if labels >= max(cues, 1) else reading


def _is_plainly_a_screenplay(reading: Reading) -> bool:
    if not len(reading.speeches) * 25 > len(reading.lines) > 1000:
        return False
    sample = reading.speeches[::20]
    if reading.layout == "screenplay":
        return sum(speech.speaker[-1] == "." for speech in sample) * 2 < len(sample)
    return sum(bool(_INT_OR_EXT.search(speech.heading)) for speech in sample) * 4 > len(sample)


def _is_dialog(reading: Reading) -> bool:
    """Menus, forms and notices have labels too, but those do not take turns."""
    turns, speakers = len(reading.speeches), len({speech.speaker for speech in reading.speeches})
    if turns >= 50 and turns > 2 * speakers:
        return True
    said = sum(len(speech.text) for speech in reading.speeches) / max(1, sum(map(len, reading.lines.texts)))
    sentences = sum(speech.text[-1] in ".?!。？！" for speech in reading.speeches)
    if turns > speakers * 1.3:
        return said > 0.05
    return said > 0.15 and sentences * 2 >= turns and (turns > 1 or "heading" in reading.marks)
