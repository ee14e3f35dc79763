"""Works out a screenplay's layout from the screenplay itself, and with it which lines are cues."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice, takewhile
from statistics import median_low

from dialogkit.scraping.conventions import SHOT, VOICE_EXTENSION, name_key
from dialogkit.scraping.narration import Narration, sounds_spoken
from dialogkit.scraping.page import Page, in_capitals

STEP = 3  # the least difference of indentation that is meant
_LEADS = 8
_SAMPLE = 150
_SPEECH_LINES = 30
_ADDRESSES_SOMEONE = re.compile(r"\b(?:I|[Yy]ou|me|my)\b|[?]")
_NUMBERED_SHOT = re.compile(r"[A-Z]?\d+[A-Z]?\.?(?:/| (?!YEAR))")


@dataclass(slots=True)
class _Candidate:
    line: int
    name: str
    indent: int
    body: int  # the first spoken line, if this is a cue
    gap: bool  # a blank line follows the name
    aside: bool  # a parenthetical follows the name
    hangs: bool  # the name is indented past the speech


@dataclass(frozen=True)
class Layout:
    indented: bool  # cues stand to the right of speeches
    inset: bool  # speeches stand to the right of action
    spaced: bool  # a blank line follows each cue
    packed: bool  # neither a blank line nor a margin sets a cue apart
    title_case: bool
    colons: bool  # cues end in a colon
    run_on: bool  # action follows speech with no blank line
    cue_indent: int
    speech_indent: int
    action_indent: int
    speech_width: int


@dataclass(frozen=True)
class Cues:
    layout: Layout
    speakers: dict[int, str]  # by line
    regulars: frozenset[str]  # the names that are cues more than once


def find_cues(page: Page) -> Cues | None:
    candidates = _candidates(page)
    seen = Counter([c.name for c in candidates])
    layout = _measure(page, candidates, seen)
    if layout is None:
        return None
    placed = [c for c in candidates if _is_placed(page, layout, c)]
    counts = Counter([c.name for c in placed])
    cast = {name for name, count in counts.items() if _is_name(name, count, layout.indented)}
    keys = {name_key(name) for name in cast if counts[name] > 1}
    regulars = frozenset(name for name in seen if name_key(name) in keys)
    speakers = {
        c.line: c.name
        for c in placed
        if c.name in cast and (counts[c.name] > 2 or layout.inset or _is_rare_cue(page, layout, c))
    }
    others = [c for c in candidates if c.line not in speakers]
    for c in others:
        if _is_stray_cue(page, layout, c, known=c.name in regulars):
            speakers[c.line] = c.name
    narration = Narration(cast)
    for c in others:
        if c.line not in speakers and _is_minor_cue(page, layout, c, speakers, narration):
            speakers[c.line] = c.name
    return Cues(layout, speakers, regulars)


def _candidates(page: Page) -> list[_Candidate]:
    texts, indents, marks = page.texts, page.indents, page.marks
    found = []
    for line, name in page.names.items():
        first = line + 1
        if first == len(texts) or (marks[first] != "action" and first not in page.page_numbers):
            first = page.next_text(line)
            if first == len(texts) or (marks[first] == "heading" and first > line + 1):
                continue
        body = first
        aside = texts[first][0] == "("
        if aside and texts[first][-1] == ")" and (after := page.next_text(first)) < len(texts):
            body = after
        hangs = indents[line] - indents[body] >= STEP
        found.append(_Candidate(line, name, indents[line], body, first > line + 1, aside, hangs))
    return found


def _measure(page: Page, candidates: list[_Candidate], seen: Counter[str]) -> Layout | None:
    """The names that come back most often show what a cue looks like here."""
    names = (name for name, _ in seen.most_common() if not (SHOT.search(name) or name.islower()))
    leads = set(islice(names, _LEADS))
    sample = [c for c in candidates if c.name in leads]
    if not sample:
        return None
    hanging = [c for c in sample if c.hangs]
    indented = len(hanging) > 0.4 * len(sample)
    if indented:
        sample = hanging
    sample = sample[:: len(sample) // _SAMPLE + 1]
    texts, indents = page.texts, page.indents
    speech_indent = median_low(indents[c.body] for c in sample)
    speech_width = sorted(len(texts[c.body]) for c in sample)[int(0.9 * len(sample))]

    action_indent, run_on = _action(page, sample, speech_width)
    return Layout(
        indented=indented,
        inset=speech_indent - action_indent >= STEP,
        spaced=sum(c.gap and not c.aside for c in sample) > 0.3 * len(sample),
        packed=not indented
        and sum(bool(c.line and not texts[c.line - 1]) for c in sample) < 0.1 * len(sample),
        title_case=sum(not (in_capitals(c.name) or c.name.isdecimal()) for c in sample) > 0.2 * len(sample),
        colons=sum(texts[c.line][-1] == ":" for c in sample) > 0.1 * len(sample),
        run_on=run_on,
        cue_indent=median_low(c.indent for c in sample),
        speech_indent=speech_indent,
        action_indent=action_indent,
        speech_width=speech_width,
    )


def _action(page: Page, sample: list[_Candidate], speech_width: int) -> tuple[int, bool]:
    """The action's indentation, and whether it runs on from speech, by what follows speech and headings."""
    texts, marks = page.texts, page.marks
    indents = []
    set_apart = 0
    for c in sample:
        for line in range(c.body + 1, min(c.body + _SPEECH_LINES, len(texts))):
            if not texts[line]:
                continue
            if marks[line] != "action" or line in page.names:
                break
            opens_paragraph = not texts[line - 1] and texts[line][0] != "("
            if opens_paragraph or len(texts[line]) > speech_width + 10:
                indents.append(page.indents[line])
                set_apart += opens_paragraph and bool(texts[line - 2] or texts[line - 3])
                break
    for heading in sorted(page.headings)[:: len(page.headings) // _SAMPLE + 1]:
        line = page.next_text(heading)
        if line < len(texts) and marks[line] == "action" and line not in page.names:
            indents.append(page.indents[line])
    return median_low(indents) if indents else 0, set_apart < 0.08 * len(sample)


def _is_placed(page: Page, layout: Layout, c: _Candidate) -> bool:
    if c.gap and not layout.spaced and not (c.aside and not layout.inset):
        return False
    is_capitalised = c.name.isupper() or in_capitals(c.name) or c.name.isdecimal()
    if not (is_capitalised or (layout.title_case and not c.name.islower())):
        return False
    if page.texts[c.line][-1] == ":" and not layout.colons:
        return False
    if layout.indented and c.hangs:
        return c.indent - layout.action_indent >= STEP and c.indent < layout.cue_indent + 25
    if layout.inset:
        return not layout.indented and page.indents[c.body] - layout.action_indent >= STEP
    return _stands_alone(page, c) and (not layout.indented or _leads_speech(page, layout, c))


def _leads_speech(page: Page, layout: Layout, c: _Candidate) -> bool:
    opening = page.texts[c.body]
    return c.aside or (len(opening) <= layout.speech_width + 6 and not opening[0].islower())


def _stands_alone(page: Page, c: _Candidate) -> bool:
    """Without indentation, a cue follows a finished line and leads into a sentence."""
    before = page.texts[c.line - 1] if c.line else ""
    if before and (
        before[-1].islower() or before[-1] == "," or (c.line - 1 in page.names and before[-1].isalpha())
    ):
        return False
    return not page.texts[c.body][0].islower() or c.aside


def _is_rare_cue(page: Page, layout: Layout, c: _Candidate) -> bool:
    """Where speech shares the action's margin, capitals may be a shot, or finish the words above them."""
    if c.aside or VOICE_EXTENSION.search(page.texts[c.line]):
        return True
    above = next((text for text in reversed(page.texts[max(c.line - 2, 0) : c.line]) if text), ".")
    if above[-1].islower() or above[-1] == "," or (above[0] == "(" and ")" not in above):
        return len(above) > layout.speech_width + 6 and _leads_speech(page, layout, c)
    if layout.indented and not c.hangs:
        return not c.name.startswith("THE ") and _ADDRESSES_SOMEONE.search(page.texts[c.body]) is not None
    return not layout.run_on or _leads_speech(page, layout, c)


def _is_name(name: str, count: int, indented: bool) -> bool:
    if SHOT.search(name):
        return indented and count >= 3 and " " not in name and not name.startswith(("TITLE", "SUPER", "CUT"))
    if _NUMBERED_SHOT.match(name):
        return count >= 3
    if name[-1] == "." and "." not in name[:-1] and len(name) > 4 and not name.endswith(("JR.", "SR.")):
        return count >= 3
    return count >= 2 or (in_capitals(name) and (indented or name.count(" ") < 2) and len(name) > 1)


def _is_minor_cue(
    page: Page, layout: Layout, c: _Candidate, speakers: dict[int, str], narration: Narration
) -> bool:
    """A name in another letter case, or a long one used once, that stands exactly as the cues do."""
    texts, name = page.texts, c.name
    if layout.packed:
        follows_speech = c.line - 1 not in speakers and _stands_alone(page, c)
    else:
        follows_speech = not texts[c.line - 1] and c.line - 2 not in speakers
    if c.gap != layout.spaced or not follows_speech or c.body in page.names:
        return False
    if name.islower() or name[-1] == "." or texts[c.line][-1] == ":" or texts[c.body][0].islower():
        return False
    if not (2 <= name.count(" ") <= 4 or not in_capitals(name)) or SHOT.search(name.upper()):
        return False
    if abs(c.indent - layout.cue_indent) >= STEP or abs(page.indents[c.body] - layout.speech_indent) > 1:
        return False
    if layout.inset and layout.indented:
        return not in_capitals(name) and c.line > next(iter(speakers), c.line)
    # Action has this margin too, so the name must lead into plain speech, or stand within an exchange.
    below = list(takewhile(bool, texts[c.body : c.body + _SPEECH_LINES]))
    said = " ".join(below)
    if sounds_spoken(said):
        return True
    is_answered = page.next_text(c.body + len(below) - 1) in speakers
    if not is_answered or layout.indented or _NUMBERED_SHOT.search(f"{name} "):
        return False
    answers = any(line in speakers for line in range(c.line - 4 - layout.spaced, c.line))
    return not narration.begins([said], fresh_line=not answers)


def _is_stray_cue(page: Page, layout: Layout, c: _Candidate, *, known: bool) -> bool:
    """Pages drift and typists slip, so a known name, or one with (V.O.), needs less evidence."""
    at_cue_margin = layout.indented and c.indent >= (layout.cue_indent + layout.speech_indent) / 2
    if c.gap and not layout.spaced and not c.aside:
        return known and at_cue_margin and c.hangs
    if not in_capitals(c.name):
        return known and (at_cue_margin and c.hangs if layout.indented else not page.texts[c.line - 1])
    if not known:
        voiced = VOICE_EXTENSION.search(page.texts[c.line]) and _leads_speech(page, layout, c)
        return bool(voiced or (at_cue_margin and c.aside and not c.gap)) and _is_name(c.name, 1, True)
    if at_cue_margin:
        return True
    beside_action = c.indent - layout.action_indent >= STEP or page.indents[c.body] > c.indent
    return (c.aside or not c.gap) and _leads_speech(page, layout, c) and (beside_action or not layout.inset)
