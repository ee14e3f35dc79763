"""Finds who speaks in a transcript: `Name: text`, and the timed and numbered forms of it."""

import re
from collections import Counter
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from dialogkit.scraping.conventions import HEADING, SCENE_LINE, TRANSITION, asides_of, bare_name
from dialogkit.scraping.narration import SENTENCE_ENDS, sounds_spoken

_LABEL = re.compile(
    # a bullet, bold type, a time or a direction
    r"(?:[-–•>] |>>++ ?|\*\*|[(\[<][^()\[\]<>]{0,300}+[)\]>] *+)?"
    r"([^\W_][^:：()\[\]{}<>!?。，]{0,60}+"
    r"(?:[(\[{<][^()\[\]{}<>]{0,400}+[)\]}>][^:：()\[\]{}<>!?]{0,30}+){0,2})"
    r"[:：](?!//|(?<=\d:)\d\d)(?:\*\*(?= ))?"
)
_LABEL_IN_BRACKETS = re.compile(r"\[([^\W\d_][^:()\[\]]{0,40}+)\]:")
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
    r"|^(?:story|cast|with|(?:sub|inter)?title(?: card)?|super|caption"
    r"|credits|source|e-?mail|url|p\.?s\.?)$",
    re.IGNORECASE,
)
_SOUND_CUE = re.compile(
    r"(?:sounds?(?: effects?| ?fx| cue)?|s?\.?f[./]?x\.?|effects?|music(?: cue)?|mx|grams|atmos|foley"
    r"|ambien[ct]e?)(?: ?#?\d+)?$",
    re.IGNORECASE,
)
_DASHED_LABEL = re.compile(r" ?[-–—]+ | ?\.\.\.")
_SENTENCE_WORDS = re.compile(
    r"\b(?:I|[Ii]t's|you|we|is|are|was|said|says|this|that|here's)\b"
    r"|^(?:And|But|So|For|Or|Like|In|To|Step|Number|Rule) [a-z\d]"
    r"|^(?:First|Second|Third|One|Two|Three|Remember|Example|Now|Well|Then|Also|Plus|Again|Finally|So)$"
)
_SLIP = re.compile(
    r"(?P<name>\w++)(?:(?P<sign>[;.])|(?P<aside> [a-z][^:.?!]{20,120}):)? ++"
    r"(?=(?:\([^()]*+\) )?[A-Z](?![A-Z]))"
)

_CLOCK = r"\d{1,3}:(?:\d\d?:\d(?=\.\d)|\d:\d\d(?=\.\d)|\d\d(?::\d\d)?+)(?:[.,:]\d{1,3}+)?+(?: ?[AaPp][Mm]\b)?"
_TIME = rf"[(\[]?{_CLOCK}(?: ?(?:-++>?|–) ?{_CLOCK})?[)\]]?"
_PERSON = r"[^\W\d_a-z][\w.'’-]{0,25}+(?:,? (?:[^\W_a-z][\w.'’-]{0,25}+(?!:\d)|de|v[ao]n)){0,4}"
_MINUTES = re.compile(r":\d[\d:]")
_TIME_FIRST = re.compile(rf"{_TIME}(?:[\s:|–—-]++|$)")
_ANY_NAME = r"(?<=\[)[^\W\d][^\[\]:]{0,40}+(?=\])"  # as a meeting's guest typed it
_NAME_FIRST = re.compile(
    rf"\[?({_PERSON}(?: \([^()\d]{{1,40}}\))?|{_ANY_NAME})\]?[\s:|•·,–—-]++{_TIME}(?:[\s:]++|$)"
)
# Some transcripts set the time every few minutes, and at the end.
_TIME_MARK = re.compile(r"(?:\w+ ended after )?\d\d:\d\d:\d\d\W{0,3}")
_NAME_ALONE = re.compile(rf"\[?({_PERSON})(?<!\.)(?:\]:?\s*+(.*))?")
_NUMBERED = re.compile(
    r"(\s*+)\(?(\d{1,4})(?: ?[-–.):]\s*+|\s++)"
    r"(?=([^\W\d_][\w .'’&/#-]{0,30}+(?=[:(\[]|$)|[A-Z]++(?:\.? #?[A-Z\d]++){0,2}(?=\s{2})))"
)
_QUESTION_OR_ANSWER = re.compile(r"([QA])(?:\. ++| {2,}+)(?=\S)")
_EXAMINER = re.compile(r"BY [^a-z:]{1,60}:|(?:[A-Z-]{1,12} )?EXAMINATION")
_OTHER_CUE = re.compile(
    rf"(?:{_TIME}[\s-]++)?(?:\[({_PERSON})\] |({_PERSON})(?: [-–—]++ |(?:—|--)(?=[A-Z])|> |(?=「)))"
)
_LABELLED_IN_A_RECORD = 0.8


