"""Works out a screenplay's layout from the screenplay itself, and with it which lines are cues."""

from collections import Counter
from dataclasses import dataclass
from statistics import median_low
from typing import NamedTuple

from dialogkit.scraping.conventions import SHOT
from dialogkit.scraping.page import Page, in_capitals

_STEP = 3  # the least difference of indentation that is meant


class _Candidate(NamedTuple):
    index_: int
    name: str
    indent: int
    body: int  # the first line of what would be the speech
    gap: bool  # blank lines lie between the two
    hangs: bool  # the name is indented past the speech


@dataclass(frozen=True)
class Layout:
    cues: dict[int, str]  # the speaker at each line that is a cue
    cast: frozenset[str]
    indented: bool  # cues stand to the right of speeches
    run_on: bool  # action shares the speeches' margin, so only its wording and width tell it apart
    spaced: bool  # a blank line follows each cue
    action_indent: int
    speech_width: int

    @property
    def name(self) -> str:
        return "screenplay" if self.indented else "unindented screenplay"


def infer_layout(page: Page) -> Layout | None:
    candidates = _candidates(page)
    # Names that come back again and again show what a cue looks like here.
    counts = Counter(c.name for c in candidates if not SHOT.search(c.name))
    capitals = {name: in_capitals(name) for name in {c.name for c in candidates}}
    leads = {name for name, _ in counts.most_common(8)}
    sample = [c for c in candidates if c.name in leads]
    if not sample:
        return None
    indented = _share([c.hangs for c in sample]) > 0.4
    if indented:
        sample = [c for c in sample if c.hangs]
    spaced = _share([c.gap for c in sample]) > 0.3
    title_case = _share([not capitals[c.name] for c in sample]) > 0.2
    cue_indent = median_low(c.indent for c in sample)
    speech_indent = median_low(page.indents[c.body] for c in sample)
    widths = sorted(len(page.texts[c.body]) for c in sample)
    speech_width = widths[int(0.9 * len(widths))]
    action_indent = _action_indent(page, speech_width, speech_indent)
    inset = speech_indent - action_indent >= _STEP  # speeches stand to the right of action

    def is_placed(c: _Candidate) -> bool:
        if c.gap and not spaced:
            return False
        if indented:
            return c.hangs and c.indent - action_indent >= _STEP and c.indent < cue_indent + 25
        return page.indents[c.body] - action_indent >= _STEP if inset else _stands_alone(page, c, spaced)

    placed = [c for c in candidates if (capitals[c.name] or title_case) and is_placed(c)]
    counts = Counter(c.name for c in placed)
    cast = {name for name, count in counts.items() if _is_name(name, count, indented and capitals[name])}
    regulars = {name.upper() for name in cast if counts[name] > 1}
    cues = {c.index_: c.name for c in placed if c.name in cast}

    # Pages drift and typists slip, so a known name needs less evidence.
    for c in candidates:
        if c.index_ in cues:
            continue
        known = c.name.upper() in regulars
        opening = page.texts[c.body]
        at_cue_margin = indented and c.indent >= (cue_indent + speech_indent) / 2
        if c.gap and not spaced:
            is_cue = known and at_cue_margin and (c.hangs or opening[0] == "(")
        elif known and capitals[c.name]:
            is_cue = at_cue_margin or (
                not c.gap
                and not opening[0].islower()
                and len(opening) <= speech_width + 6
                and (c.indent - action_indent >= _STEP or not inset or page.indents[c.body] > c.indent)
            )
        elif known:
            is_cue = at_cue_margin and c.hangs
        else:
            is_cue = at_cue_margin and opening[0] == "(" and capitals[c.name] and _is_name(c.name, 1, True)
        if is_cue:
            cues[c.index_] = c.name
    return Layout(cues, frozenset(regulars), indented, not inset, spaced, action_indent, speech_width)


def _candidates(page: Page) -> list[_Candidate]:
    texts, indents, marks = page.texts, page.indents, page.marks
    found = []
    for index, name in page.names.items():
        first = body = index + 1 if index + 1 in page.page_numbers else page.next_text(index)
        if first == len(texts) or (marks[first] == "heading" and first > index + 1):
            continue
        if texts[first][0] == "(" and texts[first][-1] == ")":
            after = page.next_text(first)
            body = after if after < len(texts) else first
        hangs = indents[index] - indents[body] >= _STEP
        found.append(_Candidate(index, name, indents[index], body, first > index + 1, hangs))
    return found


def _share(flags: list[bool]) -> float:
    return sum(flags) / len(flags)


def _action_indent(page: Page, speech_width: int, speech_indent: int) -> int:
    """Action is what runs wider than speeches do, or else what follows a heading."""
    wide = [
        indent for indent, text in zip(page.indents, page.texts, strict=True) if len(text) > speech_width + 10
    ]
    if len(wide) < 20:
        following = (page.next_text(index) for index, mark in enumerate(page.marks) if mark == "heading")
        wide += [page.indents[i] for i in following if i < len(page.texts) and i not in page.names]
    return median_low(wide) if wide else min(speech_indent, 0)


def _stands_alone(page: Page, c: _Candidate, spaced: bool) -> bool:
    """Without indentation, a cue follows a finished line and leads into a sentence."""
    before = page.texts[c.index_ - 1] if c.index_ else ""
    opening = page.texts[c.body]
    if c.index_ - 1 in page.names and not spaced:
        return False
    return not (before and (before[-1].isalpha() or before[-1] == ",") and not before.isupper()) and not (
        opening[0].islower()
    )


def _is_name(name: str, count: int, well_placed: bool) -> bool:
    if SHOT.search(name):
        return (
            well_placed and count >= 3 and " " not in name and not name.startswith(("TITLE", "SUPER", "CUT"))
        )
    if name[-1] == "." and "." not in name[:-1] and len(name) > 4 and not name.endswith(("JR.", "SR.")):
        return count >= 3
    return well_placed or count >= 2 or (name.count(" ") < 2 and in_capitals(name))
