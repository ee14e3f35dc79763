"""Reads a screenplay: a cue on a line of its own, then the speech."""

import math
import re
from itertools import takewhile

from dialogkit.scraping.conventions import (
    CHANGE_OF_SCENE,
    SHOT,
    TURNS_PER_HEADING,
    asides_of,
    without_emphasis,
)
from dialogkit.scraping.labels import is_sound_cue
from dialogkit.scraping.layout import STEP, Cues, find_cues
from dialogkit.scraping.lines import Lines
from dialogkit.scraping.narration import SENTENCE_ENDS, Narration, ends_in_pause, sounds_spoken
from dialogkit.scraping.page import Page
from dialogkit.scraping.reading import Reading

_COLUMN = re.compile(r"\S+(?: \S+)*")
_BROKEN_WORD = re.compile(r"-\n(?<=\w-\n)(?=[a-z])")
_CONTINUED = re.compile(r"(?i)[\s(\[:-]*+CONT(?:INUED|['’.]?D|\.)\b")
_MAX_ASIDE_LINES = 8
_SHORT_ASIDE = len("(a long pause)")


def read_screenplay(lines: Lines) -> Reading:
    page = Page(lines)
    cues = find_cues(page)
    return _Reader(page, cues).read() if cues else Reading("text", lines, page.marks)


def _repeats(heading: str, earlier: str) -> bool:
    """Whether a heading only says, atop a new page, that the scene goes on."""
    start = max(heading.find("CONT"), heading.find("(cont"), heading.find("(Cont"))
    if start < 1 or not _CONTINUED.match(heading, start):
        return False
    place = heading[:start].rstrip(" ([:-").split()
    return place == earlier.split()[: len(place)]


