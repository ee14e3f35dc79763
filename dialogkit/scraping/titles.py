"""A script's own title, from its title page or from the page that holds it."""

import html
import re
from itertools import islice, pairwise

from dialogkit.scraping.conventions import HEADING, TRANSITION
from dialogkit.scraping.labels import is_credit
from dialogkit.scraping.reading import Reading, mended

_TOP_LINES = 40
_LONGEST = 120
_STATED = re.compile(r"^(?i:title) ?[:=][ \t]*+\n?(.+)", re.MULTILINE)
_TAGS = [
    re.compile(rf"(?i)<{tag}\b[^<>]*+>((?:[^<]++|<(?!/?(?:{tag}|head|body|pre|p)\b)){{1,9}})")
    for tag in ("title", "h1")
]
_BYLINE = re.compile(
    r"(?i:(?:an? )?(?:original )?(?:(?:written|screenplay|teleplay|script|story|play) )?by)\b(?! [a-z])"
)
_ASIDE = re.compile(r"[(\[]|.*[<>]")
_SITE_SEPARATOR = re.compile(r" (?:::|\||»|•) ")
_NO_TITLE = re.compile(
    r"(?i)\w\.(?:com|org|net|docx?|rtf)\b|script database| wiki$"
    r"|^(?:(?:tran)?scripts?|untitled.*|home|index|new page.*)$"
)


def stated_title(text: str) -> str:
    """From a `Title:` line at the top, as Fountain, front matter and e-books have."""
    stated = _STATED.search(text, 0, 2000)
    return stated[1] if stated and not stated[0].startswith("TITLE") else ""


def page_title(markup: str) -> str:
    for tag in _TAGS:
        if found := tag.search(markup, 0, 20_000):
            parts = _SITE_SEPARATOR.split(html.unescape(re.sub(r"<[^<>]*+>", "", found[1][:1000])))
            if title := next((part for part in map(tidy, parts) if part), ""):
                return title
    return ""


def printed_title(reading: Reading) -> str:
    """The line above the writer's credit, before anybody speaks."""
    top = islice(reading.lines.texts, reading.speeches[0].line - 1)
    texts = list(islice(filter(None, top), _TOP_LINES * 5))
    for place, (above, text) in enumerate(pairwise(texts)):
        if _BYLINE.match(text) or (len(above) < _LONGEST and text.lower() in ("written", "screenplay")):
            is_other = any(kind.match(above) for kind in (_BYLINE, _ASIDE, HEADING, TRANSITION))
            goes_on = (
                above[0].islower() and place > 0 and is_credit(texts[place - 1])
            )  # from a note in the line above
            return "" if is_other or goes_on or is_credit(above) or "screenplay" in above.lower() else above
    return ""


def tidy(title: str) -> str:
    """On one line and without quotes or emphasis, or "" if it is no title."""
    title = " ".join(mended(title).split()).strip("*_=# ")
    if title[:1] in "\"“'" and title[-1:] in "\"”'":
        title = title[1:-1]
    return title if len(title) <= _LONGEST and re.search(r"\w", title) and not _NO_TITLE.search(title) else ""
