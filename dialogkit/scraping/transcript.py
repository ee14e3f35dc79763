"""Reads a transcript: `Name: text`, with directions in brackets."""

import re
from collections import Counter
from functools import lru_cache

from dialogkit.scraping.conventions import HEADING, TRANSITION, bare_name
from dialogkit.scraping.reading import Mark, Reading, spoken

_LABEL = re.compile(
    r"(?P<cue>[^\W_][^:()\[\]{}!?]{0,60}(?:[(\[{][^()\[\]{}]{0,150}[)\]}][^:()\[\]{}!?]{0,30}){0,2})"
    r":(?!//|(?<=\d:)\d\d)"
)
_CREDIT = re.compile(
    r"\bby\b|^(?:(?:original )?air ?(?:date|ed)|(?:originally|first) (?:aired|broadcast)|broadcast(?:ed)?|date"
    r"|(?:co-?|executive )?(?:written|writers?|producers)|teleplay|story|(?:guest )?star(?:ring|s)|cast|with"
    r"|(?:\w+'s )?notes?|title|subtitle|episode|season|production|copyright|disclaimer|source|e-?mail|pc|url"
    r"|transcri\w+|special thanks|thanks to|dedicated|posted|updated|last updated|summary|synopsis|https?"
    r"|super|caption|sfx|music|song|warning|rating|credits)\b",
    re.IGNORECASE,
)
_SCENE = re.compile(
    r"[\[({<*=\-–— ]*(?:(?:scene|setting|location|flashback|cut(?:s)? (?:back )?to|dissolve to|fade (?:in|out|to)"
    r"|time lapse|new scene|next scene|(?:opening|closing|end(?:ing)?) (?:credits|titles|sequence)"
    r"|commercial(?: break)?\W*$|act (?:\d+|[ivx]+|one|two|three)|(?:the )?end\W*$|end of|credits\W*$)\b)"
    r"|[\[(](?:back (?:at|in|to)|meanwhile|later|(?:the )?next (?:day|morning)|int|ext|at|in|inside|outside)\b"
    r"|[-=*_~#]{3}[-=*_~# ]*$",
    re.IGNORECASE,
)
_PLACE = re.compile(r"[\[(](?![^\])]*\b(?:[a-z]+[^s'’\W]s|is|are|[a-z]+ing)\b)[A-Z][^\])]{3,60}[\])]\.?$")
_SENTENCE_WORDS = re.compile(r"\b(?:I|[Ii]t's|you|we|is|are|was|said|says|this|that|here's)\b")
_INNER_CUE = re.compile(
    r"(?<=[.?!)\]\"”…-])\s*(?=((?:Mrs?\. |Dr\. )?[A-Z][\w'’]+(?: [A-Z][\w'’]+)?)(?: ?\([^()]{0,60}\))?: )"
)
_OPENERS, _CLOSERS = "([{<", ")]}>"
_MAX_DIRECTION_LINES = 12


def count_labels(lines: list[str]) -> int:
    return sum(1 for line in lines if ":" in line and (label := _label(line.strip())) and label[1])


def read_transcript(lines: list[str]) -> Reading:
    texts = [line.strip() for line in lines]
    labels = [_label(text) if ":" in text else None for text in texts]
    counts = Counter(label[0].upper() for label in labels if label)
    capitals = sum(label[0].isupper() for label in labels if label) > 0.9 * counts.total()
    marks: list[Mark] = ["action" if text else "blank" for text in texts]
    reading = Reading("transcript", lines, marks)

    cues = {}
    for index, label in enumerate(labels):
        if label and _is_speaker(label[0], counts[label[0].upper()], capitals):
            wraps = index and texts[index - 1][-1:].islower() and counts[label[0].upper()] == 1
            if not (wraps and label[0][0].islower()):
                cues[index] = label
    wrap_width = _wrap_width(texts)

    index = 0
    while index < len(texts):
        text = texts[index]
        if index in cues:
            end = _speech_end(lines, texts, cues, index, wrap_width)
            speaker, opening = cues[index]
            reading.add(speaker, " ".join([opening, *texts[index + 1 : end]]), index)
            marks[index:end] = ["speech" if text else "blank" for text in texts[index:end]]
        elif not text:
            end = index + 1
        else:
            end = _direction_end(texts, cues, index)
            if _is_scene_line(text):
                reading.end_scene()
                marks[index:end] = ["heading"] * (end - index)
            elif text[0] in _OPENERS:
                marks[index:end] = ["direction"] * (end - index)
        index = end
    return reading