class Label(NamedTuple):
    name: str
    rest: str
    asides: tuple[str, ...] = ()


def label_of(text: str) -> Label | None:
    match = (_LABEL.match(text) or _LABEL_IN_BRACKETS.match(text)) if ":" in text or "：" in text else None
    if match and (name := _name(match[1])):
        return Label(name, text[match.end() :].strip(), asides_of(match[0]) if match.re is _LABEL else ())
    return None


def is_credit(text: str) -> bool:
    """Whether the line has a label that names no speaker: a credit, a note or a sound cue."""
    return _names_nobody(_any_label(text))


def is_sound_cue(text: str) -> bool:
    """Whether the line is a radio script's cue for the studio: `MUSIC: STING`, `[FX: Door]`."""
    text = text.lstrip("([")
    label = _any_label(text) or (text.isupper() and _DASHED_LABEL.split(text, 1)[0])
    return bool(label and label != text and _SOUND_CUE.match(label))


def _any_label(text: str) -> str:
    label, colon, _ = text[:80].partition("   " if text.isupper() and ":" not in text else ":")
    return bare_name(re.sub(r"^\d+[A-Za-z]?\.\s+", "", label)) if colon else ""


def _names_nobody(label: str) -> bool:
    return bool(label and (_CREDIT.search(label) or _SOUND_CUE.match(label)))


def count_labels(lines: list[str], *, bare: bool) -> int:
    """`bare` counts the labels that have a line to themselves too."""
    labels = (label_of(line.strip()) for line in lines if ":" in line or "：" in line)
    return sum(1 for label in labels if label and (bare or label.rest))


def find_labels(texts: list[str]) -> dict[int, Label]:
    """The labels that are cues, by line."""
    labels = {index: label for index, text in enumerate(texts) if text and (label := label_of(text))}
    counts = Counter(label.name.upper() for label in labels.values())
    capitals = sum(label.name.isupper() for label in labels.values()) > 0.9 * len(labels)
    recurring = [index for index, label in labels.items() if counts[label.name.upper()] > 1]
    dialog = range(recurring[0], recurring[-1]) if recurring else range(0)

    # A meeting's record has a label on nearly every line, and people type their own names.
    is_record = len(labels) > _LABELLED_IN_A_RECORD * (len(texts) - texts.count(""))

    def is_cue(index: int, name: str, rest: str) -> bool:
        if name.count(" ") > 6:
            return False
        if counts[name.upper()] >= 3:
            return True
        above = labels.get(index - 1)
        is_prose = not name.isupper() and (rest[:1].islower() or not name.istitle())
        if above and not above.rest and is_prose and counts[above.name.upper()] > counts[name.upper()] == 1:
            return False  # the first words under a cue
        follows_talk = index > dialog.start and (above or (not texts[index - 1] and index - 2 in labels))
        is_short = name.count(" ") < 3 and not _SENTENCE_WORDS.search(name)
        if is_record and rest and is_short and (follows_talk or counts[name.upper()] > 1):
            return True
        if index not in dialog and counts[name.upper()] == 1 and not _is_talk(index, rest, texts):
            return False  # a credit or a cast list, before or after the talk
        mid_sentence = index and texts[index - 1][-1:].islower()
        if capitals and len(name.split()[0]) > 1 and name.split()[0].isupper():
            return True
        if capitals and (mid_sentence or not name.istitle() or index not in dialog):
            return False
        return not _SENTENCE_WORDS.search(name) and not (name[0].islower() and (mid_sentence or " " in name))

    cues = {index: label for index, label in labels.items() if is_cue(index, label.name, label.rest)}
    regulars = {label.name for label in cues.values() if counts[label.name.upper()] > 1}
    return dict(sorted((_slips(texts, cues, regulars) | cues).items()))


