"""The work done on each document, which may run in another process or on another machine."""

from collections import Counter
from dataclasses import dataclass

import pyarrow as pa

from dialogkit.scraping.casts import Cast, leading_cast
from dialogkit.scraping.documents import read_document
from dialogkit.scraping.doubts import doubt
from dialogkit.scraping.memory import collector_paused
from dialogkit.scraping.reading import ForImportError, UnreadableError
from dialogkit.scraping.sources import Document, Skipped, file_name, import_advice
from dialogkit.scraping.speakers import choruses, unify_speakers
from dialogkit.storage.records import TURN_SCHEMA, Role


@dataclass(frozen=True)
class Parsed:
    source: str
    layout: str
    doubt: str
    title: str
    cast: Cast
    table: pa.Table

    def turns(self, script: str) -> pa.Table:
        return self.table.set_column(0, "script", pa.repeat(script, len(self.table)))


@collector_paused()
def parse(document: Document) -> Parsed | Skipped:
    try:
        reading = read_document(document.data, file_name(document.source).name, document.charset)
    except ForImportError as error:
        return Skipped(document.source, f"{error}. {import_advice(document.source)}")
    except UnreadableError as error:
        return Skipped(document.source, str(error))
    names = unify_speakers(reading)
    several = set() if reading.layout == "chat" else choruses(set(names.values()))
    roles = {name: int(Role.CHORUS if name in several else Role.SPOKEN) for name in names.values()}
    speeches = reading.speeches
    speakers = [names[speech.speaker] for speech in speeches]
    columns = {
        "script": [None] * len(speeches),  # the name is given as it is stored
        "scene": [speech.scene for speech in speeches],
        "speaker": speakers,
        "text": [speech.text for speech in speeches],
        "line": [speech.line for speech in speeches],
        "role": [roles[name] for name in speakers],
        "split": [None] * len(speeches),
        "heading": [speech.heading for speech in speeches],
        "directions": [speech.directions for speech in speeches],
    }
    table = pa.table(columns, TURN_SCHEMA)
    turns = Counter(speakers)
    return Parsed(
        document.source, reading.layout, doubt(reading, turns), reading.title, leading_cast(turns), table
    )
