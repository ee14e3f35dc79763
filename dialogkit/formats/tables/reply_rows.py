"""A table of messages that name the ones they answer, as tweets and the trees of a forum do."""

import re
from collections.abc import Iterator
from itertools import islice

from dialogkit.formats.conversations import ASKERS, BOT, USER, WINDOW, Conversation, as_split
from dialogkit.formats.sheets import Rows
from dialogkit.formats.tables.column_values import Column
from dialogkit.formats.tables.columns import plain
from dialogkit.formats.tables.layouts import Layout, cell_at
from dialogkit.formats.tables.places import as_id
from dialogkit.scraping.text_files import Skipped
from dialogkit.storage.records import Role

_ANSWERED = re.compile(r"(?:in)?(?:reply|response)to|parent")
_LEAST_REPLIES = 0.4  # of the rows; a chat in which a few messages quote others is read in its order
_MOST_TRIED = 3
_IN_ORDER = 0.8  # of the replies


def find_links(layout: Layout) -> tuple[Column, ...]:
    """The columns of a row's id and of the id that it answers, unless the rows' order tells as much."""
    if layout.is_pairs or layout.is_export:
        return ()
    named = [column for column in layout.columns if _ANSWERED.match(plain(column.name))]
    for answered in named[:_MOST_TRIED]:
        parents = list(map(as_id, answered.cells))
        for own in (column for column in layout.columns if column is not answered):
            places = {name: place for place, name in enumerate(map(as_id, own.cells)) if name}
            steps = [place - places[parent] for place, parent in enumerate(parents) if parent in places]
            if len(places) == len(parents) and len(steps) >= _LEAST_REPLIES * len(parents) and all(steps):
                return () if steps.count(1) >= _IN_ORDER * len(steps) else (own, answered)
    return ()


def read_reply_rows(where: str, layout: Layout, rows: Rows, skipped: Skipped) -> Iterator[Conversation]:
    """Each reply is a given pair with what it answers. What a user says to an assistant is no answer."""
    pick = layout.picker("speaker", "text", "split")
    own, answered = (column.place for column in layout.links)
    earlier: dict[str, tuple[int, list[str]]] = {}
    while window := list(islice(rows, WINDOW)):
        by_id = {as_id(cell_at(row, own)): (line, row) for line, row in window}
        for line, row in window:
            speaker, text, split = pick(row)
            parent = as_id(cell_at(row, answered))
            if not parent or speaker.lower() in ASKERS:
                continue
            query_line, query_row = by_id.get(parent) or earlier.get(parent) or (line, [])
            asker, query, _ = pick(query_row)
            if query and text:
                opening = (asker or USER, query, query_line, Role.OPENING)
                yield Conversation(
                    [opening, (speaker or BOT, text, line, Role.ANSWER)], split=as_split(split)
                )
            else:
                skipped.add(where, line, "what it answers was not found." if text else "it has no text.")
        earlier = by_id
