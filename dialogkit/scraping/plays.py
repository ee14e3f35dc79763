"""Reads a printed play, in which a cue is a name with a full stop, a direction or nothing after it."""

import re
from collections import Counter
from itertools import compress, groupby, islice, pairwise
from typing import NamedTuple

from dialogkit.scraping.conventions import HEADING, SHOT, asides_of
from dialogkit.scraping.labels import Label, is_sound_cue
from dialogkit.scraping.lines import Lines
from dialogkit.scraping.narration import SENTENCE_ENDS, sounds_spoken
from dialogkit.scraping.reading import Reading
from dialogkit.scraping.transcript import Kind, TranscriptReader

_SHORTENED = r"(?:(?i:mrs?|ms|dr|st|mme|mlle|prof|rev|sec|1st|2n?d|3r?d)|[B-HJ-NP-Z]|\d)\. ?(?=[^\W\d_a-z])"
_WORD = r"(?:[^\W_a-z]|#)[\w'’#-]{0,24}+"
_CUE = re.compile(
    rf"((?:{_SHORTENED}|{_WORD}(?:,? (?:and|&)| of(?: the)?| the| de| v[ao]n|,)? (?=[^\W_a-z])){{0,5}}+"
    rf"{_WORD})"
    r"(?:(?P<stop>\.(?: [-–—] |\s++|$|(?=[(\[])|—|--))|(?P<colon>:(?:\s++|$))|(?P<aside>,? ?(?=[(\[]))"
    r"|(?P<gap>\s{2,}+)|(?P<bare>$))"
)
# Only the italics show that `_La. An._` is one name.
_IN_ITALICS = re.compile(r"_[A-Z]\w{0,4}\. [A-Z]\w{0,9}(?:\._|_\.)")
_TWO_PARTS = re.compile(r"(\w+\. \w+)(?P<stop>\.\s*)")
_NO_NAME = re.compile(
    # In capitals these may be characters, as Silence is.
    r"(?:Yes|No|Nay|Aye?|Oh?|Ah|Ha|Well|Good|Why|What|So|Now|Come|Go|Here|There|Never|Nothing|None|Indeed"
    r"|Thanks|Farewell|Adieu|Amen|Alas|Certainly|Exactly|Quite|Perhaps|Very|Sir|Madam|Time|Pause|Silence"
    r"|(?i:note|fig|place|song|air|music|flourish|alarums?|sennet|retreat|(?:the )?(?:curtain|end)|finis"
    r"|[ivx]+|\d+|(?:contents|footnotes?|chapter|part|enter|re-enter|exit|exeunt)\b.*))$"
)
_ORDINAL = r"(?:FIRST|SECOND|THIRD|FOURTH|FIFTH|LAST)"
_NUMBER = rf"(?:[IVX]+|\d+|ONE|TWO|THREE|FOUR|FIVE|(?:THE )?{_ORDINAL})"
_ACT = re.compile(
    rf"(?i:(?:THE )?{_ORDINAL} ACT\.?$|(?:ACTE?|AKT|ACTO) {_NUMBER}(?:$|[.,:—-]| [-–—S])|Actus \w+)"
)
_SCENE = re.compile(
    rf"[(\[]?(?:(?i:(?:SC[EÈ]NE|SZENE|ESCENA) {_NUMBER}(?:$|[.,:—-]| [-–—(])|(?:THE )?{_ORDINAL} SCENE\.?$)"
    r"|SCENE\b|Scene(?:$|[.:—-])|Sco?ena [A-Z]|(?:THE )?(?:PROLOGUE|EPILOGUE|INDUCTION)$"
    r"|(?i:(?:the )?(?:curtain(?: falls)?|end)|finis|act drop|end of (?:the \w+ )?act\b.*)[.)\]]*$)"
)
_MOVEMENT = r"(?:(?:Re-?e|E)nter (?![a-z]+ (?:my|thy|your)\b)|(?:Exit|Exeunt|Manet|Manent)\b)"
_MOVES = re.compile(rf"(?:[A-Z][\w ,]{{2,40}}[.:;] ){{0,2}}{_MOVEMENT}")
_ENTRANCE = re.compile(rf"[(\[]?{_MOVEMENT}")
# Some editions give a direction a line within a speech, with no brackets.
_BARE_DIRECTION = re.compile(
    r"(?:(?:Re-?e|E)nter (?=.*[A-Z])|Exit\b|Exeunt\b)(?:.{0,44}|.{80,})(?<![^\w.])(?<! and)"
    r"|Aside|Within|Above|Beneath|Behind|Advancing|Knocking"
    r"|(?:Die|Drink|Fall|Kneel|Knock|Read|Rise|Sing|Sleep|Write)s"
)
_BRACED = re.compile(r"(?:([^\W\d][\w. ]{0,30}?)\.? *)?\} *(.*)")
_IN_THE_MARGIN = re.compile(r"(?<=\S)\s{3,}+(?:\d+|((?:Exit|Exeunt)\b.*))$")
_SPEECH_AFTER_ASIDE = re.compile(r"[(\[][^()\[\]]*+(?:$|[)\]](?:[.:]| [A-Z]))")
_ITALICS = re.compile(r"(?<!\w)_++|_++(?!\w)|^=(?=\w)|(?<=[\w.])=(?=[\s.]|$)")
_CAST_LIST = re.compile(
    r"(?i)(?:the |list of )?(?:dramatis person\w+|persons|characters|cast)"
    r"(?: (?:of|in|represented)\b.{0,30})?\W*$"
)
_LONGEST_CAST_LIST = 200
_WITHIN_A_SENTENCE = re.compile(r"(?<=[\w,] )\(([^()]*+)\)")
_HIDE_PARENTHESES = str.maketrans("()", "\ufdd4\ufdd5")  # noncharacters, which no text holds
_SHOW_PARENTHESES = str.maketrans("\ufdd4\ufdd5", "()")


