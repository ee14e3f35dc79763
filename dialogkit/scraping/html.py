"""A web page as text, with the line ends and indentation that carry a script's layout."""

import re
from collections import Counter
from html import unescape

from lxml import etree

from dialogkit.scraping.conventions import speaker_cell
from dialogkit.scraping.reading import UnreadableError

# Old pages open these and never close them, which would nest past the parser's limit or hide the text.
_NEVER_CLOSED = re.compile(
    r"<(?:b>([^<]*+)</b>"  # every cue of a screenplay, whose name is kept
    r"|/?(?i:[biu]|em|strong|font|span|html|body)(?:\s[^<>]*+)?>|(?i:title>[^<]*+))"
)
_UNSEEN = ("script", "style", "select", "noscript", "nav", "template", "svg", "button", "figcaption")
_PARAGRAPHS = ("p", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote", "table", "center", "ul", "ol", "hr")
_ROWS = ("div", "tr", "li", "dt", "dd", "section", "article", "header", "footer")

# Noncharacters, which no text holds, stand for the page's structure while its tags are dropped.
_BREAK, _ROW, _PARAGRAPH, _PRE = "\ufdd0", "\ufdd1", "\ufdd2", "\ufdd3"
_SOURCE_WRAP = re.compile(r"\n[ \t\n]*")
_BLOCK_EDGES = re.compile(f"[{_ROW}{_PARAGRAPH}](?:[ \t]*[{_ROW}{_PARAGRAPH}])*")
_PAGE_NUMBER = re.compile(
    r"""<span class=["'](?:page|line)num[^<>]*+>(?:[^<]++|</?a\b[^<>]*+>){0,5}</span>"""
)
_NOTE_NUMBER = re.compile(r"""<a\b(?=[^<>]*\bhref=["']#)[^<>]*+>(?:<sup>)?\d{1,3}(?:</sup>)?</a>""")
_CUE_IN_ITALICS = re.compile(r"<i>([^<]{1,20}\.)</i> ")
_SMALL_CAPITALS = re.compile(r"""<span class=["'](?:all)?smcap["']>([a-z][a-z. -]*+)</span>""")
_IN_ITALICS = re.compile(
    r"(?P<opening><(?:p|dd|li|div|blockquote|t[dh]\b[^<>]*+>\s*+</t[dh]>\s*+<td)\b[^<>]*+>)\s*+<(?:i|em)>"
    r"(?P<text>(?:[^<]++|</?(?:a|span|b|strong)\b[^<>]*+>)++)</(?:i|em)>(?=[\s.]*+</(?:p|dd|li|div|blockquote|td)>)",
    re.IGNORECASE,
)
_STAGE_DIRECTION = re.compile(
    r"""(?P<opening><(?:p|div) class=["'](?:stage|scenedesc|direction)[\w -]*+["']>)"""
    r"(?P<text>(?:[^<]++|</?(?:a|span|b|i|em|br)\b[^<>]*+>)++)(?=</(?:p|div)>)"
)
_EDIT_LINK = re.compile(r'<span class="mw-editsection">.{0,1000}?\]</span></span>')
_IN_BOLD = re.compile(
    r"<(?:p|dd|li|div|br)\b[^<>]*+>\s*+(?:[(\[]?\d[\d:]++[)\]]? )?"  # and a time
    r"<(?:b|strong)>(?P<name>[^\W\d_][^<\n]{0,40}+)</(?:b|strong)>"
    r"(?=(?P<speech>[ \xa0]*+[A-Z\"“'‘¿¡])?)"
)
_PARAGRAPH_TAG = re.compile(r"(?i)<(?:p|td|dd|div|li|br|blockquote)\b")
_SAMPLE = 3000
# A title among speeches whose speakers are in bold, unless it says itself that it opens a scene.
_SECTION = re.compile(
    r"<h[2-4]\b[^<>]*+>(?!\W*+(?i:act|scene|int|ext)\b)((?=[^<:a-z]*+[a-z])[^<:]{1,200}+)</h[2-4]>"
)
_MAX_CELLS = 4
_MAX_LINES_OF_A_CELL = 50
_SOURCE_LINES_PER_TAG = 12  # with fewer line-ending tags than this, the source's own line ends are meant


def page_text(markup: str) -> str:
    if not _is_typescript(markup):
        markup = _type_as_signs(markup)
    markup = "".join(filter(None, _NEVER_CLOSED.split(markup)))
    if "<" not in markup:
        return unescape(markup)
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    # The leading element keeps the parser from dropping the first lines' white space.
    root = etree.fromstring(f"<a></a>{markup}".encode(errors="replace"), parser)
    if any(error.type_name == "ERR_RESOURCE_LIMIT" for error in parser.error_log):
        raise UnreadableError("its tags nest too deeply. Save the page as plain text")
    etree.strip_elements(root, *_UNSEEN, with_tail=False)

    pieces = []
    open_pres = 0
    name_cell = None
    for event, element in etree.iterwalk(root, events=("start", "end")):
        tag, starts = element.tag, event == "start"
        if tag == "pre":
            open_pres += 1 if starts else -1
            if open_pres == starts:
                pieces.append(_PRE)
        elif tag == "br":
            pieces.append((_BREAK if name_cell is None else " ") * starts)
        elif tag in _PARAGRAPHS:
            pieces.append(_PARAGRAPH)
        elif tag in _ROWS:
            pieces.append(f":{_ROW}" if tag == "dt" and not starts and _names_speaker(element) else _ROW)
            if tag == "tr":
                name_cell = _speaker_cell(element) if starts else None
        elif tag in ("td", "th"):
            pieces.append(": " if not starts and element is name_cell else " ")
        pieces.append((element.text if starts else element.tail) or "")

    parts = "".join(pieces).split(_PRE)
    return "\n".join(_lines(part, preformatted=number % 2 == 1) for number, part in enumerate(parts) if part)


def _is_typescript(markup: str) -> bool:
    """Whether the middle of a long page has no paragraphs, so that its type says nothing."""
    middle = len(markup) // 2
    return middle > _SAMPLE and not _PARAGRAPH_TAG.search(markup, middle - _SAMPLE, middle + _SAMPLE)


def _type_as_signs(markup: str) -> str:
    """Spell out what only the type says: that a paragraph is a direction or a title, or has a cue."""
    markup = _PAGE_NUMBER.sub("", markup) if "num" in markup else markup
    if "smcap" in markup:
        markup = _SMALL_CAPITALS.sub(lambda span: span[1].upper(), markup)
    markup = _NOTE_NUMBER.sub("", markup) if 'href="#' in markup else markup
    cues = set(_CUE_IN_ITALICS.findall(markup))  # which may have a paragraph to themselves elsewhere
    markup = _IN_ITALICS.sub(lambda found: found[0] if found["text"] in cues else _bracketed(found), markup)
    markup = _STAGE_DIRECTION.sub(_bracketed, markup) if " class=" in markup else markup
    markup = _EDIT_LINK.sub("", markup) if "editsection" in markup else markup
    if first := _IN_BOLD.search(markup):
        markup = markup[: first.end()] + _SECTION.sub(r"<p>SCENE: \1</p>", markup[first.end() :])
    openings = _IN_BOLD.findall(markup)
    if not any(speech and not name.rstrip().endswith((":", ".")) for name, speech in openings):
        return markup
    names = Counter(name.strip(": ") for name, _ in openings)
    # Where a few names open most paragraphs, one that is used once stands as they do.
    leading = [names[name.strip()] for name, speech in openings if speech and name.rstrip()[-1] not in ":."]
    are_cues = sum(count > 1 for count in leading) * 2 > len(openings) and max(leading) > 2

    def with_colon(bold: re.Match[str]) -> str:
        name = bold["name"].strip()
        is_cue = (
            bold["speech"] and name[-1] not in ":." and (names[name] > 2 or (are_cues and _is_name(name)))
        )
        return f"{bold[0]}:" if is_cue else bold[0]

    return _IN_BOLD.sub(with_colon, markup)


def _is_name(bold: str) -> bool:
    return (bold.istitle() or bold.isupper()) and bold[-1].isalnum() and bold.count(" ") < 4


def _bracketed(paragraph: re.Match[str]) -> str:
    text = paragraph["text"].strip()
    if text[:1] in "([" or text[-1:] in ")]" or ":" in text[:50]:
        return paragraph[0]
    return f"{paragraph['opening']}({text})"


def _speaker_cell(row: etree._Element) -> etree._Element | None:
    """The cell that holds only a name, in a transcript set as a table."""
    if not 2 <= len(row) <= _MAX_CELLS or row.find(".//table") is not None:
        return None
    if len(row.findall(".//br")) > _MAX_LINES_OF_A_CELL:  # a table that lays out the whole page
        return None
    place = speaker_cell(["".join(map(str, cell.itertext())) for cell in row])
    return None if place is None else row[place]


def _names_speaker(term: etree._Element) -> bool:
    """Whether a list's term is a name above a speech. One in capitals is a cue as it stands."""
    name, speech = "".join(map(str, term.itertext())).strip(), term.getnext()
    is_name = name.istitle() and _is_name(name) and ":" not in name
    return is_name and speech is not None and speech.tag == "dd"


def _lines(text: str, *, preformatted: bool) -> str:
    tags = text.count(_BREAK) + (text.count(_ROW) + text.count(_PARAGRAPH)) // 2
    if not tags:
        return text
    if preformatted or tags * _SOURCE_LINES_PER_TAG < text.count("\n"):
        text = text.replace(f"\n{_BREAK}", _BREAK).replace(f"{_BREAK}\n", _BREAK)
    else:
        text = _SOURCE_WRAP.sub(" ", text)
    text = _BLOCK_EDGES.sub(lambda edges: "\n\n" if _PARAGRAPH in edges[0] else "\n", text)
    return text.replace(_BREAK, "\n")
