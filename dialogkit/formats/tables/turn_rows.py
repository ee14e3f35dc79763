"""A table's rows of turns: a script's, a chat's, or those of dialogkit's own export."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from dialogkit.formats.conversations import (
    ANSWERERS,
    ASKERS,
    PARTS,
    Conversation,
    Turn,
    as_number,
    as_scene,
    as_split,
    gather,
    is_with_assistant,
    with_roles,
)
from dialogkit.formats.sheets import Rows
from dialogkit.formats.tables.column_values import MISSING
from dialogkit.formats.tables.columns import TURN_FIELDS, name_words
from dialogkit.formats.tables.dialogue_cells import (
    holds_dialogues,
    holds_labels,
    listed,
    split_label,
    turns_in,
)
from dialogkit.formats.tables.layouts import Layout, cell_at
from dialogkit.formats.tables.places import as_id, as_label, script_name
from dialogkit.formats.tables.script_cells import ScriptCells
from dialogkit.scraping.chat_logs import Message, scenes, typed
from dialogkit.scraping.clock import Moment, read_moment
from dialogkit.scraping.text_files import Skipped

log = logging.getLogger(__name__)

_CAST_WORDS = frozenset({"character", "char", "actor", "player"})
_CHAT_WORDS = frozenset({"author", "sender", "from", "user", "username", "message", "content", "msg", "body"})
_HELP_DESK_WORDS = ASKERS | ANSWERERS | {"client", "visitor", "caller", "support", "operator", "helpdesk"}


class _Place(NamedTuple):
    """Where a row belongs. Two scenes may share a name, but two conversations may not."""

    collection: str = ""
    script: str = ""
    scene: str = ""
    split: str = ""
    conversation: str = ""
    run: int = 0  # counts the scenes of rows with no conversation


class _Row(NamedTuple):
    place: _Place
    turn: Turn
    title: str
    heading: str
    directions: str
    moment: Moment | None


def read_turn_rows(where: str, layout: Layout, rows: Rows, skipped: Skipped) -> Iterator[Conversation]:
    reader = _Reader(where, layout, skipped)
    for group in gather(reader.placed(rows), attrgetter("place"), keys_recur=reader.places_recur):
        yield from reader.conversations(group)
    if reader.unspoken:
        log.info("%s: rows in which nothing is said: %s.", where, f"{reader.unspoken:,}")


def is_script(layout: Layout) -> bool:
    """Whether brackets hold directions, and not something that a person typed."""
    fields = layout.fields
    speaker = fields.get("speaker")
    if layout.is_export or (speaker and is_with_assistant(set(speaker.values))):
        return False
    words = {word for name in ("speaker", "text") if name in fields for word in name_words(fields[name].name)}
    if words & _CAST_WORDS or fields.keys() & {"season", "script", "scene", "act"}:
        return True
    if speaker and speaker.share(_is_at_help_desk) >= 0.3:  # the other side may go by their names
        return False
    return not (words & _CHAT_WORDS or fields.keys() & {"conversation", "time"})


def _is_at_help_desk(speaker: str) -> bool:
    return not _HELP_DESK_WORDS.isdisjoint(name_words(speaker))


class _Reader:
    def __init__(self, where: str, layout: Layout, skipped: Skipped) -> None:
        self.unspoken = 0
        self._where, self._layout, self._skipped = where, layout, skipped
        fields = layout.fields
        self._is_export = layout.is_export
        self._has_dialogues = "speaker" not in fields and holds_dialogues(fields["text"].values)
        self._has_labels = "speaker" not in fields and holds_labels(fields["text"].values)
        if "speaker" not in fields and not self._has_dialogues and not self._has_labels:
            log.info("%s: no column names the speakers, so A and B take turns.", where)
        self._script = ScriptCells(layout) if is_script(layout) and not self._has_dialogues else None
        self._is_timed = "time" in fields and not self._script and "conversation" not in fields
        self._is_named = self._has_labels or bool("speaker" in fields and fields["speaker"].values)
        scripts = zip(
            *(fields[name].cells for name in ("collection", "script") if name in fields), strict=True
        )
        changes = [a != b for a, b in pairwise(filter(any, scripts))]
        self._is_interleaved = sum(changes) > len(changes) / 3
        self.places_recur = self._is_interleaved or "conversation" in fields

    def placed(self, rows: Rows) -> Iterator[_Row]:
        pick = self._layout.picker(*TURN_FIELDS)
        places = _Places(self._layout, is_interleaved=self._is_interleaved)
        for line, row in rows:
            text, speaker, conversation, number, part, time, directions, *cells = pick(row)
            place = places.of(conversation, cells, row)
            if self._has_dialogues:
                place = place if conversation else places.new_scene()
                for name, said in turns_in(text) if text and text not in MISSING else ():
                    yield _Row(place, (name, said, line, 0), places.title, places.heading, "", None)
                continue
            if self._has_labels:
                speaker, text = split_label(text)
            role = PARTS.get(part, 0)
            if self._script and (text or not speaker):
                speech = self._script.said(speaker, text, directions, row)
                if not speech:
                    if heading := self._script.heading(speaker, text):
                        places.set_scene(heading)
                    self.unspoken += 1
                    continue
                speaker, text, directions, role = speech
            elif not self._is_export:
                speaker = " and ".join(listed(speaker) or [speaker])
                text = text.replace("_comma_", ",")  # as a file without quotes may spell it
                if self._is_timed and not (text := typed(text)):
                    self.unspoken += 1
                    continue
            self._is_named = self._is_named or bool(speaker)
            if text and (speaker or not self._is_named):
                turn = speaker, text, as_number(number, line), role
                moment = read_moment(time) if self._is_timed else None
                yield _Row(place, turn, places.title, places.heading, directions, moment)
            else:
                self._skipped.add(self._where, line, f"it has no {'speaker' if text else 'text'}.")

    def conversations(self, rows: list[_Row]) -> Iterator[Conversation]:
        first = rows[0]
        place = first.place
        turns = [row.turn for row in rows]
        if not any(turn[0] for turn in turns):  # with no speakers named, two take turns
            turns = [("AB"[number % 2], *turn[1:]) for number, turn in enumerate(turns)]
        whole = Conversation(
            turns, place.collection, place.script, None, as_split(place.split), first.title, first.heading
        )
        whole.is_export = self._is_export
        if self._is_timed:
            messages = (Message(*turn[:3], row.moment) for turn, row in zip(turns, rows, strict=True))
            for scene in scenes(messages):
                said: list[Turn] = [(message.sender, message.text, message.line, 0) for message in scene]
                is_support = is_with_assistant({message.sender for message in scene})
                yield replace(whole, turns=with_roles(said) if is_support else said)
            return
        # Two lines of a script are no question and answer.
        is_scene = place.scene or (self._script and (place.run > 1 or place.script))
        if not any(turn[3] for turn in turns) and (place.conversation or not is_scene):
            whole.turns = with_roles(turns)
        number = as_scene(place.scene)
        whole.scene = (
            number if isinstance(number, int) and not place.conversation else f"{self._where} {place}"
        )
        if len(whole.turns) == len(rows) and any(row.directions for row in rows):
            whole.directions = [row.directions for row in rows]
        yield whole


class _Places:
    """Follows the cells that place each row. An empty one continues the one above, as under a merged cell."""

    def __init__(self, layout: Layout, *, is_interleaved: bool) -> None:
        self.title = self.heading = ""
        self._is_export = layout.is_export
        self._has_scenes = "scene" in layout.fields or "conversation" in layout.fields
        self._is_cited = "scene" in layout.fields and layout.fields["scene"].is_citations
        self._breaks = [column.place for column in layout.breaks]
        self._is_interleaved = is_interleaved
        self._cells: list[str] = []  # of the last row, as they stood
        self._filled: list[str] = []
        self._place = _Place()
        self._runs = 0
        self._latest: dict[tuple[str, str], tuple[list[str], int]] = {}  # each script's last scene and run

    def of(self, conversation: str, cells: list[str], row: list[str]) -> _Place:
        cells = [conversation, *cells]
        if self._breaks:
            cells += [cell_at(row, place) for place in self._breaks]
        if cells != self._cells:
            self._cells = cells
            self._move(cells if self._is_export else [as_id(conversation), *map(as_label, cells[1:])])
        return self._place

    def _move(self, cells: list[str]) -> None:
        above = self._filled or [""] * len(cells)
        self._filled = [cell or last for cell, last in zip(cells, above, strict=True)]
        conversation, act, collection, season, script, title, scene, heading, _, *breaks = self._filled
        own_title, _, own_heading, split = cells[5:9]
        if self._is_cited:
            scene = scene.rpartition(".")[0]
        key = collection, script_name(season, script)
        is_same_script = key == self._place[:2]
        if self._is_export or not is_same_script:
            title, heading = self._filled[5], self._filled[7] = own_title, own_heading
        signs = [act, scene, split, *breaks, "" if self._has_scenes else heading]
        last_signs, run = self._latest.get(key, ([], 0))
        if signs != last_signs or not (is_same_script or self._is_interleaved):
            run = self._runs = self._runs + 1
            self.heading = ""
        if not self._is_interleaved:
            self._latest.clear()
        self._latest[key] = signs, run
        is_heading = not self._is_export and " " in scene and not scene[-1].isdecimal()
        self.title, self.heading = title, heading or (scene if is_heading else self.heading)
        scene = f"{act} {scene}" if act else scene
        self._place = _Place(*key, scene, split, conversation, 0 if conversation else run)

    def set_scene(self, heading: str) -> None:
        """A row that sets the scene starts one, unless a column says where they start."""
        if not self._has_scenes:
            self.new_scene()
        self.heading = heading

    def new_scene(self) -> _Place:
        self._runs += 1
        self._place = self._place._replace(run=self._runs)
        self._latest[self._place[:2]] = self._latest[self._place[:2]][0], self._runs
        return self._place