def _is_talk(index: int, rest: str, texts: list[str]) -> bool:
    said = rest or next(filter(None, texts[index + 1 : index + 3]), " ")
    return said[-1] in SENTENCE_ENDS and bool(rest or not label_of(said))


def _slips(texts: list[str], cues: dict[int, Label], regulars: set[str]) -> dict[int, Label]:
    """Cues that were mistyped, as `Ada; Hello.` and `ADA Hello.`, or that head a song: `[Ada]`."""
    slips = {}
    above = ""
    for index, text in enumerate(texts):
        slip = (
            _SLIP.match(text)
            if text
            and index not in cues
            and not (index and texts[index - 1].rstrip(")]") == texts[index - 1] != "")
            else None
        )
        is_marked = slip and (slip["sign"] or slip["aside"] or slip["name"].isupper())
        if (
            slip
            and is_marked
            and slip["name"] in regulars
            and (slip["name"].isupper() or above[-1:] in SENTENCE_ENDS)
        ):
            slips[index] = Label(slip["name"], text[slip.end() :], (slip["aside"] or "",))
        elif text[:1] == "[" and text[-1] == "]" and text[1:-1] in regulars:
            slips[index] = Label(text[1:-1], "")
        above = text or above
    return slips


@lru_cache(maxsize=4096)
def _name(cue: str) -> str:
    name = bare_name(cue)
    if _names_nobody(name) or SCENE_LINE.match(name) or HEADING.match(name) or TRANSITION.match(f"{name}:"):
        return ""
    return name if any(map(str.isalpha, name)) and not re.match(r"\d+[A-Za-z]?\. ", name) else ""


def split_run_together(lines: list[str]) -> list[str]:
    """Give each speech a line of its own where several share a paragraph."""
    crowded = [line for line in lines if line.count(": ") > 1]
    if not crowded:
        return lines
    counts = Counter(name.upper() for line in crowded for name in _INNER_LABEL.findall(line))
    counts.update(label.name.upper() for line in lines if ":" in line and (label := label_of(line.strip())))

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


def without_times(lines: list[str]) -> list[str]:
    """A timed transcript's lines as `Name: text`, whichever side of the name its times stand."""
    timed = {}
    marks = set()
    for index in [index for index, line in enumerate(lines) if ":" in line and _MINUTES.search(line)]:
        text = lines[index].strip()
        if _TIME_MARK.fullmatch(text):
            marks.add(index)
        if time := _TIME_FIRST.match(text):
            is_wrapped = index and index - 1 not in timed and lines[index - 1][-1:].islower()
            if not (is_wrapped and text[time.end() :][:1].islower()):
                timed[index] = "", text[time.end() :]
        elif time := _NAME_FIRST.match(text):
            timed[index] = time[1], text[time.end() :]
    plain = ["" if index in marks else line for index, line in enumerate(lines)] if marks else lines
    if len(timed) < 3 or len(timed) * 2 < count_labels(lines, bare=True):
        return plain

    plain = list(plain)
    named = {index: (name, rest) for index, (name, rest) in timed.items() if name}
    beside = {}  # names after a time, or on the line above or below one
    for index, (name, rest) in timed.items():
        if name:
            continue
        is_paragraph = rest[-1:] in (".", "?", "!") and not label_of(rest)
        plain[index] = f"(0:00) {rest}" if is_paragraph else rest  # which shows that it is spoken
        below = "".join(lines[index + 1 : index + 2]).strip()
        if not rest and lines[index].rstrip().endswith(":") and below and not label_of(below):
            plain[index + 1] = f"(0:00) {below}"
        if alone := _NAME_ALONE.fullmatch(rest):
            beside[index] = alone[1], alone[2] or ""
            continue
        untimed_above = [index - 1] if index and index - 1 not in timed else []
        for near in untimed_above if rest else _neighbours(lines, index):
            if alone := _NAME_ALONE.fullmatch(lines[near].strip()):
                beside[near] = alone[1], alone[2] or ""
    recur = len(beside) >= 2 * len({name for name, _ in beside.values()}) >= 4
    if len(beside) * (5 if recur else 2) > len(timed) - len(named):
        named |= beside
    counts = Counter(name for name, _ in named.values())
    for index, (name, rest) in named.items():
        if counts[name] > 1 or not rest or rest[0].isupper():
            plain[index] = f"{name[0].upper()}{name[1:]}: {rest}"
    return plain