class _Candidate(NamedTuple):
    line: int
    label: Label
    form: str  # what follows the name
    indent: int
    opens_paragraph: bool


def read_play(lines: Lines, to_beat: int, *, is_book: bool, indented: bool) -> Reading | None:
    """None unless it has the look of a play, and about as many cues as another layout gave."""
    texts = _without_braces(list(map(_plain, lines.texts)))
    cues = _find_cues(lines, texts, is_book, indented)
    paragraphs = sum(1 for above, text in pairwise(texts) if text and not above)
    if len(cues) < max(0.8 * to_beat, 0.15 * paragraphs, 4):
        return None
    if all(lines.texts[line][-1] != "." and not cue.rest for line, cue in islice(cues.items(), 3)):
        _bracket_closing_directions(texts, cues)
    if not _are_parentheses_spoken(texts):
        return _PlayReader(lines, texts, cues).read()
    texts = [text.translate(_HIDE_PARENTHESES) for text in texts]
    cues = {line: cue._replace(rest=cue.rest.translate(_HIDE_PARENTHESES)) for line, cue in cues.items()}
    reading = _PlayReader(lines, texts, cues).read()
    for speech in reading.speeches:
        speech.text, speech.heading, speech.directions = (
            text.translate(_SHOW_PARENTHESES) for text in (speech.text, speech.heading, speech.directions)
        )
    return reading


def _bracket_closing_directions(texts: list[str], cues: dict[int, Label]) -> None:
    """Where cues have no stop and speeches do, a last line with none is a direction."""
    if sum(texts[cue - 1 if texts[cue - 1] else cue - 2][-1:].isalpha() for cue in cues) * 2 > len(cues):
        return
    for index in range(min(cues) + 2, len(texts) - 1):
        text, above = texts[index], texts[index - 1] or texts[index - 2]
        is_last = (not texts[index + 1] or index + 1 in cues) and index not in cues
        is_apart = above[-1:] in (".", "?", "!") and text[:1].isupper() and text[-1:].isalpha()
        if is_last and is_apart and not sounds_spoken(text) and not _is_heading(text):
            texts[index] = f"[{text}]"


def _are_parentheses_spoken(texts: list[str]) -> bool:
    """Old editions set a remark in them, and never a direction."""
    text = "\n".join(texts)
    return sum(map(sounds_spoken, _WITHIN_A_SENTENCE.findall(text))) > max(text.count("(") / 6, 1)


def _plain(text: str) -> str:
    if "_" in text or "=" in text:
        text = _ITALICS.sub("", text).strip()
    if "   " in text:
        text = _IN_THE_MARGIN.sub(lambda note: f" [{note[1]}]" if note[1] else "", text)
    return f"[{text}]" if _BARE_DIRECTION.fullmatch(text) else text


