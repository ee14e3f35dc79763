"""Reads a screenplay: a cue on a line of its own, then the speech."""

import re

from dialogkit.scraping.conventions import SHOT
from dialogkit.scraping.layout import Layout, infer_layout
from dialogkit.scraping.page import Page
from dialogkit.scraping.reading import Reading

_SENTENCE_ENDS = ".?!\"”)-—…'’"
_COLUMN = re.compile(r"\S+(?: \S+)*")
_BROKEN_WORD = re.compile(r"-\n(?<=\w-\n)(?=[a-z])")
# "Ada turns", "He slowly nods", "They leave": how action begins and speech seldom does.
_NARRATION = re.compile(
    r"(?:(?:The|An?|His|Her) (?:[\w-]+ ){1,2}?|(?P<subject>[A-Z][\w.]+)(?: [A-Z]\w+)?,? )(?:\w+ly |just |then )?"
    r"(?!(?:is|was|has|does|as|his|this|us|yes|always|says|wants|needs|loves|likes|knows|thinks|means)\b)"
    r"[a-z]+[^s\W]s\b|(?:They|Both|Everyone) (?:all |both )?(?:look|turn|walk|laugh|stare|exit|kiss|head|move|sit)"
    r"|(?:A (?:long )?)?(?:[Bb]eat|[Pp]ause|[Ss]ilence)\.|(?:We|WE) (?i:see|hear) .*[A-Z]{3}"
)
_FIRST_OR_SECOND_PERSON = re.compile(r"\b(?:I|[Yy]our?|[Mm][ey]|[Ww]e|[Oo]ur)\b|[?!]")
_TURNS_PER_HEADING = 40  # with scene headings rarer than this, shots and capitalised lines divide scenes


def read_screenplay(lines: list[str]) -> Reading:
    page = Page(lines)
    layout = infer_layout(page)
    if layout is None:
        return Reading("screenplay", lines, page.marks)
    return _Reader(page, layout).read()