def split_run_together(lines: list[str]) -> list[str]:
    """Give each speech a line of its own where several share a paragraph."""
    crowded = [line for line in lines if line.count(": ") > 1]
    if not crowded:
        return lines
    counts = Counter(name.upper() for line in crowded for name in _INNER_CUE.findall(line))
    counts.update(label[0].upper() for line in lines if ":" in line and (label := _label(line.strip())))

    def line_end(boundary: re.Match[str]) -> str:
        return "\n" if counts[boundary[1].upper()] > 1 else boundary[0]

    split = []
    for line in lines:
        if line.count(": ") > 5:
            line = re.sub(r"(?=\[)(?<=[.?!\])] )(?=\[[A-Z])", "\n", _INNER_CUE.sub("\n", line))
        elif line.count(": ") > 1:
            line = _INNER_CUE.sub(line_end, line)
        split += line.split("\n")
    return split


def _label(text: str) -> tuple[str, str] | None:
    match = _LABEL.match(text)
    name = _label_name(match["cue"]) if match else ""
    return (name, text[match.end() :].strip()) if match and name else None


@lru_cache(maxsize=4096)
def _label_name(cue: str) -> str:
    name = bare_name(cue)
    if _CREDIT.search(name) or _SCENE.match(name) or HEADING.match(name) or TRANSITION.match(f"{name}:"):
        return ""
    return name if any(map(str.isalpha, name)) else ""


def _is_speaker(name: str, count: int, capitals: bool) -> bool:
    if count >= 3 or name.isupper():
        return name.count(" ") < 8
    if capitals:
        return name.split()[0].isupper() and len(name.split()[0]) > 1
    return (
        name.count(" ") < 7
        and not _SENTENCE_WORDS.search(name)
        and (not name[0].islower() or " " not in name)
    )


def _is_scene_line(text: str) -> bool:
    return bool(
        _SCENE.match(text)
        or HEADING.match(text)
        or TRANSITION.match(text)
        or (text[0] == "[" and _PLACE.match(text))
    )


def _wrap_width(texts: list[str]) -> int:
    widths = sorted(len(text) for text in texts if text)
    return widths[int(0.95 * len(widths))] if widths else 0


def _direction_end(texts: list[str], cues: dict[int, tuple[str, str]], start: int) -> int:
    """The line after a direction, which may be wrapped."""
    if texts[start][0] in _OPENERS:
        closer = _CLOSERS[_OPENERS.index(texts[start][0])]
        for index in range(start, min(start + _MAX_DIRECTION_LINES, len(texts))):
            if not texts[index] or index in cues:
                break
            if closer in texts[index]:
                return index + 1
    return start + 1


def _speech_end(
    lines: list[str], texts: list[str], cues: dict[int, tuple[str, str]], cue: int, wrap_width: int
) -> int:
    end = cue + 1
    waiting = not spoken(cues[cue][1])  # the label stands alone, or has only a direction after it
    for index in range(cue + 1, len(texts)):
        text = texts[index]
        if not text:
            continue
        wrapped = index == end and len(texts[index - 1]) + len(text.split(None, 1)[0]) > 0.8 * wrap_width
        unfinished = wrapped and texts[index - 1][-1] not in ".?!)]" and text[0] not in "[-=*"
        if index in cues or (_is_scene_line(text) and not unfinished):
            break
        if index > end and not (waiting and text[0] not in _OPENERS):
            break
        if ":" in text and _CREDIT.match(text) and not wrapped:
            break
        waiting = waiting and not spoken(text)
        end = index + 1
    return end
