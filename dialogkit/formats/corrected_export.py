"""An export that is imported into the workspace that it came from corrects its rows, and adds nothing."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import chain, islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from dialogkit.corpus.corrected_turns import Anchor, CorrectedTurns, anchors, whole_scripts
from dialogkit.corpus.corrections import Action, Correction, Field, editing_corrections
from dialogkit.errors import DialogkitError
from dialogkit.formats.conversations import Conversation
from dialogkit.formats.export_matching import Match, StoredTurn, joined, match_rows, plain
from dialogkit.formats.export_writers import may_be_exported_chats
from dialogkit.storage.records import Role, Script
from dialogkit.storage.workspace import Workspace

_SHORT_LINE = 12  # characters; such a line may stand anywhere
_SAMPLE = 500  # conversations, by which a file is known to repeat the workspace
_MOVED_ROWS_OF_A_STALE_EXPORT = 3  # fewer may be lines that the user exchanged

logger = logging.getLogger(__name__)


class Corrector:
    def __init__(self, workspace: Workspace, scripts: Mapping[str, Script]) -> None:
        """`scripts` are the stored ones that the import does not replace."""
        self.files: set[Path] = set()  # that held rows of stored scripts
        self.corrections: list[Correction] = []
        self._workspace = workspace
        # A spreadsheet saves the episode 0101 as 101.
        self._scripts = {plain(name): script for name, script in scripts.items()} | dict(scripts)
        self._outdated = 0

    def sift(
        self, path: Path, conversations: Iterator[Conversation], *, is_source: bool
    ) -> Iterator[Conversation]:
        """Pass on the conversations that are new, and take corrections from the rest.

        `is_source` says that the file has been imported as scripts of its own before.
        """
        return self._sift(path, conversations, is_source) if self._scripts else conversations

    def _sift(
        self, path: Path, conversations: Iterator[Conversation], is_source: bool
    ) -> Iterator[Conversation]:
        sample = list(islice(conversations, _SAMPLE))
        if sample and not is_source:
            self._refuse_placeless(path, sample)
        held = defaultdict(list)
        for conversation in chain(sample, conversations):
            script = self._scripts.get(conversation.script) if conversation.is_export else None
            if script and not _has_moved(script, path):
                held[script.name].append(conversation)
            else:
                yield conversation
        if not held:
            return
        turns = CorrectedTurns(self._workspace)
        for name, as_read in whole_scripts(turns.as_read(), set(held)):
            stored = _stored(turns, as_read)
            matches = match_rows(held[name], stored)
            if _is_this_script(path, turns.scripts[name], held[name][0].collection, matches, stored):
                self.files.add(path)
                del held[name]
                self.corrections += self._differences(path, turns, name, matches, anchors(as_read))
        for others in held.values():
            yield from others

    def save(self) -> None:
        if self.corrections:
            with editing_corrections(self._workspace) as corrections:
                corrections += self.corrections
        if self._outdated:
            logger.warning(
                "%s cells hold what `dialogkit correct` has since changed, and were left corrected. "
                "To take a correction back, see: dialogkit correct list",
                f"{self._outdated:,}",
            )

    def _refuse_placeless(self, path: Path, sample: list[Conversation]) -> None:
        """An export whose rows cannot be found again would only double them, mistakes and all."""
        if sample[0].lacks:
            cause = f"has lost columns that find its rows: {', '.join(sample[0].lacks)}"
        elif not sample[0].is_export and may_be_exported_chats(path):
            cause = "holds only messages, with no place in a script"
        else:
            return
        if self._repeats_stored_turns(path, sample):
            raise DialogkitError(
                f"{path} repeats this workspace's lines as an export does, but {cause}. Nothing was "
                "imported. To correct lines, export turns or pairs as CSV and keep all columns. "
                "To add the file as new scripts, give: --collection NAME"
            )

    def _repeats_stored_turns(self, path: Path, sample: list[Conversation]) -> bool:
        turns = [turn for conversation in sample for turn in conversation.turns]
        # What is said to a character is joined, and carries the speakers' names.
        texts = {turn[1] for turn in turns if turn[3] == Role.ANSWER} or {turn[1] for turn in turns}
        texts = {text for text in texts if len(text) > _SHORT_LINE} or texts
        scripts = [script.name for script in self._scripts.values() if not _has_moved(script, path)]
        wanted, others, found = pa.array(texts, pa.string()), pa.array(scripts, pa.string()), set()
        for batch in CorrectedTurns(self._workspace).batches():
            repeated = pc.and_(pc.is_in(batch["text"], wanted), pc.is_in(batch["script"], others))
            found.update(batch["text"].filter(repeated).to_pylist())
        return 2 * len(found) >= len(texts) > 0

    def _differences(
        self, path: Path, turns: CorrectedTurns, script: str, matches: list[Match], anchored: list[Anchor]
    ) -> Iterator[Correction]:
        def correction(action: Action, turn: StoredTurn, to: str = "") -> Correction:
            anchor = anchored[turn.read["turn"] - 1]
            return Correction(action, script=script, to=to, source=path.name, **anchor._asdict())

        # A turn is in two rows of pairs, and may have been changed in only one.
        cells: dict[tuple[int, Field], list[Match]] = defaultdict(list)
        for match in matches:
            for field in () if match.turns[0].is_dropped else match.row.fields:
                cells[match.turns[0].read["turn"], field].append(match)

        for (number, field), same_turn in cells.items():
            now, read = same_turn[0].stored(field)
            values = {plain(match.row.fields[field]): match.row.fields[field] for match in same_turn}
            new = [value for text, value in values.items() if text not in (now, read)]
            earlier = turns.corrections_of(script, number)
            from_a_file = any(each.source and each.action == field for each in earlier)
            if now in values and (from_a_file or not new):
                continue
            # A cell that is as it was read takes back a file's correction. A command's is newer than it.
            if not new and not from_a_file:
                self._outdated += 1
                continue
            value = new[-1] if new else values[read]
            first, *others = same_turn[0].turns
            yield correction(field, first, value)
            for other in others:
                yield correction("drop", other) if field == "text" else correction(field, other, value)


def _stored(turns: CorrectedTurns, as_read: pa.Table) -> list[StoredTurn]:
    corrected = pa.Table.from_batches(map(turns.corrected, as_read.to_batches()))
    now = {turn["turn"]: turn for turn in corrected.to_pylist()}
    return [
        StoredTurn(turn, now.get(turn["turn"], turn), is_dropped=turn["turn"] not in now)
        for turn in as_read.to_pylist()
    ]


def _has_moved(script: Script, path: Path) -> bool:
    """Whether the file is the script's own source, in another folder."""
    return Path(script.source).name == path.name and not Path(script.source).exists()


def _is_this_script(
    path: Path, script: Script, collection: str, matches: list[Match], stored: list[StoredTurn]
) -> bool:
    """False for another script with this name. Raises if the rows are this script's, but out of place."""
    texts = {joined([turn]) for each in stored for turn in (each.read, each.now)}
    differing = [match for match in matches if match.text not in match.stored("text")]
    placeless = [match for match in differing if not match.turns]
    moved = [match for match in differing if len(match.text) > _SHORT_LINE and match.text in texts]
    known = len(matches) - len(differing) + len(moved)
    is_foreign = plain(collection) != plain(script.collection) and 2 * known < len(matches)
    if is_foreign or (placeless and not known):
        return False
    if placeless or len(moved) >= max(_MOVED_ROWS_OF_A_STALE_EXPORT, len(differing) / 2):
        text = (placeless or moved)[0].text
        raise DialogkitError(
            f"{path} is an export of {script.name}, but its row {text[:40]!r} is out of place: rows were "
            "added or renumbered, or the script has changed. Nothing was imported. Export again and edit "
            "that, or add the file as new scripts with: --collection NAME"
        )
    return True