def _without_braces(texts: list[str]) -> list[str]:
    """Those who speak together stand one below the other, with a brace between them and their words."""
    joined: list[str] = []
    for is_braced, group in groupby(texts, lambda text: "}" in text and bool(_BRACED.fullmatch(text))):
        run = list(group)
        parts = [part for text in run if (part := _BRACED.fullmatch(text))] if is_braced else []
        if len(names := [part[1] for part in parts if part[1]]) > 1:
            said = " ".join(part[2] for part in parts if part[2])
            run = [f"{' and '.join(names)}. {said}".strip(), *[""] * (len(run) - 1)]
        joined += run
    return joined


def _is_heading(text: str) -> bool:
    return bool(_ACT.match(text) or _SCENE.match(text))


def _find_cues(lines: Lines, texts: list[str], is_book: bool, indented: bool) -> dict[int, Label]:
    found = _candidates(lines, texts)
    counts = Counter(c.label.name.upper() for c in found)
    leads = {name for name, count in counts.most_common(8) if count > 1}
    sample = [c for c in found if c.label.name.upper() in leads]
    if len(leads) < 2:
        return {}
    form = _commonest([c.form for c in sample if c.form != "aside"] or ["aside"])
    if (form == "colon" and not is_book) or (form == "bare" and (indented or not _is_for_the_stage(texts))):
        return {}
    sample = [c for c in sample if c.form in (form, "aside")]
    capitals = _commonest([c.label.name.isupper() for c in sample])
    own_line = _commonest([not c.label.rest for c in sample])
    indent = _commonest([c.indent for c in sample])
    gap = _commonest([_has_gap(c, texts) for c in sample])
    packed = sum(c.opens_paragraph for c in sample) < 0.7 * len(sample)
    margin = _commonest(list(compress(lines.indents, lines.texts))[:2000])
    stands_out = abs(indent - margin) > 1
    turns = Counter(c.label.name.upper() for c in found if c.form in (form, "aside"))

    def is_cue(c: _Candidate) -> bool:
        name, rest, _ = c.label
        regular = turns[name.upper()] > 2 or name.upper() in leads
        shouts = capitals and name.isupper()
        if c.indent != indent and not shouts and _is_heading(texts[c.line - 1]):
            return False  # the place, below a scene's number
        if not c.opens_paragraph:
            in_place = (
                (packed or stands_out)
                and abs(c.indent - indent) <= (indent > 1)
                and c.form in (form, "aside")
            )
            ended = texts[c.line - 1][-1] in SENTENCE_ENDS
            # A line of nothing but capitalised words, with no stop, is no line of verse.
            if form == c.form == "bare" and name.istitle() and ended and c.indent == indent:
                return True
            marked = shouts or stands_out or (regular and not capitals and ended)
            return (in_place and marked) or (shouts and regular and c.form == form and ended)
        if c.form == form:
            as_usual = own_line == (not rest) and (not capitals or own_line) and _has_gap(c, texts) == gap
            regular = regular or all(part in leads for part in name.upper().split(" AND "))
            return shouts or (regular and not capitals) or (as_usual and _leads_speech(c, texts))
        if c.form == "aside":
            return regular or shouts or (not capitals and _SPEECH_AFTER_ASIDE.match(rest) is not None)
        if shouts and {c.form, form} == {"bare", "gap"}:  # as the speech is in verse or in prose
            return regular or _leads_speech(c, texts)
        is_mistyped = c.form == "colon" and shouts and rest[-1:] in (".", "?", "!")
        return is_mistyped or (regular and (shouts or not capitals) and c.line > sample[0].line)

    cues: dict[int, Label] = {}
    first_words = -1  # the line under a bare cue is its speech, whatever its shape
    for c in filter(is_cue, found):
        if c.line != first_words or (capitals and c.label.name.isupper()):
            cues[c.line] = c.label
            first_words = -1 if c.label.rest else _next_text(texts, c.line)
    return _within_the_play(cues, texts)


def _commonest[Value](values: list[Value]) -> Value:
    return Counter(values).most_common(1)[0][0]


def _candidates(lines: Lines, texts: list[str]) -> list[_Candidate]:
    found = []
    for index, text in enumerate(texts):
        cue = (_IN_ITALICS.match(lines.texts[index]) and _TWO_PARTS.match(text)) or _CUE.match(text)
        if not cue or _NO_NAME.match(cue[1]) or _is_heading(text) or HEADING.match(text):
            continue
        if cue[1].isupper() and ((SHOT.search(cue[1]) and cue.lastgroup != "stop") or is_sound_cue(text)):
            continue
        above = texts[index - 1] if index else ""
        opens = not above or above[-1] == "]" or _is_heading(above) or bool(_ENTRANCE.match(above))
        label = Label(cue[1], text[cue.end() :], asides_of(cue[0]))
        found.append(_Candidate(index, label, cue.lastgroup or "", lines.indents[index], opens))
    return found


