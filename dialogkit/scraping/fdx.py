"""Reads Final Draft's XML, which names each paragraph's type. A paragraph counts as one line."""

from lxml import etree

from dialogkit.scraping.conventions import asides_of, bare_name
from dialogkit.scraping.lines import Lines, Mark
from dialogkit.scraping.reading import Reading, UnreadableError

_MARKS: dict[str, Mark] = {
    "scene heading": "heading",
    "transition": "heading",
    "new act": "heading",
    "character": "cue",
    "parenthetical": "direction",
    "dialogue": "speech",
    "lyrics": "speech",
    "singing": "speech",
}


def read_fdx(source: str) -> Reading:
    parser = etree.XMLParser(encoding="utf-8", resolve_entities=False, no_network=True)
    try:
        root = etree.fromstring(source.lstrip().encode(errors="replace"), parser)
    except etree.XMLSyntaxError as error:
        raise UnreadableError(f"it is not valid XML ({error.msg}). Save it again from Final Draft") from error

    texts = []
    marks: list[Mark] = []
    for outer in root.iterfind("Content/Paragraph"):
        for paragraph in outer.findall("DualDialogue/Paragraph") or [outer]:
            text = " ".join("".join(run.text or "" for run in paragraph.iterfind("Text")).split())
            texts.append(text)
            marks.append(_MARKS.get(paragraph.get("Type", "").lower(), "action") if text else "blank")

    title_page = ("".join(map(str, line.itertext())) for line in root.iterfind("TitlePage/Content/Paragraph"))
    reading = Reading("Final Draft", Lines.of(texts), marks, title=next(filter(str.strip, title_page), ""))
    for index, mark in enumerate(marks):
        if mark == "heading":
            reading.end_scene(texts[index])
        elif mark == "cue" and (speaker := bare_name(texts[index])):
            end = index + 1
            while end < len(marks) and marks[end] in ("speech", "direction", "blank"):
                end += 1
            said = (texts[i] for i in range(index, end) if marks[i] == "speech")
            asides = (texts[i] for i in range(index, end) if marks[i] == "direction")
            reading.add(speaker, " ".join(said), index, [*asides_of(texts[index]), *asides])
    return reading
