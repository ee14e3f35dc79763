"""The turns artifact, which `scrape` and `import` add to, script by script."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from itertools import count
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from dialogkit.storage.records import SCRIPT_SCHEMA, TURN_SCHEMA, UNSPOKEN, Script, turn_table
from dialogkit.storage.workspace import TURNS, Draft, Location, Workspace

BATCH_TURNS = 65_536


class Turns:
    """The stored turns. Its files stay open, so a later update does not change what it reads."""

    def __init__(self, workspace: Location = None) -> None:
        self.artifact = Workspace(workspace).open(TURNS)
        rows = pq.ParquetFile(self.artifact.folder / "scripts.parquet").read().to_pylist()
        self.scripts = {row["name"]: Script(**row) for row in rows}
        self.parts = {
            path: pq.ParquetFile(path, pre_buffer=False)
            for path in sorted(self.artifact.folder.glob("turns-*.parquet"))
        }

    def batches(self, *, words: bool = True) -> Iterator[pa.RecordBatch]:
        """All turns in order. A script or a scene may span batches.

        Without `words`, the text and what is unspoken are left empty, which is several times quicker.
        """
        columns = None if words else [name for name in TURN_SCHEMA.names if name not in ("text", *UNSPOKEN)]
        for part in self.parts.values():
            for batch in part.iter_batches(BATCH_TURNS, columns=columns):
                read = dict(zip(batch.schema.names, batch.columns, strict=True))
                yield from turn_table({"text": pa.repeat("", len(batch))} | read).to_batches()


class TurnsUpdate:
    """Changes to the stored turns, made in bounded memory."""

    def __init__(self, previous: Turns | None, draft: Draft) -> None:
        self.scripts = dict(previous.scripts) if previous else {}
        self.total_turns = 0  # known once the update ends
        self.previous = previous
        self._draft = draft
        self._removed: set[str] = set()
        self._pending: list[pa.Table] = []
        self._pending_turns = 0
        self._next_suffix: dict[str, count[int]] = {}
        self._added_path = draft.folder / "added"
        self._writer = _writer(self._added_path)

    def remove(self, name: str) -> None:
        """Drop a script that was stored before this update."""
        del self.scripts[name]
        self._removed.add(name)

    def add_script(self, script: Script) -> str:
        """Return the name that its turns must carry: a suffix is added where another script has the name."""
        name = script.name
        while name in self.scripts:
            name = f"{script.name} ({next(self._next_suffix.setdefault(script.name, count(2)))})"
        self.scripts[name] = replace(script, name=name)
        return name

    def add_turns(self, turns: pa.Table) -> None:
        self._pending.append(turns)
        self._pending_turns += len(turns)
        if self._pending_turns >= BATCH_TURNS:
            self._flush()

    def _flush(self) -> None:
        if self._pending_turns:
            self._writer.write_table(pa.concat_tables(self._pending), row_group_size=2 * BATCH_TURNS)
        self._pending, self._pending_turns = [], 0

    def _finish(self) -> None:
        self._flush()
        self._writer.close()
        unchanged = self.scripts == (self.previous.scripts if self.previous else {}) and not self._removed
        self._draft.abandoned = unchanged
        earlier = self.previous.parts if self.previous else {}
        if unchanged:
            self.total_turns = sum(part.metadata.num_rows for part in earlier.values())
            return

        part_paths = (self._draft.folder / f"turns-{number:06}.parquet" for number in count())
        if self.previous and self._removed:
            removed = pa.array(sorted(self._removed), pa.string())
            with _writer(next(part_paths)) as writer:
                for batch in self.previous.batches():
                    writer.write_batch(batch.filter(pc.invert(pc.is_in(batch["script"], removed))))
        else:
            for path in earlier:
                shutil.copyfile(path, next(part_paths))
        self._added_path.rename(next(part_paths))

        self.total_turns = sum(pq.read_metadata(path).num_rows for path in self._draft.folder.iterdir())
        scripts = pa.Table.from_pylist([asdict(script) for script in self.scripts.values()], SCRIPT_SCHEMA)
        pq.write_table(scripts, self._draft.folder / "scripts.parquet")
        self._draft.counts = {"scripts": len(self.scripts), "turns": self.total_turns}


def _writer(path: Path) -> pq.ParquetWriter:
    repetitive = ["script", "scene", "speaker", "role", "split", "heading", "directions"]
    return pq.ParquetWriter(path, TURN_SCHEMA, use_dictionary=repetitive, write_statistics=False)


@contextmanager
def update_turns(location: Location = None) -> Iterator[TurnsUpdate]:
    """All the changes made in the block are published together, or none is."""
    workspace = Workspace(location)
    with workspace.write(TURNS) as draft:
        update = TurnsUpdate(Turns(workspace) if workspace.has(TURNS) else None, draft)
        with update._writer:
            yield update
            update._finish()
