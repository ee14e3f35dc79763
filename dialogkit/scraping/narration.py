"""Tells action from speech by its wording, for layouts that give both one margin."""

import re
from collections.abc import Iterable

SENTENCE_ENDS = ".?!\"”)]-—…'’>。？！"

_VERB = (
    r"(?:\w+ly |just |then |now |still )?"
    r"(?!(?:is|was|has|does|as|his|this|us|yes|always|says|wants|needs|loves|likes|knows|thinks|means)\b)"
    r"[a-z]+[^s\W]s\b"
)
# "Ada turns", "He slowly nods", "They leave": how action begins and speech seldom does.
_NAME_ACTS = re.compile(rf"([A-Z][\w.]+)(?: [A-Z]\w+)?(?:, \w+,)? {_VERB}|([A-Z]\w+) and [A-Z]\w+ [a-z]")
_OTHERS_ACT = re.compile(
    r"(?:They|Both|Everyone) (?:all |both )?"
    r"(?:look|turn|walk|laugh|stare|exit|kiss|head|move|sit|grab|run|hug)s?\b"
    r"|(?:A (?:long )?)?(?:[Bb]eat|[Pp]ause|[Ss]ilence)\.|(?:We|WE) (?i:see|hear) .*[A-Z]{3}"
)
# Weaker signs, which count only on a line that the typist began on purpose.
_NAME_LEADS = re.compile(r"([A-Z]\w+)(?:['’]s)? [a-z]")
_THING_ACTS = re.compile(
    rf"(?:The|An?|His|Her) (?:[\w-]+ ){{1,2}}?{_VERB}|(?:The|They) (?!\w+['’])\w+s? [a-z]"
)
_CONVERSATIONAL = re.compile(r"\b(?:I|[Yy]our?|[Mm][ey]|[Ww]e|[Oo]ur|was|were|had|did|said)\b|[?!]")
_QUOTED = re.compile(r'["“][^"“”]*["”]')
_PERSONAL = re.compile(
    r"\b(?:I|[Yy]our?|[Mm][ey]|[Tt]h(?:ou|ee|y)"
    r"|[Ww]e(?:['’]\w+|(?= (?!see|hear|cut|are|can|find|move|pan|follow)))"
    r"|[Yy]eah|[Oo]kay|[Ll]et['’]s)\b|\?"
)
_EXCLAMATION = re.compile(r"[^.:!]*+!")
_CAPITALS = re.compile(r"\b[A-Z]{3,}\b")
_WORDS_A_SIGN = 40
_PAUSE = re.compile(
    r"(?i)[(\[](?:(?:an?|another|after|then|long|short|brief|slight|small|awkward) ){0,3}"
    r"(?:beat|pause[sd]?|silence|then|continuing)[.,:]?[)\]]$"
)
_LONGEST_PAUSE = len("(after another awkward silence.)")


def ends_in_pause(text: str) -> bool:
    return text[-1:] in ")]" and _PAUSE.search(text[-_LONGEST_PAUSE:]) is not None


def sounds_spoken(text: str) -> bool:
    """Whether it asks, or speaks of "I" and "you", outside quotation marks and more than in passing."""
    if '"' in text or "“" in text:
        text = _QUOTED.sub("", text)
    return len(_PERSONAL.findall(text)) * _WORDS_A_SIGN > text.count(" ")


def exclaims(text: str) -> bool:
    """Whether its first sentence does, outside quotation marks and after no label."""
    return "!" in text and _EXCLAMATION.match(_QUOTED.sub("", text)) is not None


class Narration:
    def __init__(self, cast: Iterable[str]) -> None:
        self.names = {word for name in cast for word in name.upper().split()} - {"THE", "A", "AND"}

    def describes(self, paragraph: str) -> bool:
        """Whether a paragraph that stands alone opens as action does."""
        return self.begins([paragraph], fresh_line=True) and not sounds_spoken(paragraph)

    def resumes_speech(self, above: str, lines: list[str]) -> bool:
        """A pause is within a speech, so the paragraph after it goes on with that, unless it is action."""
        opening = lines[0]
        if (
            not ends_in_pause(above)
            or opening[0] in "(["
            or opening[0].islower()
            or opening.upper() == opening
        ):
            return False
        return not (self.begins(lines, fresh_line=False) or self.is_named_in_capitals(opening))

    def shows_cast(self, paragraph: str) -> bool:
        """Whether a paragraph opens with one of the cast doing something."""
        acts = _NAME_ACTS.match(paragraph)
        return bool(acts and (acts[1] or acts[2]).upper() in self.names)

    def is_named_in_capitals(self, text: str) -> bool:
        return not self.names.isdisjoint(_CAPITALS.findall(text))

    def begins(self, lines: list[str], *, fresh_line: bool) -> bool:
        """`fresh_line` says that the first word would have fitted on the line before."""
        text = lines[0]
        if acts := _NAME_ACTS.match(text):
            subject = (acts[1] or acts[2]).upper()
            found = subject in self.names or subject in ("HE", "SHE")
        else:
            found = bool(_OTHERS_ACT.match(text))
        if fresh_line and not found:
            leads = _NAME_LEADS.match(text)
            found = bool(leads and leads[1].upper() in self.names) or bool(_THING_ACTS.match(text))
        if not found:
            return False
        for line in lines:  # only its first sentence is judged
            if _CONVERSATIONAL.search(line.partition(". ")[0]):
                return False
            if ". " in line or line[-1] == ".":
                break
        return True
