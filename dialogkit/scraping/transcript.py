"""Reads a transcript: `Name: text`, with directions in brackets."""

import re
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from dialogkit.scraping.conventions import CHANGE_OF_SCENE, HEADING, TRANSITION, TURNS_PER_HEADING, bare_name
from dialogkit.scraping.narration import SENTENCE_ENDS, Narration
from dialogkit.scraping.reading import Mark, Reading, spoken

_LABEL = re.compile(
    r"(?:[-–•>] |\*\*|[(\[][^()\[\]]{0,80}+[)\]] *+)?"  # a bullet, bold type, a time or a direction
    r"([^\W_][^:()\[\]{}!?]{0,60}+(?:[(\[{][^()\[\]{}]{0,400}+[)\]}][^:()\[\]{}!?]{0,30}+){0,2})"
    r":(?!//|(?<=\d:)\d\d)(?:\*\*(?= ))?"
)
_INNER_LABEL = re.compile(
    r"(?<=[.?!)\]\"”…-])(?<!\b[MD][Rr]\.)(?<!\bM[Ss]\.)(?<!\b(?i:mrs)\.)(?<!\w-(?=\w)) *+"
    r"(?=((?:(?i:mrs?|ms|dr)\. )?[A-Z][\w'’]{1,20}+(?: (?:and |& )?[A-Z#\d][\w'’]{0,20}+)?)"
    r"(?: ?[(\[][^()\[\]]{0,60}+[)\]])?: )"
)
_INNER_SCENE = re.compile(r"(?<=[.?!)\]]) *+(?=\[(?i:scene|setting|cut to|time lapse)|\[(?:INT|EXT))")
_CREDIT = re.compile(
    r"\bby$|^(?:(?:original )?air ?(?:date|ed)|(?:originally|first) (?:aired|broadcast)|broadcast(?:ed)?"
    r"|written|directed|teleplay|(?:guest )?star(?:ring|s)|(?:\w+'s )?notes?|episode|season|copyright"
    r"|disclaimer|transcri\w+|(?:special )?thanks|dedicated|posted|(?:last )?updated|summary|synopsis)\b"
    r"|^(?:story|cast|with|(?:sub|inter)?title(?: card)?|super|caption|sfx"
    r"|music|credits|source|e-?mail|url|p\.?s\.?)$",
    re.IGNORECASE,
)
_SCENE = re.compile(
    r"[\[({<*=%\-–— ]{0,40}+(?:(?:new |next )?scene|setting|location|flashback|time lapse"
    r"|cuts? (?:back )?to|dissolve to|fade (?:in|out|to)|act (?:\d+|[ivx]+|one|two|three)"
    r"|(?:opening|closing|end(?:ing)?) (?:credits|titles|sequence)"
    r"|(?:commercial(?: break)?|(?:the )?end|credits)(?=\W*$))\b"
    r"|[\[(](?:back (?:at|in|to)|meanwhile|later|(?:the )?next (?:day|morning)"
    r"|int|ext|at|in the|inside|outside)\b"
    r"|[-=*_~#]{3}[-=*_~# ]*$",
    re.IGNORECASE,
)
# A line in brackets that names a place and has no verb: [Engine room], (Ada's kitchen, night).
_PLACE = re.compile(
    r"\[(?![^\]]{0,60}\b(?<!['’]s )(?:[a-z]+[^s'’\W]s|is|are|[a-z]{3,}ing)\b)"
    r"(?!(?i:laugh|applau|pause|silence|beat|music))[A-Z][^\]]{3,60}\]\.?$"
    r"|[\[(](?:[Tt]he )?(?:[A-Z][\w'’]* |and |& ){0,4}"
    r"(?i:apartment|house|office|(?:living |bed)?room|kitchen|restaurant|shop|street|car|hall(?:way)?)"
    r"(?:[.,;:)\]]| -)"
)
_SENTENCE_WORDS = re.compile(r"\b(?:I|[Ii]t's|you|we|is|are|was|said|says|this|that|here's)\b")
_INVITES_MORE = re.compile(r"(?i)(?:[(\[][^()\[\]]{0,60}\b(?:sing|read)(?:s|ing)\b[^()\[\]]{0,60}[)\]]|:)$")
_OPENERS, _CLOSERS = "([{<", ")]}>"
_MAX_DIRECTION_LINES = 12
_LONG_DIRECTION = 250


class _Label(NamedTuple):
    name: str
    rest: str


def count_labels(lines: list[str], *, bare: bool) -> int:
    """`bare` counts the labels that have a line to themselves too."""
    return sum(
        1 for line in lines if ":" in line and (label := _label(line.strip())) and (bare or label.rest)
    )


def split_run_together(lines: list[str]) -> list[str]:
    """Give each speech a line of its own where several share a paragraph."""
    crowded = [line for line in lines if line.count(": ") > 1]
    if not crowded:
        return lines
    counts = Counter(name.upper() for line in crowded for name in _INNER_LABEL.findall(line))
    counts.update(label.name.upper() for line in lines if ":" in line and (label := _label(line.strip())))

    def before_known_name(boundary: re.Match[str]) -> str:
        return "\n" if counts[boundary[1].upper()] > 1 else boundary[0]

    split = []
    for line in lines:
        if line.count(": ") > 3:
            line = _INNER_LABEL.sub("\n", line)
        elif line.count(": ") > 1:
            line = _INNER_LABEL.sub(before_known_name, line)
        split += (_INNER_SCENE.sub("\n", line) if "[" in line else line).split("\n")
    return split


