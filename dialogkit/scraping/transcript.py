"""Reads a transcript: each speech opens with its speaker's name, and directions are in brackets."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby, takewhile
from typing import Literal, NamedTuple

from dialogkit.scraping.conventions import (
    BROADCASTER,
    CHANGE_OF_SCENE,
    HEADING,
    SCENE_LINE,
    TRANSITION,
    TURNS_PER_HEADING,
    has_few_speakers,
    heading_text,
)
from dialogkit.scraping.labels import Label, find_labels, is_credit, is_sound_cue
from dialogkit.scraping.lines import Lines, Mark
from dialogkit.scraping.narration import SENTENCE_ENDS, Narration, ends_in_pause, exclaims, sounds_spoken
from dialogkit.scraping.reading import Reading, split_directions, spoken

# What a paragraph with no cue seems to be.
Kind = Literal["heading", "direction", "action", "unsure", "speech"]

# A line in brackets that names a place and has no verb: [Engine room], (Ada's kitchen, night).
_PLACE = re.compile(
    r"\[(?![^\]]{0,60}\b(?<!['’]s )(?:[a-z]+[^s'’\W]s|is|are|[a-z]{3,}ing)\b)"
    r"(?!(?i:laugh|applau|pause|silence|beat|music|inaudible|unintelligible|crosstalk))[A-Z][^\]]{3,60}\]\.?$"
    r"|[\[(](?:[Tt]he )?(?:[A-Z][\w'’]* |and |& ){0,4}"
    r"(?i:apartment|house|office|(?:living |bed)?room|kitchen|restaurant|shop|street|car|hall(?:way)?)"
    r"(?:[.,;:)\]]| -)"
)
_INVITES_MORE = re.compile(r"(?i)(?:[(\[][^()\[\]]{0,60}\b(?:sing|read)(?:s|ing)\b[^()\[\]]{0,60}[)\]]|:)$")
_OPENS_WITH_TIME = re.compile(r"[(\[]\d+:\d")
_LONE_CLOSER = re.compile(r"[a-z]{2}[.!?]?[)\]]|^>>")
_NAMED = re.compile(r"[A-Z]\w+(?: [A-Z]\w+)? ?: [A-Z]")  # a cue that was not taken, so another's words
_INTERVIEW_ROLE = re.compile(
    r"(?i)(?:(?:co-?)?host|interviewe[er]|moderator|respondent|q|question|speaker[ _]?\d+)$"
)
_NOTICE = re.compile(r"(?i)transcri|copyright|©|rights reserved|subscribe|https?:|www\.")
_WORD_CHARACTER = re.compile(r"\w")
_OPENERS, _CLOSERS = "([{<", ")]}>"
_MAX_DIRECTION_LINES = 12
_LONG_DIRECTION = 250
_LONG_SPEECH = 150  # characters on average, about three times a sitcom's
_WIDEST_WRAP = 150


class Paragraph(NamedTuple):
    start: int
    end: int
    kind: Kind


def read_transcript(lines: Lines) -> Reading:
    return TranscriptReader(lines, lines.texts, find_labels(lines.texts)).read()


def _is_plainly_unsaid(text: str, said: str) -> bool:
    return bool(_LONE_CLOSER.search(said) or said.isupper() or is_credit(text) or _NAMED.match(text))


class TranscriptReader:
    layout = "transcript"

    def __init__(self, lines: Lines, texts: list[str], cues: dict[int, Label]) -> None:
        self.lines, self.texts, self.cues = lines, texts, cues
        self.narration = Narration({label.name for label in cues.values()})
        self.headings = {
            i for i, text in enumerate(texts) if text and i not in cues and self.is_heading(text)
        }
        self.title_line = next((i for i, text in enumerate(texts) if text), 0)
        widths = sorted(len(text) for text in texts if text)
        self.width = widths[int(0.95 * len(widths))]
        self.reading = Reading(self.layout, lines, ["action" if text else "blank" for text in texts])

    def read(self) -> Reading:
        cues = list(self.cues)
        stops = [*cues[1:], len(self.texts)]
        ends = [self._speech_end(cue) for cue in cues]
        gaps = [list(self._paragraphs(end, stop)) for end, stop in zip(ends, stops, strict=False)]
        seen = Counter(paragraph.kind for gap in gaps[:-1] for paragraph in gap)
        flowing = self.is_flowing(seen)
        is_interview = self.is_interview(ends, flowing)
        if is_interview:
            gaps, flowing = [list(map(self._in_interview, gap)) for gap in gaps], True
        # Where unbracketed action is the rule, a stray "we" or question in it proves nothing.
        is_narrated = not flowing and seen["action"] + seen["unsure"] > 2 * seen["speech"] + 10
        self._pass_over(list(self._paragraphs(0, cues[0] if cues else 0)))
        for cue, end, gap in zip(cues, ends, gaps, strict=True):
            may_go_on = not is_narrated or self.texts[end - 1][-1] in ",;:—"
            taken = self._later_paragraphs(gap, flowing) if may_go_on else 0
            if cue == cues[-1]:  # what follows may be the page's footer
                taken = self._adjoining(gap[:taken], is_interview) if seen["speech"] or is_interview else 0
            self._speech(cue, end, gap[:taken])
            rest = gap[taken:]
            if rest and cue != cues[-1] and (is_interview or any(map(self._is_timed, rest))):
                self._resume(self.cues[cue].name, rest)
            else:
                self._pass_over(rest)
        return self.reading

    def is_heading(self, text: str) -> bool:
        if (":" in text or text.isupper()) and is_sound_cue(text):
            return False
        if SCENE_LINE.match(text):  # and not "Setting it up took me a week."
            return not text[0].isalpha() or ":" in text[:20] or not sounds_spoken(text)
        return bool(HEADING.match(text) or TRANSITION.match(text) or _PLACE.match(text))

    def is_flowing(self, seen: Counter[Kind]) -> bool:
        """Whether paragraphs with no cue are speech as a rule, as in an interview, and not action."""
        speech, unsure = seen["speech"], seen["unsure"]
        if speech >= seen["action"] + unsure / 3 and speech + unsure / 2 > seen["heading"]:
            return True
        return not (self.headings or seen["action"] or seen["direction"])

    def is_interview(self, ends: list[int], flowing: bool) -> bool:
        """Whether a few people talk, to a host or at length, with no scene in which to act."""
        turns = Counter(label.name.upper() for label in self.cues.values())
        has_scenes = any(heading_text(self.texts[index]) for index in self.headings)
        # Among paragraphs that are mostly speech, headings are the titles of topics.
        if has_scenes and not flowing:
            return False
        if any(map(BROADCASTER.search, turns)):
            return True
        if not has_few_speakers(turns):
            return False
        said: Counter[str] = Counter()
        for (cue, label), end in zip(self.cues.items(), ends, strict=True):
            said[label.name.upper()] += len(label.rest) + sum(map(len, self.texts[cue + 1 : end]))
        leads = [name for name, count in turns.items() if count * 5 >= turns.total()]
        return any(_INTERVIEW_ROLE.match(name) or said[name] > _LONG_SPEECH * turns[name] for name in leads)

    def _in_interview(self, paragraph: Paragraph) -> Paragraph:
        """People who explain things sound like action: `The dough rests for an hour.`"""
        if paragraph.kind not in ("action", "unsure"):
            return paragraph
        text = " ".join(self.texts[paragraph.start : paragraph.end])
        said = spoken(text)
        if _is_plainly_unsaid(text, said) or (paragraph.kind == "action" and self.narration.shows_cast(said)):
            return paragraph
        is_prose = said[-1] in SENTENCE_ENDS and not _NOTICE.search(said)
        return paragraph._replace(kind="speech" if is_prose else "unsure")

    def kind_of(self, start: int, end: int) -> Kind:
        text = " ".join(self.texts[start:end])
        said = spoken(text)
        if not _WORD_CHARACTER.search(said) or is_sound_cue(text):
            return "direction"
        if _OPENS_WITH_TIME.match(text):
            return "speech"
        if _is_plainly_unsaid(text, said):
            return "action"
        if self.narration.describes(said):
            return "action" if len(said) < _LONG_DIRECTION else "unsure"
        return "speech" if sounds_spoken(said) or exclaims(said) else "unsure"

    def leaves_speech(self, index: int, cue: int) -> bool:
        """Whether a line straight after a speech is something else."""
        text, before = self.texts[index], self.texts[index - 1]
        wrapped = len(before) + len(text.partition(" ")[0]) > 0.8 * self.width
        if wrapped and before[-1] not in SENTENCE_ENDS and text[0] not in "[-=*":
            return False
        if index in self.headings or is_credit(text):
            return True
        if self.lines.indents[index] + 3 < self.lines.indents[cue]:
            return True
        if before[-1] not in SENTENCE_ENDS:
            return False
        if index == cue + 1 and text[-1] == "." and self._has_whole_lines and not sounds_spoken(text):
            return True
        if wrapped and self.width <= _WIDEST_WRAP:
            return False
        return self.narration.begins([text], fresh_line=False)

    @cached_property
    def _has_whole_lines(self) -> bool:
        """Whether this is a scene-by-scene record in which no speech is broken over lines."""
        texts, cues = self.texts, self.cues
        below = [(texts[cue], texts[cue + 1]) for cue in cues if cue + 1 < len(texts) and cue + 1 not in cues]
        broken = sum(1 for line, more in below if more and line[-1] not in SENTENCE_ENDS)
        is_spaced = sum(not more for _, more in below) * 2 > len(cues)
        return bool(self.headings) and not is_spaced and broken * 50 < len(cues)

    def sets_scene(self, text: str) -> bool:
        """Where headings are rare, a direction may stand for one."""
        if len(self.headings) * TURNS_PER_HEADING >= len(self.cues) or is_sound_cue(text) or is_credit(text):
            return False
        if text.isupper() and text[0] not in _OPENERS:
            return True
        return len(text) > _LONG_DIRECTION or CHANGE_OF_SCENE.search(text) is not None

    def _speech_end(self, cue: int) -> int:
        """The line after the speech's first paragraph."""
        texts = self.texts
        end = cue + 1
        opening = self.cues[cue].rest
        waiting = None  # for the first words, or for those that a direction announces
        above = opening
        for index in range(cue + 1, len(texts)):
            text = texts[index]
            if not text:
                continue
            if index in self.cues:
                break
            if waiting is None:
                waiting = not spoken(opening) or bool(_INVITES_MORE.search(opening[-130:]))
            if index > end:
                is_aside = text[0] in _OPENERS and (opening or end > cue + 1)
                if is_aside and ends_in_pause(text) and not spoken(text):
                    above = text  # it belongs to the speech only if that goes on
                    continue
                goes_on = (waiting and not is_aside) or self.narration.resumes_speech(above, [text])
                if not goes_on or index in self.headings or is_credit(text):
                    break
            elif self.leaves_speech(index, cue):
                break
            waiting = waiting and not spoken(text)
            above, end = text, index + 1
        return end

    def _paragraphs(self, start: int, stop: int) -> Iterator[Paragraph]:
        texts = self.texts
        while start < stop:
            end = start + 1
            if texts[start]:
                end = self._direction_end(start, stop)
                if start in self.headings:
                    yield Paragraph(start, end, "heading")
                else:
                    if texts[start][0] not in _OPENERS or texts[end - 1][-1] not in _CLOSERS:
                        while end < stop and texts[end] and end not in self.headings:
                            end += 1
                    yield Paragraph(start, end, self.kind_of(start, end))
            start = end

    def _direction_end(self, start: int, stop: int) -> int:
        texts = self.texts
        if texts[start][0] in _OPENERS:
            closer = _CLOSERS[_OPENERS.index(texts[start][0])]
            for index in range(start, min(start + _MAX_DIRECTION_LINES, stop)):
                if not texts[index]:
                    break
                if closer in texts[index]:
                    return index + 1
        return start + 1

    def _later_paragraphs(self, gap: list[Paragraph], flowing: bool) -> int:
        """How many of the paragraphs after a speech's first belong to it, with directions among them."""
        taken = 0
        for number, (_, _, kind) in enumerate(gap, 1):
            if kind == "speech" or (kind == "unsure" and flowing):
                taken = number
            elif kind == "heading" or (kind != "direction" and not flowing):
                break
        return taken

    def _adjoining(self, gap: list[Paragraph], is_interview: bool) -> int:
        """How many paragraphs are plainly speech. A direction may end a show, but not an interview."""
        kinds = ("speech", "direction") if is_interview else ("speech",)
        run = takewhile(lambda part: part.kind in kinds, gap)
        return max((number for number, part in enumerate(run, 1) if part.kind == "speech"), default=0)

    def _speech(self, cue: int, end: int, later: list[Paragraph]) -> None:
        texts = self.texts
        name, opening, asides = self.cues[cue]
        text = " ".join([opening, *texts[cue + 1 : end]])
        self._mark(cue, end, "speech")
        if later:  # each on its own, since a bracket left open ends with its paragraph
            text, directions = split_directions(text)
            pieces = [text]
            for start, stop, kind in later:
                paragraph = " ".join(texts[start:stop])
                is_said = kind in ("speech", "unsure")
                said, inner = split_directions(paragraph) if is_said else ("", [paragraph])
                pieces.append(said)
                directions += inner
                self._mark(start, stop, "speech" if is_said else "direction")
            text, asides = " ".join(filter(None, pieces)), (*asides, *directions)
        self.reading.add(name, text, cue, asides)

    def _is_timed(self, paragraph: Paragraph) -> bool:
        return _OPENS_WITH_TIME.match(self.texts[paragraph.start]) is not None

    def _resume(self, name: str, paragraphs: list[Paragraph]) -> None:
        """A topic's title does not stop whoever is talking."""
        for is_said, group in groupby(paragraphs, lambda paragraph: paragraph.kind == "speech"):
            run = list(group)
            if is_said:
                start, end = run[0].start, run[-1].end
                self._mark(start, end, "speech")
                self.reading.add(name, " ".join(self.texts[start:end]), start)
            else:
                self._pass_over(run)

    def _pass_over(self, paragraphs: list[Paragraph]) -> None:
        """Mark what nobody says, and end the scene at a heading."""
        heading = ""
        for start, end, kind in paragraphs:
            text = " ".join(self.texts[start:end])
            may_set_scene = kind != "speech" and (start != self.title_line or kind == "direction")
            if kind == "heading" or (may_set_scene and self.sets_scene(text)):
                heading = self.joined_headings(heading, text) if kind == "heading" else heading or text
                self.reading.end_scene(heading)
                self._mark(start, end, "heading")
            elif kind == "direction":
                self._mark(start, end, "direction")
            if kind != "heading" and heading.upper().rstrip(".:—- ").endswith(("SCENE", "SETTING")):
                heading = f"{heading} {text}"
                self.reading.end_scene(heading)

    def joined_headings(self, earlier: str, later: str) -> str:
        """The heading of a scene that has two."""
        return later

    def _mark(self, start: int, end: int, mark: Mark) -> None:
        for index in range(start, end):
            if self.texts[index]:
                self.reading.marks[index] = mark
