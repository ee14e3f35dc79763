"""What is spoken in a row of a script, by whom, and what only directs the actors."""

import re
from functools import lru_cache

from dialogkit.formats.tables.column_values import MISSING
from dialogkit.formats.tables.dialogue_cells import listed
from dialogkit.formats.tables.layouts import Layout, cell_at
from dialogkit.scraping.conventions import CHANGE_OF_SCENE, HEADING, bare_name, names_several
from dialogkit.scraping.reading import split_directions
from dialogkit.storage.records import DIRECTIONS_SEPARATOR, Role

# What stands in the speaker's column of a row that nobody speaks.
_SETS_SCENE = re.compile(r"\W*(?:scene(?:[ _-]?(?:heading|change))?|setting|location|slug ?line)\W*", re.I)
_DIRECTS = re.compile(
    r"\W*(?:(?:scene|stage|action)[ _-]?)?(?:directions?|descriptions?|action|transition)\W*"
    r"|transcriber'?s? notes?",
    re.IGNORECASE,
)
_BRACKET = re.compile(r"[(\[{<]")
# A closing tag, a tag with attributes, or one that needs neither.
_MARKUP = re.compile(r"</\w+>|<\w+ [\w-]+=|<(?:\w+ ?/|br|hr)>", re.IGNORECASE)
_KEPT_ANGLE = "\uffff"  # no character, so no text has it
_LONGEST_NAME = 200


class ScriptCells:
    def __init__(self, layout: Layout) -> None:
        speaker, scene = layout.fields.get("speaker"), layout.fields.get("scene")
        # Where most names look like several, as "Reed, Ada" does, that is just how they are written.
        self._has_choruses = not speaker or speaker.share(lambda cell: _cue(cell)[1]) < 0.3
        self._citation = scene.place if scene and scene.is_citations else None
        self._spellings: dict[str, str] = {}

    def heading(self, speaker: str, text: str) -> str:
        """The row's text, if it sets a new scene."""
        if _cue(speaker)[0] or text in MISSING:
            return ""
        bare = text.strip("[]() ")
        sets_scene = _SETS_SCENE.fullmatch(speaker) or HEADING.match(text) or HEADING.match(bare)
        return bare if sets_scene or (speaker and CHANGE_OF_SCENE.match(bare)) else ""

    def said(
        self, speaker: str, text: str, directions: str, row: list[str]
    ) -> tuple[str, str, str, int] | None:
        """The speaker, the speech, its directions and its role, or None if nothing is spoken."""
        name, is_several = _cue(speaker)
        is_uncited = self._citation is not None and not cell_at(row, self._citation)
        is_nobody = not name and ((speaker and speaker not in MISSING) or self.heading("", text))
        if text in MISSING or is_uncited or is_nobody:
            return None
        text, inside = _without_directions(text) if "   " in text or _BRACKET.search(text) else (text, [])
        if not text or (inside and not any(map(str.isalnum, text))):
            return None
        if directions or inside:
            found = (one.strip("[](){}<> ") for one in (directions, *inside) if one not in MISSING)
            directions = DIRECTIONS_SEPARATOR.join(filter(None, dict.fromkeys(found)))
        role = Role.CHORUS if is_several and self._has_choruses else Role.SPOKEN
        return self._spellings.setdefault(name.casefold().rstrip("."), name), text, directions, role


def _without_directions(text: str) -> tuple[str, list[str]]:
    """In a cell that holds markup, angle brackets are no directions."""
    if "<" not in text or not _MARKUP.search(text):
        return split_directions(text)
    said, directions = split_directions(text.replace("<", _KEPT_ANGLE))
    return said.replace(_KEPT_ANGLE, "<"), [each.replace(_KEPT_ANGLE, "<") for each in directions]


@lru_cache(maxsize=4096)
def _cue(cell: str) -> tuple[str, bool]:
    """The name in a speaker's cell, or "" if it is nobody's, and whether it names several."""
    names = listed(cell)
    cell = (cell if names is None else " and ".join(names))[:_LONGEST_NAME]
    if cell in MISSING or _SETS_SCENE.fullmatch(cell) or _DIRECTS.fullmatch(cell):
        return "", False
    if cell.startswith(("(", "[")) and ")" not in cell and "]" not in cell:  # a direction, cut at a colon
        return "", False
    name = bare_name(cell) or cell.strip("[]() ")
    return name, names_several(name.strip("#"))
