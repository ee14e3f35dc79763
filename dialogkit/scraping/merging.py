"""Brings documents into the stored turns: adds the new, replaces the changed and skips the rest."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, count
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import xxhash

from dialogkit.scraping.casts import Cast, group_by_cast, leading_cast
from dialogkit.scraping.moves import Moves
from dialogkit.scraping.parsing import Parsed
from dialogkit.scraping.sources import Document, Skipped, file_name, is_address
from dialogkit.storage.records import Script
from dialogkit.storage.turns import Turns, TurnsUpdate
from dialogkit.storage.workspace import Workspace

logger = logging.getLogger(__name__)

_READER = "scrape-5"  # raise it when the reader changes, so that stored scripts are read again
_NAMED = ":named"  # ends the checksum of a script whose collection was given and not inferred


@dataclass
class ScrapeReport:
    added: int = 0
    replaced: int = 0
    unchanged: int = 0
    turns: int = 0  # in the scripts added and replaced
    total_scripts: int = 0
    total_turns: int = 0
    skipped: list[Skipped] = field(default_factory=list)
    doubtful: dict[str, str] = field(default_factory=dict)


def content_checksum(document: Document) -> str:
    return f"{_READER}:{xxhash.xxh3_128_hexdigest(document.data)}{document.charset or ''}"


def is_scraped(script: Script) -> bool:
    return script.checksum.startswith("scrape-")


def warn(skipped: Skipped) -> None:
    logger.warning("Skipped %s: %s.", skipped.source, skipped.reason)


def _folder(source: str) -> str:
    return source.rpartition("/")[0] if is_address(source) else str(Path(source).parent)


class Merger:
    def __init__(self, update: TurnsUpdate, collection: str, advance: Callable[[int], None]) -> None:
        self.report = ScrapeReport()
        self._update = update
        self._collection = collection
        self._advance = advance
        self._stored = {s.source: s for s in update.scripts.values() if is_scraped(s)}
        self._by_content: dict[tuple[str, str], Script] = {
            (file_name(s.source).name, s.checksum.removesuffix(_NAMED)): s for s in self._stored.values()
        }
        self._moves = Moves(update)
        self._sources = defaultdict(list)  # the names of each source's scripts, imported ones too
        for script in update.scripts.values():
            self._sources[script.source].append(script.name)
        self._pending: dict[str, tuple[str, str]] = {}  # each source's checksum, and its recipe's collection
        self._casts: dict[str, Cast] = {}

    def changed(self, documents: Iterable[Document | Skipped]) -> Iterator[Document]:
        seen: set[str] = set()
        for done, document in enumerate(documents):
            self._advance(done)
            if document.source in seen:
                continue
            seen.add(document.source)
            if isinstance(document, Skipped):
                self._skip(document)
                continue
            source, checksum = document.source, content_checksum(document)
            old = self._stored.get(source) or self._moved(source, checksum)
            if old and old.checksum.removesuffix(_NAMED) == checksum:
                self.report.unchanged += 1
                new = self._script(source, checksum, document.collection, old)
                self._update.scripts[old.name] = replace(
                    old, collection=new.collection or old.collection, source=source, checksum=new.checksum
                )
            else:
                self._pending[source] = checksum, document.collection
                yield document

    def store(self, result: Parsed | Skipped) -> None:
        checksum, collection = self._pending.pop(result.source)
        if isinstance(result, Skipped):
            kept = ". Its earlier turns are kept" * (result.source in self._stored)
            self._skip(Skipped(result.source, result.reason + kept))
            return
        origin: str | None = result.source
        if origin not in self._sources and self._moves.possible:
            origin = self._moves.origin(result.source, result.table["text"].to_pylist())
        replaced = self._sources.get(origin or "", [])
        for name in replaced:
            self._update.remove(name)
        self.report.replaced += bool(replaced)
        self.report.added += not replaced
        script = self._script(result.source, checksum, collection, self._stored.get(origin or ""))
        name = self._update.add_script(
            replace(script, layout=result.layout, doubt=result.doubt, title=result.title)
        )
        turns = result.turns(name)
        self._update.add_turns(turns)
        self._casts[name] = result.cast
        self.report.turns += len(turns)
        if result.doubt:
            self.report.doubtful[name] = result.doubt

    def infer_collections(self, workspace: Workspace) -> None:
        """Group the scripts of each folder that has changed, those stored earlier included."""
        scripts = self._update.scripts
        touched = {_folder(scripts[name].source) for name in self._casts}
        folders = defaultdict(list)
        taken = set()
        for script in scripts.values():
            inferred = is_scraped(script) and not script.checksum.endswith(_NAMED)
            if inferred and _folder(script.source) in touched:
                folders[_folder(script.source)].append(script.name)
            else:
                taken.add(script.collection)
        earlier = [name for names in folders.values() for name in names if name not in self._casts]
        casts = self._casts | (_stored_casts(workspace, earlier) if earlier else {})
        for folder, names in folders.items():
            for group in group_by_cast({name: casts[name] for name in names}):
                is_series = len(group) > max(1, len(names) / 2)
                wanted = (is_series and file_name(folder).name) or min(group, key=len)
                numbered = (f"{wanted} ({number})" for number in count(2))
                title = next(title for title in chain([wanted], numbered) if title not in taken)
                taken.add(title)
                for name in group:
                    scripts[name] = replace(scripts[name], collection=title)

    def _moved(self, source: str, checksum: str) -> Script | None:
        """The stored script that this is, if it was moved unchanged and so needs no reading."""
        old = self._by_content.get((file_name(source).name, checksum))
        return old if old and self._moves.claim(old.source) else None

    def _script(self, source: str, checksum: str, collection: str, old: Script | None) -> Script:
        """A script keeps its name, and a collection that it was given."""
        kept = old.collection if old and old.checksum.endswith(_NAMED) else ""
        named = self._collection or kept or collection
        name = old.name if old else file_name(source).stem
        return Script(name, named, source, checksum + _NAMED * bool(named))

    def _skip(self, skipped: Skipped) -> None:
        """The first is held back: if it is the only input, it is the error."""
        self.report.skipped.append(skipped)
        if len(self.report.skipped) == 2:
            warn(self.report.skipped[0])
        if len(self.report.skipped) >= 2:
            warn(skipped)


def _stored_casts(workspace: Workspace, names: list[str]) -> dict[str, Cast]:
    turns: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for batch in Turns(workspace).batches():
        rows = pa.table(batch.filter(pc.is_in(batch["script"], pa.array(names))))
        for row in rows.group_by(["script", "speaker"]).aggregate([([], "count_all")]).to_pylist():
            turns[row["script"]][row["speaker"]] += row["count_all"]
    return {name: leading_cast(turns[name]) for name in names}