class _Reader:
    def __init__(self, page: Page, cues: Cues) -> None:
        self.page = page
        self.texts, self.indents, self.marks = page.texts, page.indents, page.marks
        self.special = {*cues.speakers, *page.name_pairs, *page.headings, *page.furniture}
        self.layout = cues.layout
        self.speakers = cues.speakers
        self.regulars = cues.regulars
        self.narration = Narration(set(cues.speakers.values()))
        # The least indentation that only speech has.
        self.inset_margin = cues.layout.action_indent + STEP if cues.layout.inset else math.inf
        name = "screenplay" if cues.layout.indented else "unindented screenplay"
        self.reading = Reading(name, page.lines, page.marks)

    def read(self) -> Reading:
        page, speakers = self.page, self.speakers
        headings = self._headings()
        resume = 0
        place = ""
        passed: list[str] = []  # the headings since the last speech
        for index in sorted([*speakers, *page.name_pairs, *headings]):
            if index < resume:
                continue
            if index in speakers or self._is_pair(index):
                if passed:
                    self.reading.end_scene(*passed)
                    passed = []
                resume = self._speech(index) if index in speakers else self._side_by_side(index)
            elif index in headings:
                text = self.texts[index]
                if ("CONT" in text or "ont" in text) and _repeats(text, place):
                    page.marks[index] = "furniture"
                    continue
                if ":" in text and is_sound_cue(text):
                    page.marks[index] = "direction"
                    continue
                page.marks[index] = "heading"
                passed.append(text if index in page.headings or text.isupper() else "")
                place = text
        return self.reading

    def _headings(self) -> set[int]:
        """Where INT. and EXT. are rare, shots and other capitalised lines divide the scenes."""
        page = self.page
        if len(page.headings) * TURNS_PER_HEADING >= len(self.speakers):
            return page.headings
        title = page.next_text(-1)
        tell_of_change = page.lines.matching(CHANGE_OF_SCENE.pattern).tolist()
        return page.headings | {
            index
            for index, text in enumerate(page.texts)
            if page.marks[index] == "action"
            and index != title
            and ((text.isupper() and text[0] != "(") or tell_of_change[index])
        }

    def _speech(self, cue: int) -> int:
        """Record the speech under a cue, through any page breaks, and return the line after it."""
        marks, speakers = self.marks, self.speakers
        body, stop = self._body(cue)
        if not body:
            return cue + 1
        marks[cue] = "cue"
        while speakers.get(stop) == speakers[cue] and "furniture" in marks[body[-1] : stop]:
            repeated_cue = stop
            rest, stop = self._body(repeated_cue)
            if not rest or self.page.next_text(body[-1]) != repeated_cue:
                break
            marks[repeated_cue] = "furniture"
            body += rest
        asides = [*asides_of(self.texts[cue])] if "(" in self.texts[cue] else []
        self.reading.add(speakers[cue], self._mark_and_join(body, asides), cue, asides)
        return body[-1] + 1

    def _body(self, cue: int) -> tuple[list[int], int]:
        """The lines of a speech, and the line that ended the search for more."""
        texts, indents, marks, special = self.texts, self.indents, self.marks, self.special
        body: list[int] = []
        margin = -1  # of the spoken lines, once one is seen
        aside_lines = 0  # how many more lines an open parenthetical may take
        broken = False  # by a blank line
        unindented = -1  # the last spoken line that has lost its indentation
        for index in range(cue + 1, len(texts)):
            text = texts[index]
            if index in special:
                if broken and index in self.speakers:
                    break
                if marks[index] == "furniture":
                    if broken or not self._is_spoken_number(index, cue, margin):
                        continue
                elif self._ends_speech(index, cue, margin, broken):
                    break
            elif not text:
                broken = True
                continue
            indent = indents[index]
            if broken:
                if indent < self.inset_margin <= margin or not self._resumes(index, body, margin):
                    if not (body and texts[body[-1]][-1] == ")" and self._follows_pause(index, body[-1])):
                        break
                    unindented = index
                broken = False
            if text[0] == "(":
                aside_lines = 0 if ")" in text else _MAX_ASIDE_LINES // 2
                if margin < 0 and not aside_lines and text[-1] != ")":
                    margin = min(indent, self.layout.speech_indent)
            elif aside_lines:
                aside_lines = 0 if ")" in text else aside_lines - 1
            elif margin < 0:
                margin = indent
            elif indent <= margin - STEP and index != unindented and self._is_action(index, margin):
                if body[-1] != index - 1 or not self._is_unindented_speech(index, unindented == index - 1):
                    break
                unindented = index
            body.append(index)
        if margin < self.inset_margin and len(body) > 1:
            body = self._without_action(body)
        return body, index

    def _ends_speech(self, index: int, cue: int, margin: int, broken: bool) -> bool:
        if index in self.speakers:
            return self._interrupts(index, cue, margin)
        if self.marks[index] == "heading":
            return broken or not self._is_shouted(index, cue, margin)
        return broken or self._is_pair(index)

    def _is_spoken_number(self, index: int, cue: int, margin: int) -> bool:
        """Whether "12." or "Gate 4." stands where only speech does."""
        indents = self.indents
        if index not in self.page.page_numbers:
            return False
        if margin < 0:
            return (
                indents[index] <= indents[cue] and abs(indents[index] - self.layout.speech_indent) < 2 * STEP
            )
        return indents[index] == margin and self.layout.inset

    def _is_shouted(self, index: int, cue: int, margin: int) -> bool:
        """Whether a line like "CUT IT OUT" or "SEE YOU LATER" stands where only speech does."""
        indent = self.indents[index]
        if margin < 0:
            return indent < self.indents[cue] + STEP and self.texts[index][-1] in "!?."
        return indent == margin and self.layout.inset

    def _interrupts(self, index: int, cue: int, margin: int) -> bool:
        """Whether a name with no blank line above it is the next cue, and not a shout."""
        indents = self.indents
        if margin < 0:
            return self.layout.indented and abs(indents[index] - indents[cue]) < STEP
        is_usual = self.layout.packed or self.speakers[index] in self.regulars
        return indents[index] != margin or (indents[cue] == margin and is_usual)

    def _is_action(self, index: int, margin: int) -> bool:
        """Whether a line to the left of the speech has left it, or has only slipped."""
        texts, layout = self.texts, self.layout
        if not layout.inset:
            return False
        mid_sentence = texts[index][0].islower() and texts[index - 1][-1:].isalpha()
        nearer_action = self.indents[index] <= (margin + layout.action_indent) / 2
        return len(texts[index]) > layout.speech_width + 10 or (nearer_action and not mid_sentence)

    def _is_unindented_speech(self, index: int, goes_on: bool) -> bool:
        """A parenthetical leads into speech, even at the action's margin. `goes_on` from such a line."""
        above, text = self.texts[index - 1], self.texts[index]
        if goes_on and above[-1] not in SENTENCE_ENDS:
            return True
        if not (goes_on or above[-1] == ")") or text.upper() == text or SHOT.search(text):
            return False
        if self.narration.begins(self._opening(index), fresh_line=False):
            return False
        return sounds_spoken(text) or not (goes_on and self.layout.run_on)

    def _opening(self, index: int) -> list[str]:
        """The first lines of the paragraph that starts here."""
        return list(takewhile(bool, self.texts[index : index + 3]))

    def _follows_pause(self, index: int, above: int) -> bool:
        lines = self._opening(index)
        if not self.narration.resumes_speech(self.texts[above], lines) or SHOT.search(lines[0]):
            return False
        # Where speech has a margin of its own, a paragraph that has left it is action on less evidence.
        text = " ".join(lines)
        is_doubtful = self.layout.inset and not sounds_spoken(text)
        return not (
            is_doubtful
            and (self.narration.describes(text) or self.narration.is_named_in_capitals(text.upper()))
        )

    def _resumes(self, index: int, body: list[int], margin: int) -> bool:
        """Whether the speech goes on after blank lines or a page break."""
        layout = self.layout
        text, indent = self.texts[index], self.indents[index]
        inset = indent - layout.action_indent >= STEP
        narrow = len(text) <= layout.speech_width + 6
        if margin < 0:
            return not body or layout.spaced or inset or (narrow and not layout.inset)
        if text[0] == "(":
            if layout.inset:
                return inset and indent >= margin
            after = self.page.next_text(index)
            leads_on = after < len(self.texts) and after not in self.special
            return leads_on and (inset or layout.run_on or layout.spaced or len(text) <= _SHORT_ASIDE)
        last = self.texts[body[-1]]
        unfinished = last[-1].islower() or last[-1] == ","
        if unfinished and text[0].islower():
            return inset if layout.inset else narrow
        if layout.inset:
            aligned = inset and abs(indent - margin) <= 1 and len(text) <= layout.speech_width + 10
            is_stanza = "".join(self.texts[index + 1 : index + 2]) and not SHOT.search(text)
            return aligned and (bool(is_stanza) or not text.isupper())
        if last[0] == "(" and last[-1] == ")":
            return (narrow or layout.spaced) and not self.narration.describes(" ".join(self._opening(index)))
        # Converters that guess at cues set a speech's short last line apart, in capitals.
        last_word = layout.run_on and text.isupper() and " " not in text and index == body[-1] + 2
        return unfinished and last_word and len(last) > layout.speech_width - 12

    def _without_action(self, body: list[int]) -> list[int]:
        """Cut a speech where action runs on from it at the same margin."""
        texts, layout = self.texts, self.layout
        widest = layout.speech_width + (7 if layout.run_on else 25)
        sentence = 0  # the position of the last line that began a sentence
        has_spoken = False
        for position, index in enumerate(body):
            text = texts[index]
            if has_spoken:
                before = texts[body[position - 1]]
                if before[-1] in SENTENCE_ENDS and not text[0].islower() and text[0] != "(":
                    # A parenthetical leads into speech, and where action is set apart so does speech.
                    is_aside = before[0] == "(" or ends_in_pause(before)
                    is_led_in = is_aside and (not layout.run_on or sounds_spoken(text))
                    sentence = 0 if is_led_in else position
                    fresh = (
                        layout.run_on and len(before) + len(text.partition(" ")[0]) < layout.speech_width - 3
                    )
                    rest = [texts[later] for later in body[position : position + 3]]
                    if not is_aside and self.narration.begins(rest, fresh_line=fresh):
                        return body[:position]
                if sentence and len(text) > widest and len(" ".join(text.split())) > widest:
                    return body[:sentence]
            has_spoken = has_spoken or text[0] != "("
        return body

    def _mark_and_join(self, body: list[int], asides: list[str]) -> str:
        """What is said. The parentheticals that have lines of their own are added to `asides`."""
        texts, marks = self.texts, self.marks
        kept: list[str] = []
        closing = -1  # the line that ends a parenthetical of several lines
        for index in body:
            text = texts[index]
            marks[index] = "speech"
            if text[0] == "(" or text[-1] == ")" or index <= closing:
                goes_on = index <= closing and marks[index - 1] == "direction"
                if text[0] == "(" and ")" not in text:
                    later = range(index, min(index + _MAX_ASIDE_LINES, body[-1] + 1))
                    closing = next((line for line in later if ")" in texts[line]), -1)
                if self._is_direction(index, closing, kept):
                    marks[index] = "direction"
                    asides.append(f"{asides.pop()} {text}" if goes_on else text)
                    continue
                if index == closing and text.count(")") > text.count("("):
                    aside, _, text = (part.strip() for part in text.partition(")"))
                    asides.append(f"{asides.pop()} {aside}" if goes_on else aside)
            kept.append(text)
        said = " ".join(kept)
        if "- " in said:
            said = _BROKEN_WORD.sub("-", "\n".join(kept)).replace("\n", " ")
        return without_emphasis(said) if "*" in said or "_" in said else said

    def _is_direction(self, index: int, closing: int, said: list[str]) -> bool:
        """Whether a whole line is parenthetical, though one of its brackets may be lost."""
        text = self.texts[index]
        close = text.find(")")
        if index <= closing:
            return index < closing or close == len(text) - 1
        if text[0] == "(":
            return close in (-1, len(text) - 1)
        return text[0].islower() and "(" not in text and "(" not in "".join(said[-3:])

    def _is_pair(self, index: int) -> bool:
        names = self.page.name_pairs.get(index)
        if not names or any(map(SHOT.search, names)):
            return False
        return any(name in self.regulars or name in self.narration.names for name in names)

    def _side_by_side(self, cue: int) -> int:
        page = self.page
        marks = page.marks
        left, right = page.name_pairs[cue]
        right_start = page.indents[cue] + page.texts[cue].rfind(right.split()[0])
        divide = (page.indents[cue] + right_start) // 2 + (len(left) + len(right)) // 4
        columns: tuple[list[str], list[str]] = ([], [])
        index = page.next_text(cue) if self.layout.spaced else cue + 1
        while index < len(marks) and marks[index] == "action" and not self._is_pair(index):
            if self.speakers.get(index) in self.regulars:
                break
            for piece in _COLUMN.finditer(" " * page.indents[index] + page.texts[index].rstrip("* ")):
                start, end = piece.span()
                if start < divide - 15 and end > divide + 10:  # the columns touch
                    middle = piece[0].rfind(" ", 0, divide - start + 1) + 1
                    columns[0].append(piece[0][:middle])
                    columns[1].append(piece[0][middle:])
                else:
                    columns[(start + end) / 2 > divide or start > divide - 4].append(piece[0])
            marks[index] = "speech"
            index += 1
        marks[cue] = "cue"
        for name, pieces in zip((left, right), columns, strict=True):
            self.reading.add(name, " ".join(pieces), cue)
        return index
