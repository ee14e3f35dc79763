"""Characters, and the names by which users ask for them."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from dialogkit.errors import DialogkitError
from dialogkit.text import close_names

if TYPE_CHECKING:
    from dialogkit.corpus.store import Corpus
    from dialogkit.storage.arrays import Integers
    from dialogkit.storage.turns import Turns

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Character:
    name: str
    collection: str
    lines: int
    number: int  # its row among the corpus's speakers

    @property
    def full_name(self) -> str:
        return f"{self.name} ({self.collection})"


def characters_at(corpus: Corpus, rows: Integers | slice = slice(None)) -> Iterator[Character]:
    """Those who speak some of the corpus's turns, most lines first."""
    import numpy as np  # not at the top, since `--help` imports Character

    lines = np.bincount(corpus.speaker[rows])
    for number in np.argsort(-lines, kind="stable")[: np.count_nonzero(lines)].tolist():
        name, collection = corpus.speaker_name[number], corpus.speaker_collection[number]
        yield Character(name, collection, int(lines[number]), number)


def turns_by_script(turns: Turns, names: Sequence[str] = ()) -> dict[tuple[str, str], Counter[str]]:
    """For each name and collection, in order of first speech, how many turns it has in each script.

    With `names`, only for the speakers whom they may stand for, which is quicker.
    """
    import pyarrow as pa
    import pyarrow.compute as pc

    keys = [fold_name(name) for name in names]
    bare = {*keys, *(key[: bracket.start()] for key in keys for bracket in re.finditer(r" \(", key))}
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for batch in turns.batches(words=False):
        if bare:
            wanted = [name for name in batch["speaker"].unique().to_pylist() if fold_name(name) in bare]
            batch = batch.filter(pc.is_in(batch["speaker"], pa.array(wanted, pa.string())))
        groups = pa.table(batch).group_by(["script", "speaker"], use_threads=False)
        cast = groups.aggregate([([], "count_all")]).to_pydict()
        for script, speaker, count in zip(cast["script"], cast["speaker"], cast["count_all"], strict=True):
            counts[speaker, turns.scripts[script].collection][script] += count
    return counts


def characters_of(turns: Turns, names: Sequence[str] = ()) -> list[Character]:
    """Everyone who has a turn, or those whom `names` may stand for, most turns first."""
    cast = enumerate(turns_by_script(turns, names).items())
    characters = [Character(*who, scripts.total(), number) for number, (who, scripts) in cast]
    return sorted(characters, key=lambda character: -character.lines)


def fold_name(name: str) -> str:
    return " ".join(name.casefold().split())


class Roster:
    """Finds characters by name, in any case. "Ross (Friends)" names a collection too."""

    def __init__(self, characters: Iterable[Character]) -> None:
        self._by_name: dict[str, list[Character]] = {}
        for character in characters:
            for name in (character.name, character.full_name):
                self._by_name.setdefault(fold_name(name), []).append(character)

    def find(self, name: str) -> list[Character]:
        """Everyone of that name, in the order given."""
        return self._by_name.get(fold_name(name), [])

    def near(self, name: str) -> list[str]:
        """The names that an unknown one may stand for."""
        key = fold_name(name)
        spelling = {
            known: first.name if fold_name(first.name) == known else first.full_name
            for known, (first, *_) in self._by_name.items()
        }
        alike = [known for known in spelling if ("(" in known) == ("(" in key)]
        near = close_names(key, alike) + [known for known in alike if key in known.split()]
        return list(dict.fromkeys(spelling[known] for known in near))[:5]

    def named(self, name: str) -> list[Character]:
        if found := self.find(name):
            return found
        near = " or ".join(map(repr, self.near(name)))
        remedy = f"Did you mean {near}?" if near else "List them with: dialogkit speakers"
        raise DialogkitError(f"There is no speaker called {name[:100]!r}. {remedy}")


def warn_of_namesakes(characters: Iterable[Character]) -> None:
    """For a name that was taken to mean all who have it."""
    namesakes = list({character.collection: character for character in characters}.values())
    if len(namesakes) > 1:
        listed = ", ".join(f'"{character.full_name}"' for character in namesakes[:3])
        logger.warning(
            "%d collections have a %s, and this takes them all. For one, write the name as one of: %s%s",
            len(namesakes),
            namesakes[0].name,
            listed,
            ", ..." * (len(namesakes) > 3),
        )
