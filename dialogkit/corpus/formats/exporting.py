"""Turns out."""

import json
from typing import BinaryIO

from dialogkit.turn_store import Turns
from dialogkit.workspace import Location


def export_turns(workspace: Location, output: BinaryIO) -> None:
    turns = Turns(workspace)
    for batch in turns.batches():
        for row in batch.select(["script", "scene", "speaker", "text", "line"]).to_pylist():
            row = {"collection": turns.scripts[row["script"]].collection, **row}
            output.write(json.dumps(row).encode() + b"\n")
