"""Signs that a script was misread."""

import re
from collections import Counter
from statistics import median_low

from dialogkit.scraping.conventions import has_few_speakers
from dialogkit.scraping.reading import Reading

_I_OR_YOU = re.compile(r"\b(?:I|[Yy]our?|[Mm][ey]|[Tt]h(?:ou|ee|y))\b")
_LINES_OF_A_WHOLE_SCRIPT = 500
_MAX_LINES_A_TURN = 25
_SAMPLED_LINES = 400
_MAX_UNUSED_SHARE = 0.15
_MIN_UNUSED_LINES = 3


def doubt(reading: Reading, turns: Counter[str]) -> str:
    """Why the reading may be wrong, or "". `turns` counts each speaker's."""
    if reading.layout in ("chat", "subtitles"):
        return ""
    count = turns.total()
    if count * _MAX_LINES_A_TURN < len(reading.marks):
        filled = len(reading.marks) - reading.marks.count("blank")
        if filled >= max(_LINES_OF_A_WHOLE_SCRIPT, count * _MAX_LINES_A_TURN):
            return f"only {count:,} turns in {filled:,} lines"
    if (share := unused_share(reading)) > _MAX_UNUSED_SHARE:
        return f"about {share:.0%} of the text that looks like speech is in no turn"
    may_be_interview = reading.layout == "transcript" and has_few_speakers(turns)
    if may_be_interview and (share := _unlabelled_share(reading)) > _MAX_UNUSED_SHARE:
        return f"about {share:.0%} of the text has no cue and was taken for action, but may be speech"
    if count < 50:
        return ""
    if (once := sum(1 for spoken in turns.values() if spoken == 1)) > count / 6:
        return f"{once:,} speakers have one turn each, so action may be taken for cues"
    has_action = "heading" in reading.marks or "screenplay" in reading.layout
    long = sum(len(speech.text) > 600 for speech in reading.speeches)
    if long > count / 10 and has_action and reading.layout != "play":
        return f"{long:,} turns are very long, so action may be taken for speech"
    if count >= 200 and reading.speeches[-1].scene == 1:
        return "no scene boundaries were found"
    return ""


def unused_share(reading: Reading) -> float:
    """Of the lines that look like speech, by their length, the share that was taken for action."""
    first = reading.speeches[0].line - 1
    step = (len(reading.lines) - first) // _SAMPLED_LINES | 1  # odd, as lines may alternate with blank ones
    texts, indents, marks = reading.lines.texts, reading.lines.indents, reading.marks
    sample = range(first, len(texts), step)
    said = [line for line in sample if marks[line] == "speech"]
    margin = median_low([indents[line] for line in said] or [0]) - 2
    unused = [
        len(texts[line])
        for line in sample
        if marks[line] == "action" and indents[line] >= margin and _I_OR_YOU.search(texts[line])
    ]
    if len(unused) < _MIN_UNUSED_LINES:
        return 0
    return sum(unused) / (
        sum(unused) + sum(len(texts[line]) for line in said if _I_OR_YOU.search(texts[line]))
    )


def _unlabelled_share(reading: Reading) -> float:
    """Where no scene is set, the share of the text between the first and last cues that is action."""
    speeches = reading.speeches
    if any(speech.heading for speech in speeches):
        return 0
    talk = slice(speeches[0].line, speeches[-1].line)
    marked = zip(reading.lines.texts[talk], reading.marks[talk], strict=True)
    unused = sum(len(text) for text, mark in marked if mark == "action")
    return unused / (unused + sum(len(speech.text) for speech in speeches))
