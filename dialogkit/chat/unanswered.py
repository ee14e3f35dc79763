"""The lines of a log that got the fallback, grouped by meaning, as a sheet to fill in."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dialogkit.chat.answers import AT_THE_BAR
from dialogkit.chat.log import declined_lines
from dialogkit.formats.question_files import is_blank_sheet, write_blank_sheet
from dialogkit.progress import Progress, silent
from dialogkit.questions.features import Features
from dialogkit.questions.layout import question_key
from dialogkit.questions.spelling import plain_words
from dialogkit.selectors.selector import Resources
from dialogkit.selectors.sheet import SheetSelector
from dialogkit.storage.outputs import check_output, writing_output
from dialogkit.storage.workspace import Location, Workspace

MOST_QUESTIONS = 10_000
_SAME_QUESTION = 0.6  # a cosine well above that of mere neighbours, since a group will share one answer
_BLOCK_ROWS = 512
_ROUNDING = 0.01

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Unanswered:
    count: int  # how often it was asked
    phrasings: tuple[str, ...]  # the most frequent first


def unanswered_questions(
    logs: str | Path | Iterable[str | Path],
    workspace: Location = None,
    *,
    output: str | Path | None = None,
    progress: Progress = silent,
) -> list[Unanswered]:
    """The most frequent first. A question that the sheet has since come to answer is left out."""
    if output:
        check_output(Path(output), workspace, is_blank_sheet)
    counts, logged_scores = _count([logs] if isinstance(logs, str | Path) else logs)
    sheet = SheetSelector("sheet", Resources(Workspace(workspace), progress=progress))
    if len(counts) > MOST_QUESTIONS:
        logger.warning(
            "Of %d distinct questions, the %d most frequent are grouped.", len(counts), MOST_QUESTIONS
        )

    lines = []
    for done, (line, _) in enumerate(counts.most_common(MOST_QUESTIONS)):
        progress("Asking again", done, min(len(counts), MOST_QUESTIONS))
        score = max((found.score for found in sheet.ask(line, count=1)), default=0.0)
        # One that scores as it did then was declined by a --min-confidence of the owner's.
        if score < AT_THE_BAR or score <= logged_scores[line] + _ROUNDING < 1:
            lines.append(line)
    groups = _grouped(lines, sheet.index.features(lines, progress)) if lines else []
    found = [Unanswered(sum(counts[line] for line in group), tuple(group)) for group in groups]
    found.sort(key=lambda group: -group.count)
    if output and found:
        with writing_output(Path(output), workspace, is_blank_sheet) as temporary:
            write_blank_sheet(temporary, ((group.count, group.phrasings) for group in found))
    return found


def _count(logs: Iterable[str | Path]) -> tuple[Counter[str], dict[str, float]]:
    """How often each line was declined, in its first spelling, and its last score."""
    spelling: dict[int, str] = {}
    counts, scores = Counter[str](), {}
    for path in logs:
        for typed, score in declined_lines(Path(path)):
            if plain_words(typed):
                line = spelling.setdefault(question_key(typed), typed)
                counts[line] += 1
                scores[line] = score
    return counts, scores


def _grouped(lines: Sequence[str], features: Features) -> list[list[str]]:
    """Each line joins the group whose first line is closest, or opens one, so groups do not drift."""
    groups: dict[int, list[str]] = {}
    opens_group = np.zeros(len(lines), bool)
    for start in range(0, len(lines), _BLOCK_ROWS):
        block = features.take(slice(start, start + _BLOCK_ROWS))
        for row, cosines in enumerate(block.meaning_with(features), start):
            to_openers = np.where(opens_group, cosines, 0)
            opener = int(to_openers.argmax()) if to_openers.max() >= _SAME_QUESTION else row
            opens_group[opener] = True
            groups.setdefault(opener, []).append(lines[row])
    return list(groups.values())