def _is_for_the_stage(texts: list[str]) -> bool:
    """Bare names are a screenplay's cues too, so acts, scenes or entrances must outnumber INT. and EXT."""
    staged = sum(1 for text in texts if _ACT.match(text) or _SCENE.match(text) or _ENTRANCE.match(text))
    filmed = sum(1 for text in texts if text.isupper() and re.search(r"\b(?:INT|EXT|CUT TO|FADE)\b", text))
    return staged > 2 * filmed and staged * 400 > len(texts)


def _next_text(texts: list[str], index: int) -> int:
    return next((later for later in range(index + 1, min(index + 4, len(texts))) if texts[later]), index)


def _has_gap(c: _Candidate, texts: list[str]) -> bool:
    return not c.label.rest and _next_text(texts, c.line) > c.line + 1


def _leads_speech(c: _Candidate, texts: list[str]) -> bool:
    if c.label.rest:
        return not c.label.rest[0].islower()
    below = texts[_next_text(texts, c.line)]
    return below != texts[c.line] and not below.isupper() and not _is_heading(below)


def _within_the_play(cues: dict[int, Label], texts: list[str]) -> dict[int, Label]:
    """Without the lists of characters, and the names on the title page and in notes at the end."""
    for start in [index for index, text in enumerate(texts) if len(text) < 60 and _CAST_LIST.match(text)]:
        span = range(start, min(start + _LONGEST_CAST_LIST, len(texts)))
        end = next((index for index in span if _ACT.match(texts[index]) or _SCENE.match(texts[index])), start)
        listed = Counter(cues[index].name for index in range(start, end) if index in cues)
        if max(listed.values(), default=0) < 3:
            for index in range(start, end):
                cues.pop(index, None)
    counts = Counter(label.name for label in cues.values())
    regular = [index for index, label in cues.items() if counts[label.name] > 1]
    if not regular:
        return {}
    headings = [index for index, text in enumerate(texts) if text and _is_heading(text)]
    first = max((index for index in headings if index < regular[0]), default=regular[0] - 4)
    last = min((index for index in headings if index > regular[-1]), default=regular[-1] + 60)
    return {index: label for index, label in cues.items() if first <= index <= last}


class _PlayReader(TranscriptReader):
    layout = "play"
    _act = ""

    def is_heading(self, text: str) -> bool:
        return _is_heading(text)

    def is_flowing(self, seen: Counter[Kind]) -> bool:
        return seen["action"] * 4 <= seen["direction"] + seen["speech"]

    def is_interview(self, ends: list[int], flowing: bool) -> bool:
        return not self.headings and super().is_interview(ends, flowing)

    def kind_of(self, start: int, end: int) -> Kind:
        text = " ".join(self.texts[start:end])
        printed = self.lines.texts
        in_italics = printed[start][:1] == "_" and printed[end - 1].rstrip(". ")[-1:] == "_"
        if _MOVES.match(text) or (in_italics and end - start < 3):
            return "direction"
        kind = super().kind_of(start, end)
        is_verse = end - start > 2 and not any(line[0].islower() for line in self.texts[start:end])
        if kind != "direction" and (in_italics or self.narration.is_named_in_capitals(text)):
            return "action"
        if kind == "action" and not is_verse and (text[-1].islower() or text[-1] in ",;"):
            return "unsure"  # a line of verse, set apart
        return "speech" if is_verse and kind != "direction" else kind

    def leaves_speech(self, index: int, cue: int) -> bool:
        text, before = self.texts[index], self.texts[index - 1]
        if before[-1] not in f"{SENTENCE_ENDS}:" and not text.isupper():
            return text.startswith(("Exit", "Exeunt"))
        is_heading = index in self.headings and not text[0].islower()
        return is_heading or (text[0] not in "([" and _ENTRANCE.match(text) is not None)

    def sets_scene(self, text: str) -> bool:
        return False

    def joined_headings(self, earlier: str, later: str) -> str:
        """A scene's heading names its act."""
        if _ACT.match(later):
            self._act = re.split(r"[.,:—]| [-–]", later)[0]
            return later
        return f"{self._act}, {later.lstrip('([')}" if self._act and "SCEN" in later.upper() else later