def read_transcript(lines: list[str]) -> Reading:
    return _Reader(lines).read()


class _Reader:
    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        self.texts = [line.strip() for line in lines]
        self.cues = _find_cues(self.texts)
        self.narration = Narration({label.name for label in self.cues.values()})
        widths = sorted(len(text) for text in self.texts if text)
        self.width = widths[int(0.95 * len(widths))]

    def read(self) -> Reading:
        texts = self.texts
        marks: list[Mark] = ["action" if text else "blank" for text in texts]
        reading = Reading("transcript", self.lines, marks)
        headings = {i for i, text in enumerate(texts) if text and i not in self.cues and _is_scene_line(text)}
        few_headings = len(headings) * TURNS_PER_HEADING < len(self.cues)
        index = 0
        while index < len(texts):
            end = index + 1
            if index in self.cues:
                end = self._speech_end(index, headings)
                name, opening = self.cues[index]
                reading.add(name, " ".join([opening, *texts[index + 1 : end]]), index)
                marks[index:end] = ["speech" if text else "blank" for text in texts[index:end]]
            elif texts[index]:
                end = self._direction_end(index)
                if index in headings or (few_headings and _may_set_scene(" ".join(texts[index:end]))):
                    reading.end_scene()
                    marks[index:end] = ["heading"] * (end - index)
                elif texts[index][0] in _OPENERS:
                    marks[index:end] = ["direction"] * (end - index)
            index = end
        return reading

    def _direction_end(self, start: int) -> int:
        texts = self.texts
        if texts[start][0] in _OPENERS:
            closer = _CLOSERS[_OPENERS.index(texts[start][0])]
            for index in range(start, min(start + _MAX_DIRECTION_LINES, len(texts))):
                if not texts[index] or index in self.cues:
                    break
                if closer in texts[index]:
                    return index + 1
        return start + 1

    def _speech_end(self, cue: int, headings: set[int]) -> int:
        texts = self.texts
        end = cue + 1
        opening = self.cues[cue].rest
        waiting = not spoken(opening) or bool(_INVITES_MORE.search(opening[-130:]))
        for index in range(cue + 1, len(texts)):
            text = texts[index]
            if not text:
                continue
            if index in self.cues:
                break
            if index > end:
                if not waiting or text[0] in _OPENERS or index in headings:
                    break
            elif self._leaves_speech(index, cue, index in headings):
                break
            waiting = waiting and not spoken(text)
            end = index + 1
        return end

    def _leaves_speech(self, index: int, cue: int, is_heading: bool) -> bool:
        """Whether a line straight after a speech is something else."""
        text, before = self.texts[index], self.texts[index - 1]
        wrapped = len(before) + len(text.partition(" ")[0]) > 0.8 * self.width
        if wrapped and before[-1] not in SENTENCE_ENDS and text[0] not in "[-=*":
            return False
        if is_heading or (":" in text and _CREDIT.search(text.partition(":")[0])):
            return True
        if self.lines[index].find(text) + 3 < self.lines[cue].find(self.texts[cue]):
            return True
        return before[-1] in SENTENCE_ENDS and not wrapped and self.narration.begins([text], fresh_line=False)


def _find_cues(texts: list[str]) -> dict[int, _Label]:
    labels = {index: label for index, text in enumerate(texts) if ":" in text and (label := _label(text))}
    counts = Counter(label.name.upper() for label in labels.values())
    capitals = sum(label.name.isupper() for label in labels.values()) > 0.9 * len(labels)
    recurring = [index for index, label in labels.items() if counts[label.name.upper()] > 1]
    dialog = range(recurring[0], recurring[-1]) if recurring else range(0)

    def is_cue(index: int, name: str, rest: str) -> bool:
        if name.count(" ") > 6:
            return False
        if counts[name.upper()] >= 3:
            return True
        if index not in dialog and counts[name.upper()] == 1 and rest[-1:] not in SENTENCE_ENDS:
            return False  # a credit or a cast list, before or after the talk
        if capitals:
            return len(name.split()[0]) > 1 and name.split()[0].isupper()
        mid_sentence = index and texts[index - 1][-1:].islower()
        return not _SENTENCE_WORDS.search(name) and not (name[0].islower() and (mid_sentence or " " in name))

    return {index: label for index, label in labels.items() if is_cue(index, *label)}


def _label(text: str) -> _Label | None:
    match = _LABEL.match(text)
    name = _label_name(match[1]) if match else ""
    return _Label(name, text[match.end() :].strip()) if match and name else None


@lru_cache(maxsize=4096)
def _label_name(cue: str) -> str:
    name = bare_name(cue)
    if _CREDIT.search(name) or _SCENE.match(name) or HEADING.match(name) or TRANSITION.match(f"{name}:"):
        return ""
    return name if any(map(str.isalpha, name)) and not re.match(r"\d+\. ", name) else ""


def _may_set_scene(direction: str) -> bool:
    if direction.isupper() and direction[0] not in _OPENERS:
        return True
    return len(direction) > _LONG_DIRECTION or CHANGE_OF_SCENE.search(direction) is not None


def _is_scene_line(text: str) -> bool:
    return bool(_SCENE.match(text) or HEADING.match(text) or TRANSITION.match(text) or _PLACE.match(text))
