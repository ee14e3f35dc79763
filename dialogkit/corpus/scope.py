"""The scripts and speakers that a command is limited to."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dialogkit.corpus.cast import Character, Roster, characters_of, fold_name, warn_of_namesakes
from dialogkit.errors import DialogkitError
from dialogkit.storage.arrays import Flags
from dialogkit.storage.turns import Turns
from dialogkit.text import did_you_mean


class Scope:
    """`scripts` and `characters` are None where any will do."""

    def __init__(
        self,
        scripts: Sequence[str],
        speakers: Sequence[str],
        stored: Mapping[str, tuple[str, str]],
        cast: Callable[[], Iterable[Character]],
    ) -> None:
        """`stored` has each script's collection and title, either of which names it too."""
        if isinstance(scripts, str) or isinstance(speakers, str):
            raise DialogkitError('Give scripts and speakers as lists, such as speakers=["Ada"].')
        self._stored = stored
        self.scripts = {script for name in scripts for script in self._scripts_named(name)} or None
        self.characters: list[Character] | None = None
        if speakers:
            roster, self.characters = Roster(cast()), []
            for name in speakers:
                namesakes = self.within_scripts(roster.named(name))
                warn_of_namesakes(namesakes)
                self.characters += namesakes

    @classmethod
    def of_turns(cls, turns: Turns, scripts: Sequence[str] = (), speakers: Sequence[str] = ()) -> Scope:
        stored = {script.name: (script.collection, script.title) for script in turns.scripts.values()}

        def cast() -> list[Character]:
            named = characters_of(turns, speakers)
            # An unknown name is compared with the whole cast.
            return named if all(map(Roster(named).find, speakers)) else characters_of(turns)

        return cls(scripts, speakers, stored, cast)

    def within_scripts(self, characters: list[Character]) -> list[Character]:
        if self.scripts is None:
            return characters
        collections = {self._stored[script][0] for script in self.scripts}
        return [character for character in characters if character.collection in collections]

    def holds(self, turns: pa.RecordBatch) -> Flags:
        held = np.ones(len(turns), bool)
        if self.scripts is not None:
            held &= np.asarray(pc.is_in(turns["script"], pa.array(self.scripts)))
        if self.characters is not None:
            held &= np.asarray(
                pc.is_in(turns["speaker"], pa.array([c.name for c in self.characters], "string"))
            )
            wanted = {(character.name, character.collection) for character in self.characters}
            scripts, speakers = (turns[name].filter(held).to_pylist() for name in ("script", "speaker"))
            held[held] = [
                (speaker, self._stored[script][0]) in wanted
                for script, speaker in zip(scripts, speakers, strict=True)
            ]
        return held

    def _scripts_named(self, name: str) -> list[str]:
        key, names = fold_name(name), {script: (script, *more) for script, more in self._stored.items()}
        if found := [script for script in names if key and key in map(fold_name, names[script])]:
            return found
        known = (known for some in names.values() for known in some if known)
        remedy = did_you_mean(name, known) or "A script's name is its file's, without the extension."
        raise DialogkitError(f"There is no script called {name[:100]!r}. {remedy}")