class _Reader:
    def __init__(self, page: Page, layout: Layout) -> None:
        self.page = page
        self.layout = layout
        self.reading = Reading(layout.name, page.lines, page.marks)
        self.subjects = {word for name in layout.cast for word in name.split()} | {"HE", "SHE"}

    def read(self) -> Reading:
        page, reading, cues = self.page, self.reading, self.layout.cues
        marks = page.marks
        headings = [index for index, mark in enumerate(marks) if mark == "heading"]
        if len(headings) * _TURNS_PER_HEADING < len(cues):
            headings += [
                index
                for index, text in enumerate(page.texts)
                if text.isupper()
                and marks[index] == "action"
                and page.indents[index] <= self.layout.action_indent
            ]
        resume = 0
        for index in sorted({*cues, *page.name_pairs, *headings}):
            if index < resume:
                continue
            if index in cues:
                resume = self._speech(index)
            elif index in page.name_pairs and self._is_pair(index):
                resume = self._side_by_side(index)
            elif index not in page.name_pairs:
                marks[index] = "heading"
                reading.end_scene()
        return reading

    def _speech(self, cue: int) -> int:
        """Record the speech under a cue, through any page breaks, and return the line after it."""
        page, cues = self.page, self.layout.cues
        marks = page.marks
        body = self._body(cue)
        marks[cue] = "cue"
        while body:
            following = page.next_text(body[-1])
            if cues.get(following) != cues[cue] or "furniture" not in marks[body[-1] : following]:
                break
            rest = self._body(following)
            if not rest:
                break
            marks[following] = "furniture"
            body += rest
        if not body:
            marks[cue] = "action"
            return cue + 1
        self.reading.add(cues[cue], self._mark_and_join(body), cue)
        return body[-1] + 1

    def _body(self, cue: int) -> list[int]:
        page, layout = self.page, self.layout
        texts, indents, marks, cues = page.texts, page.indents, page.marks, layout.cues
        body: list[int] = []
        margin = -1  # of the spoken lines, once one is seen
        aside_lines = 0  # how many more lines an open parenthetical may take
        broken = False
        for index in range(cue + 1, len(texts)):
            mark = marks[index]
            if mark == "blank":
                broken = True
                continue
            text, indent = texts[index], indents[index]
            if mark == "furniture" and not self._is_spoken_number(index, cue, margin, broken):
                broken = broken or index not in page.page_numbers
                continue
            if (
                mark == "heading"
                and (broken or indent != margin or layout.run_on)
                and (body or broken or indent >= indents[cue] or text[-1] not in "!.?")
            ):
                break
            if index in page.name_pairs and (broken or self._is_pair(index)):
                break
            if index in cues and (broken or self._interrupts(index, cue, margin)):
                break
            if broken and not self._resumes(index, body, margin):
                break
            broken = False
            if text[0] == "(":
                aside_lines = 0 if ")" in text else 4
                if margin < 0 and not aside_lines and text[-1] != ")":
                    margin = (
                        min(indent, indents[index + 1])
                        if index + 1 < len(texts) and texts[index + 1]
                        else indent
                    )
            elif aside_lines:
                aside_lines = 0 if ")" in text else aside_lines - 1
            elif margin < 0:
                margin = indent
            elif indent < margin - 2 and not layout.run_on and self._is_outdented(index, margin):
                break
            body.append(index)
        if layout.run_on or margin - layout.action_indent < 3:
            return self._without_action(body)
        return body

    def _is_spoken_number(self, index: int, cue: int, margin: int, broken: bool) -> bool:
        indent = self.page.indents[index]
        if broken or index not in self.page.page_numbers:
            return False
        return indent == margin or (margin < 0 and indent <= self.page.indents[cue])

    def _interrupts(self, index: int, cue: int, margin: int) -> bool:
        """Whether a name with no blank line above it is the next cue, and not a shout."""
        if margin < 0:
            return self.layout.indented and abs(self.page.indents[index] - self.page.indents[cue]) < 3
        return self.page.indents[index] != margin or (
            self.layout.cues[index].upper() in self.layout.cast
            and (not self.layout.indented or self.page.indents[cue] == margin)
        )

    def _is_outdented(self, index: int, margin: int) -> bool:
        indent, text = self.page.indents[index], self.page.texts[index]
        if len(text) > self.layout.speech_width + 10:
            return True
        return indent <= (margin + self.layout.action_indent) / 2 and not (
            text[0].islower() and self.page.texts[index - 1][-1:].isalpha()
        )

    def _resumes(self, index: int, body: list[int], margin: int) -> bool:
        """Whether the speech goes on after blank lines or a page break."""
        page, layout = self.page, self.layout
        text, indent = page.texts[index], page.indents[index]
        inset = indent - layout.action_indent >= 3
        if margin < 0:
            return (
                not body or layout.spaced or inset or (layout.run_on and len(text) <= layout.speech_width + 4)
            )
        if text[0] == "(":
            follows = index + 1 < len(page.texts) and page.marks[index + 1] == "action"
            return inset and indent >= margin and (follows or not layout.run_on)
        if abs(indent - margin) > 1 or len(text) > layout.speech_width + 10:
            return False
        last = page.texts[body[-1]]
        if layout.run_on or not inset:
            return last[-1] not in _SENTENCE_ENDS and text[0].islower()
        return not (text.isupper() and (SHOT.search(text) or index in page.names))

    def _without_action(self, body: list[int]) -> list[int]:
        """Cut a speech where action runs on from it at the same margin."""
        texts, width = self.page.texts, self.layout.speech_width
        sentence = 0  # the position of the last line that began a sentence
        has_spoken = False
        for position, index in enumerate(body):
            text = texts[index]
            if has_spoken:
                before = texts[body[position - 1]]
                if before[-1] in _SENTENCE_ENDS and not text[0].islower() and text[0] != "(":
                    sentence = position
                    if before[-1] != ")" and self._narrates(body[position:]):
                        return body[:position]
                if len(text) > width + 7 and sentence and len(" ".join(text.split())) > width + 7:
                    return body[:sentence]
            has_spoken = has_spoken or text[0] != "("
        return body

    def _narrates(self, rest: list[int]) -> bool:
        texts = self.page.texts
        opening = _NARRATION.match(texts[rest[0]])
        if not opening or (opening["subject"] and opening["subject"].upper() not in self.subjects):
            return False
        return not any(_FIRST_OR_SECOND_PERSON.search(texts[index]) for index in rest[:3])

    def _mark_and_join(self, body: list[int]) -> str:
        texts, marks = self.page.texts, self.page.marks
        kept = []
        closing = -1
        for position, index in enumerate(body):
            text = texts[index]
            if text[0] == "(" and ")" not in text:
                ends = (later for later in body[position : position + 8] if ")" in texts[later])
                closing = next(ends, -1)
                if closing < 0:  # never closed, so it is taken to end with its line
                    marks[index] = "direction"
                    continue
            is_aside = (text[0] == "(" or index <= closing) and (text[-1] == ")" or index < closing)
            marks[index] = "direction" if is_aside else "speech"
            kept.append(text)
        return _BROKEN_WORD.sub("-", "\n".join(kept))

    def _is_pair(self, index: int) -> bool:
        names = self.page.name_pairs[index]
        return any(name in self.layout.cast for name in names) and not any(map(SHOT.search, names))

    def _side_by_side(self, cue: int) -> int:
        page = self.page
        marks = page.marks
        row = page.lines[cue].rstrip()
        left, right = page.name_pairs[cue]
        divide = (page.indents[cue] + len(left) / 2 + row.rfind(right.split()[0]) + len(right) / 2) / 2
        columns: tuple[list[str], list[str]] = ([], [])
        index = page.next_text(cue) if self.layout.spaced else cue + 1
        while index < len(marks) and marks[index] == "action" and index not in page.name_pairs:
            if index in self.layout.cues and self.layout.cues[index] in self.layout.cast:
                break
            for piece in _COLUMN.finditer(page.lines[index].rstrip("* ")):
                start, end = piece.span()
                if start < divide - 15 and end > divide + 10:  # the columns touch
                    middle = start + piece[0].rfind(" ", 0, int(divide) - start + 1)
                    columns[0].append(page.lines[index][start:middle])
                    columns[1].append(page.lines[index][middle:end])
                else:
                    columns[(start + end) / 2 > divide or start > divide - 4].append(piece[0])
            marks[index] = "speech"
            index += 1
        marks[cue] = "cue"
        for name, pieces in zip((left, right), columns, strict=True):
            self.reading.add(name, " ".join(pieces), cue)
        return index
