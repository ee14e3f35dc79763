"""A web page as text, with the line ends and indentation that carry a script's layout."""

import re

from lxml import etree

from dialogkit.scraping.reading import UnreadableError

# Old pages open these and never close them, which would nest past the parser's limit or hide the text.
_NEVER_CLOSED = re.compile(
    r"<(?:b>|/b>|/?(?i:[biu]|em|strong|font|span|html|body)(?:\s[^<>]*+)?>|(?i:title>[^<]*+))"
)
_UNSEEN = ("script", "style", "select", "noscript", "nav", "template", "svg", "button")
_PARAGRAPHS = ("p", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote", "table", "center", "ul", "ol", "hr")
_ROWS = ("div", "tr", "li", "dt", "dd", "section", "article", "header", "footer")

# Noncharacters, which no text holds, stand for the page's structure while its tags are dropped.
_BREAK, _ROW, _PARAGRAPH, _PRE = "\ufdd0", "\ufdd1", "\ufdd2", "\ufdd3"
_SOURCE_WRAP = re.compile(r"\n[ \t\n]*")
_BLOCK_EDGES = re.compile(f"[{_ROW}{_PARAGRAPH}](?:[ \t]*[{_ROW}{_PARAGRAPH}])*")
_NAME_CELL = re.compile(r"\s*+[^\W\d_][^:\n]{0,30}+\s*+")
_SOURCE_LINES_PER_TAG = 12  # with fewer line-ending tags than this, the source's own line ends are meant


def page_text(markup: str) -> str:
    markup = _NEVER_CLOSED.sub("", markup)
    if "<" not in markup and "&" not in markup:
        return markup
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    # The leading element keeps the parser from dropping the first lines' white space.
    root = etree.fromstring(f"<a></a>{markup}".encode(errors="replace"), parser)
    if any(error.type_name == "ERR_RESOURCE_LIMIT" for error in parser.error_log):
        raise UnreadableError("its tags nest too deeply. Save the page as plain text")
    etree.strip_elements(root, *_UNSEEN, with_tail=False)

    pieces = []
    open_pres = 0
    for event, element in etree.iterwalk(root, events=("start", "end")):
        tag, starts = element.tag, event == "start"
        if tag == "pre":
            open_pres += 1 if starts else -1
            if open_pres == starts:
                pieces.append(_PRE)
        elif tag == "br":
            pieces.append(_BREAK * starts)
        elif tag in _PARAGRAPHS:
            pieces.append(_PARAGRAPH)
        elif tag in _ROWS:
            pieces.append(_ROW)
        elif tag in ("td", "th"):
            pieces.append(": " if not starts and _is_speaker_cell(element) else " ")
        pieces.append((element.text if starts else element.tail) or "")

    parts = "".join(pieces).split(_PRE)
    return "\n".join(_lines(part, preformatted=number % 2 == 1) for number, part in enumerate(parts) if part)


def _is_speaker_cell(cell: etree._Element) -> bool:
    """Whether this is the left of two cells and holds only a name, as in a transcript set as a table."""
    speech = cell.getnext()
    is_left_of_two = cell.getprevious() is None and speech is not None and speech.getnext() is None
    return is_left_of_two and len(cell) == 0 and _NAME_CELL.fullmatch(cell.text or "") is not None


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
