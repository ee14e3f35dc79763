"""One character's scenes as conversations to fine-tune a language model on."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from dialogkit.corpus.cast import Roster, characters_at
from dialogkit.corpus.personas import Personas
from dialogkit.corpus.store import Corpus
from dialogkit.corpus.turn_splits import turn_splits
from dialogkit.errors import DialogkitError
from dialogkit.formats.export_filters import Filters, Replies, corpus_scope, in_splits, rows_in_scope
from dialogkit.formats.export_rows import Rows, Splits
from dialogkit.progress import Progress
from dialogkit.storage.arrays import Flags, run_starts
from dialogkit.storage.workspace import Workspace

DEFAULT_MAX_LENGTH = 2500  # characters, which stay under the 1,024 tokens at which trainers often cut

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Prompting:
    character: str
    system: str | None = None  # None makes one from the name, series and persona; "" gives none
    set_scene: bool | None = None  # by default, only a prompt that is made does
    max_length: int = DEFAULT_MAX_LENGTH


class Exchange(NamedTuple):
    """Others speak from `start`, and the character replies at `reply`."""

    start: int
    reply: int


class CharacterChats(Rows):
    def __init__(
        self, workspace: Workspace, filters: Filters, progress: Progress, prompting: Prompting
    ) -> None:
        super().__init__(progress)
        corpus = self.corpus = Corpus(workspace)
        self._prompting, self._blocklist = prompting, filters.blocklist
        scope = corpus_scope(corpus, filters)
        namesakes = Roster(characters_at(corpus)).named(prompting.character)
        self._character, *others = scope.within_scripts(namesakes) or namesakes
        if others:
            logger.warning(
                '%d collections have a %s. This is the one with most lines, from %s. For the next: --as "%s"',
                len(others) + 1,
                self._character.name,
                self._character.collection,
                others[0].full_name,
            )
        self._personas = Personas(corpus, "train")
        self._scene_prompt: tuple[tuple[int, int] | None, str] = None, ""

        self._own: Flags = corpus.speaker == self._character.number
        self._opens = run_starts(corpus.script, corpus.scene)
        self._opens[corpus.query[corpus.given & (corpus.context_turns == 0)]] = True
        rows = np.flatnonzero(self._own)
        rows = rows[rows_in_scope(corpus, scope, rows)]
        replies = self._replies = Replies(corpus, rows, turn_splits(corpus)[rows], filters)
        replies.drop("opening a scene", self._opens[rows] | self._own[rows - 1])
        replies.drop_unfit()
        too_long = np.zeros(len(rows), bool)
        too_long[replies.kept] = [
            self._length(row - 1, row) > self._room(row) for row in rows[replies.kept].tolist()
        ]
        replies.drop(f"not fitting in {prompting.max_length:,} characters", too_long)
        replies.drop_duplicates()
        self.dropped = replies.dropped
        if not replies.kept.any() and too_long.any():
            raise DialogkitError(
                f"No reply fits in {prompting.max_length:,} characters "
                "with its system prompt. Raise --max-length."
            )
        self.about = [
            f"The assistant is {self._character.full_name}, and the user is everyone else in the scene.",
            f"A conversation stays inside one scene, and has at most {prompting.max_length:,} characters.",
        ]

    def chats(self, splits: Splits) -> Iterator[dict[str, Any]]:
        replies = self._replies
        rows = replies.rows[replies.kept & in_splits(replies.split, splits)].tolist()
        exchanges: list[Exchange] = []
        room = 0
        for done, row in enumerate(rows):
            self._progress("Exporting", done, len(rows))
            exchange = self._exchange(row)
            length = self._length(*exchange)
            # Every assistant message is trained on, so a reply that was dropped ends its conversation.
            follows = (
                exchanges and exchange.start == exchanges[-1].reply + 1 and not self._opens[exchange.start]
            )
            if not follows or length > room:
                if exchanges:
                    yield self._chat(exchanges)
                exchanges, room = [], self._room(row)
            exchanges.append(exchange)
            room -= length
        if exchanges:
            yield self._chat(exchanges)

    def _exchange(self, reply: int) -> Exchange:
        """With as many of the others' turns since the character last spoke as fit."""
        start = reply - 1
        room = self._room(reply) - self._length(start, reply)
        while not self._opens[start] and not self._own[start - 1]:
            room -= len(self._named(start - 1)) + 1
            if room < 0 or self._is_blocked(self.corpus.text[start - 1]):
                break
            start -= 1
        return Exchange(start, reply)

    def _length(self, start: int, reply: int) -> int:
        return len("\n".join(map(self._named, range(start, reply)))) + len(self.corpus.text[reply])

    def _room(self, row: int) -> int:
        return self._prompting.max_length - len(self._system(row))

    def _named(self, row: int) -> str:
        return f"{self.corpus.speaker_name[self.corpus.speaker[row]]}: {self.corpus.text[row]}"

    def _is_blocked(self, text: str) -> bool:
        return bool(self._blocklist and self._blocklist.blocks(text))

    def _chat(self, exchanges: list[Exchange]) -> dict[str, Any]:
        corpus, first = self.corpus, exchanges[0].reply
        self.written[corpus.script_name[corpus.script[first]]] += 1
        others = {corpus.speaker[row] for start, reply in exchanges for row in range(start, reply)}
        line = self._named if len(others) > 1 else corpus.text.__getitem__
        messages = [{"role": "system", "content": system}] if (system := self._system(first)) else []
        for start, reply in exchanges:
            messages.append({"role": "user", "content": "\n".join(map(line, range(start, reply)))})
            messages.append({"role": "assistant", "content": corpus.text[reply]})
        return {"messages": messages}

    def _system(self, row: int) -> str:
        scene = int(self.corpus.script[row]), int(self.corpus.scene[row])
        if scene != self._scene_prompt[0]:
            own, set_scene = self._prompting.system, self._prompting.set_scene
            parts = [self._introduction(row) if own is None else own]
            heading = self.corpus.heading[row]
            if (
                heading
                and (own is None if set_scene is None else set_scene)
                and not self._is_blocked(heading)
            ):
                parts.append(f"Scene: {heading}")
            self._scene_prompt = scene, "\n".join(filter(None, parts))
        return self._scene_prompt[1]

    def _introduction(self, row: int) -> str:
        """The persona is from training scenes other than this one, so that it gives no reply away."""
        corpus, name = self.corpus, self._character.name
        script, series = int(corpus.script[row]), self._character.collection
        if series == corpus.script_name[script]:  # a film
            series = corpus.script_title[script] or series
        prompt = f"You are {name}, a character in {series}. Reply as {name} would."
        persona = [line for line in self._personas.outside_scene(row, ()) if not self._is_blocked(line)]
        return "\n- ".join([f"{prompt} Some things that you have said:", *persona]) if persona else prompt