def _neighbours(lines: list[str], index: int) -> list[int]:
    """The nearest line of text above and below, across at most one blank line."""
    sides = ((index - 1, index - 2), (index + 1, index + 2))
    filled = ([near for near in side if 0 <= near < len(lines) and lines[near].strip()] for side in sides)
    return [side[0] for side in filled if side]


def with_sound_cues_whole(lines: list[str]) -> list[str]:
    """`SOUND:` on a line of its own joins the effect below it, which would pass for a speech or a heading."""
    alone = [i for i, line in enumerate(lines) if line.endswith(":") and _SOUND_CUE.match(line[:-1].strip())]
    whole = list(lines) if alone else lines
    for index in alone:
        below = next((near for near in _neighbours(lines, index) if near > index), None)
        if below and not lines[below].rstrip().endswith(":") and not label_of(lines[below].strip()):
            whole[index], whole[below] = "", f"{lines[index]} {lines[below].strip()}"
    return whole


def with_questions_labelled(lines: list[str]) -> list[str]:
    """`Q.` and `A.` as `Q:` and `A:`, since those who interrupt them in a hearing have a colon."""
    if sum(line.lstrip().startswith(("Q. ", "Q  ")) for line in lines if "Q" in line) < 2:
        return lines
    cues = [_QUESTION_OR_ANSWER.match(line.lstrip()) for line in lines]
    if sum(pair == ("Q", "A") for pair in pairwise(cue[1] for cue in cues if cue)) < 2:
        return lines
    return [
        f"{cue[1]}: {cue.string[cue.end() :]}" if cue else "" if _EXAMINER.fullmatch(line.strip()) else line
        for cue, line in zip(cues, lines, strict=True)
    ]


def with_colons(texts: list[str]) -> list[str] | None:
    """`Ada - Hello`, `[Ada] Hello` and the like as `Ada: Hello`. Lists and logs have such lines too."""
    cues = {index: cue for index, text in enumerate(texts) if text and (cue := _OTHER_CUE.match(text))}
    speeches = {index: (cue[1] or cue[2], _unquoted(cue.string[cue.end() :])) for index, cue in cues.items()}
    names = [name for name, _ in speeches.values()]
    take_turns = sum(a != b for a, b in pairwise(names)) >= max(len(set(names)) + 1, len(names) / 3)
    is_talk = sum(sounds_spoken(said) or "？" in said for _, said in speeches.values()) * 10 > len(names)
    if not (take_turns and is_talk and len(names) * 5 > len(texts) - texts.count("")):
        return None
    return [": ".join(speeches[index]) if index in speeches else text for index, text in enumerate(texts)]


def _unquoted(said: str) -> str:
    """Japanese scripts put each speech in corner brackets."""
    return said[1:].removesuffix("」") if said.startswith("「") else said


def without_speech_numbers(lines: list[str], found: int) -> list[str]:
    """Radio and dubbing scripts number their speeches. `found` is how many cues there are as they stand."""
    numbered = {index: match for index, line in enumerate(lines) if line and (match := _NUMBERED.match(line))}
    numbers = [int(match[2]) for match in numbered.values()]
    in_sequence = sum(later in (earlier + 1, 1) for earlier, later in pairwise(numbers))
    names = {match[3].strip() for match in numbered.values()}
    if len(numbered) < max(found, 1.3 * len(names)) or in_sequence * 2 <= len(numbered):
        return lines
    if len(numbered) < count_labels(lines, bare=False):  # then it is the scenes that are numbered
        return lines
    return [
        match[1] + line[match.end() :] if (match := numbered.get(index)) else line
        for index, line in enumerate(lines)
    ]
