"""Word and RTF documents as typewritten lines."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any

from lxml import etree

from dialogkit.scraping.conventions import row_text
from dialogkit.scraping.reading import UnreadableError

MAX_UNPACKED_BYTES = 50_000_000
_POINTS_A_COLUMN = 7.2  # ten characters to the inch, as a screenplay is typed
_CENTRED_INDENT = 25
_MAX_INDENT = 80
_MAX_STYLE_DEPTH = 10
_LONGEST_CUE = 40


def rtf_text(source: str) -> str:
    from striprtf.striprtf import rtf_to_text

    try:
        text: str = rtf_to_text(source, errors="replace")
    except (ValueError, LookupError, TypeError, OverflowError) as error:
        raise UnreadableError("it is a damaged RTF file. Save it again, or as plain text") from error
    # RTF writes a rare character as two halves, and the library ends each cell of a table with a bar.
    lines = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").split("\n")
    return _set_apart([row_text(line[:-1].split("|")) if line.endswith("|") else line for line in lines])


def docx_text(data: bytes) -> tuple[str, str]:
    """The text and the title."""
    import docx
    from docx.opc.exceptions import OpcError

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = archive.infolist()
        if not any(member.filename.startswith("word/") for member in members):
            raise UnreadableError("it is an archive or not a Word file. Unpack it, or save it as .docx")
        if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
            raise UnreadableError(f"it unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB. Split it into parts")
        document = docx.Document(io.BytesIO(data))
        has_properties = any(member.filename == "docProps/core.xml" for member in members)
        return _set_apart(list(_paragraphs(document))), document.core_properties.title * has_properties
    except (
        *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OpcError, etree.LxmlError),
        *(ValueError, LookupError, AttributeError, TypeError),
    ) as error:
        raise UnreadableError("it is a damaged Word file. Save it again, or as plain text") from error


def _paragraphs(document: Any) -> Iterator[str]:
    from docx.oxml.ns import qn
    from docx.text.paragraph import Paragraph

    def text_of(element: Any) -> str:
        # By runs, which takes in tracked insertions.
        return "".join(run.text for run in element.iter(qn("w:r")))

    styles: dict[str | None, list[Any]] = {}
    for element in document.element.body.xpath("(.//w:p | .//w:tr)[not(ancestor::w:tr | ancestor::w:p)]"):
        if element.tag == qn("w:tr"):
            cells = [list(map(text_of, cell.iter(qn("w:p")))) for cell in element.iterchildren(qn("w:tc"))]
            yield row_text(["\n".join(cell) for cell in cells])
            continue
        paragraph = Paragraph(element, document)
        if element.style not in styles:
            styles[element.style] = _lineage(paragraph.style)
        yield _typed(text_of(element), paragraph, styles[element.style])


def _lineage(style: Any) -> list[Any]:
    """A style and those that it is based on."""
    styles: list[Any] = []
    while style is not None and len(styles) < _MAX_STYLE_DEPTH:
        styles.append(style)
        style = style.base_style
    return styles


def _typed(text: str, paragraph: Any, styles: list[Any]) -> str:
    from docx.enum.text import WD_ALIGN_PARAGRAPH

    def setting(name: str) -> Any:
        values = (getattr(source.paragraph_format, name) for source in (paragraph, *styles))
        return next((value for value in values if value is not None), None)

    points = sum(length.pt for length in (setting("left_indent"), setting("first_line_indent")) if length)
    indent = min(round(points / _POINTS_A_COLUMN), _MAX_INDENT)
    if setting("alignment") == WD_ALIGN_PARAGRAPH.CENTER:
        indent = _CENTRED_INDENT
    if any(style.font.all_caps for style in styles):
        text = text.upper()
    return "\n".join(" " * indent + line for line in text.split("\n"))


def _set_apart(paragraphs: list[str]) -> str:
    """Put a blank line where the page shows only space: after any paragraph but a cue or a parenthetical."""
    texts = [paragraph.strip() for paragraph in paragraphs]
    if texts.count("") * 5 > len(texts):  # the writer typed them
        return "\n".join(paragraphs)
    lines = []
    above = ""
    for paragraph, text in zip(paragraphs, texts, strict=True):
        name = above.partition("(")[0].strip()
        is_cue = name.isupper() and len(name) < _LONGEST_CUE and not text.isupper() and " - " not in name
        follows_on = is_cue or above.startswith("(") or text.startswith("(") or text[:1].islower()
        lines += [paragraph] if follows_on or not (above and text) else ["", paragraph]
        above = text
    return "\n".join(lines)
