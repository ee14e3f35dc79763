"""A table's rows of questions and answers."""

import logging
import re
from collections.abc import Iterator

from dialogkit.formats.conversations import (
    BOT,
    USER,
    Conversation,
    Turn,
    answered,
    as_scene,
    as_split,
    assistant_answers,
)
from dialogkit.formats.sheets import Rows
from dialogkit.formats.tables.column_values import truth
from dialogkit.formats.tables.columns import PAIR_FIELDS, name_words, names_phrasings
from dialogkit.formats.tables.dialogue_cells import is_marked, listed
from dialogkit.formats.tables.layouts import Layout, cell_at
from dialogkit.formats.tables.places import script_name
from dialogkit.formats.ubuntu import context_turns
from dialogkit.scraping.text_files import Skipped
from dialogkit.storage.records import Role

log = logging.getLogger(__name__)

_BETWEEN_PHRASINGS = re.compile(r"[\n|;]")
_NO_MATERIAL = re.compile(r"<?no ?input>?\.?", re.IGNORECASE)


def read_pair_rows(where: str, layout: Layout, rows: Rows, skipped: Skipped) -> Iterator[Conversation]:
    pick = layout.picker(*PAIR_FIELDS)
    opening, answer = int(Role.OPENING), int(Role.ANSWER)
    is_export = layout.is_export
    has_phrasings = not is_export and bool(layout.phrasings or _lists_phrasings(layout.fields["query"].name))
    has_histories, has_responses = (
        not is_export and layout.fields[name].share(listed) > 0.9 for name in ("query", "response")
    )
    negatives = 0
    above = None  # the cells that placed the last row
    for line, row in rows:
        query, response, asker, answerer, label, directions, *cells = pick(row)
        if label and not truth(label):
            if truth(label) is None:
                skipped.add(where, line, f"its label is {label[:20]!r}, and not 0 or 1.")
            else:
                negatives += 1
            continue
        if has_responses:
            response = (listed(response) or [""])[0]
        if layout.material and (material := cell_at(row, layout.material.place)):
            query = query if _NO_MATERIAL.fullmatch(material) else f"{query}\n{material}".strip()
        pairs = _phrased(layout, row) if has_phrasings else [(query, response)] if query and response else []
        if not pairs:
            skipped.add(where, line, f"it has no {'answer' if query else 'question'} as text.")
        if cells != above:
            collection, season, script, title, scene, heading, split = above = cells
            script, scene, split = script_name(season, script), as_scene(scene), as_split(split)
        for query, response in pairs:
            turns = [(asker or USER, query, line, opening), (answerer or BOT, response, line, answer)]
            if has_histories and (history := listed(query)):
                turns = answered(history, response, line)
            elif layout.history and (history := listed(cell_at(row, layout.history.place))):
                turns = answered([*history, query], response, line)
                turns = assistant_answers(turns, [turn[0] == BOT for turn in turns])
            elif ("__" in query or "__" in response) and not is_export:
                turns = _unmarked(turns)
            how = ("", directions) if directions else ()
            yield Conversation(turns, collection, script, scene, split, title, heading, how, is_export)
    if negatives:
        log.info(
            "%s: rows left out as wrong answers, since %s is 0: %s. To keep them, add: --columns label=",
            where,
            layout.fields["label"],
            f"{negatives:,}",
        )


def _unmarked(pair: list[Turn]) -> list[Turn]:
    """A query with Ubuntu's marks holds all the turns of the context."""
    (_, query, line, _), (_, response, _, _) = pair
    if not (is_marked(query) or is_marked(response)):
        return pair
    context, parts = context_turns(query), context_turns(response)
    return answered(context, " ".join(parts), line) if context and parts else []


def _lists_phrasings(name: str) -> bool:
    return names_phrasings(name) or "questions" in name_words(name)


def _phrased(layout: Layout, row: list[str]) -> list[tuple[str, str]]:
    """Each different phrasing in the row, with its answer."""
    columns = [(layout.fields["query"], layout.fields["response"]), *layout.phrasings]
    pairs = (
        (phrasing, cell_at(row, response.place))
        for query, response in columns
        for phrasing in _phrasings(query.name, cell_at(row, query.place))
    )
    return list(filter(all, dict.fromkeys(pairs)))


def _phrasings(name: str, cell: str) -> list[str]:
    if (items := listed(cell)) is not None:
        return items
    parts = [part.strip() for part in _BETWEEN_PHRASINGS.split(cell) if part.strip()]
    if len(parts) < 2:
        return [cell]
    # Under `Questions`, one question may well run over several lines.
    is_list = names_phrasings(name) and any(word.endswith("s") for word in name_words(name))
    return parts if is_list or all(part.endswith(("?", "？")) for part in parts) else [cell]
