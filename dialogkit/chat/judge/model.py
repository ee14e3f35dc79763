"""The judge: a language model that drafts replies and marks them. Its drafts are never said."""

from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from dialogkit.chat.judge.features import Situation, reply_features
from dialogkit.chat.judge.head import DATA, Head, learn_head
from dialogkit.chat.judge.line_memory import LineMemory
from dialogkit.encoders.devices import release_freed_memory
from dialogkit.encoders.language_model import LanguageModel
from dialogkit.encoders.sentences import Encoder
from dialogkit.progress import Progress
from dialogkit.storage.arrays import Floats
from dialogkit.storage.workspace import Draft, Kind, Workspace

TAUGHT_CONVERSATIONS = 400  # for a model whose head is not shipped
_VERSION = "1"  # of the way in which a model is read: a head that was taught in another is taught again
_DRAFTS, _DRAFT_TOKENS = 12, 10
# A head learns among mostly poor replies. This corrects its odds for the best lines of a real corpus.
_CORRECTION = np.array(
    [
        # To: sensible, specific
        [0.82, 0.81],  # from sensible
        [-0.12, 0.76],  # from specific
        [0.44, -0.38],  # from the logarithm of the number of words, up to _LONG_REPLY
        [-0.79, 0.94],  # from that of the number over _SHORT_REPLY: each further clause may go astray
        [0.07, -0.81],  # from being one word
        [0.12, 1.22],
    ],
    np.float32,
)
_SHORT_REPLY, _LONG_REPLY = 6, 8  # words
_DRAFTING_EXAMPLES = """Short everyday conversations.

A: do you play any sport
B: I swim a little.

A: I lost my keys this morning.
B: Oh no! Where?
A: On the bus, I think.
B: You should call the driver.

A: no way
B: It's true, I swear!
"""


@lru_cache(maxsize=1)  # a server loads its next bot beside the last, and both can share these
def _load(name: str, device: str | None) -> tuple[LanguageModel, Encoder]:
    release_freed_memory()  # what any training took
    return LanguageModel.load(name, device), Encoder.open(rough=True)


class Judge:
    def __init__(self, name: str, workspace: Workspace, device: str | None, progress: Progress) -> None:
        self.name = Path(name).name
        self._model, self.encoder = _load(name, device)
        memory = LineMemory(self.encoder)
        self.embed = memory.embed
        self._features = partial(reply_features, self._model, memory)
        path = DATA / f"{self._model.fingerprint}.safetensors"
        if not path.exists():

            def teach(draft: Draft) -> None:
                learn_head(self._features, TAUGHT_CONVERSATIONS, progress).save(draft.folder / path.name)

            place = Kind(f"index/judge/{self._model.fingerprint}", "dialogkit chat")
            inputs = {"model": self._model.fingerprint, "rules": _VERSION}
            path = workspace.open_fresh(place, inputs, teach).folder / path.name
        self._head = Head.load(path)

    def drafts(self, situation: Situation, seed: int = 0) -> list[str]:
        opening = _DRAFTING_EXAMPLES + ("\n" if situation.notes else "")
        return self._model.draft(opening + situation.transcript(), _DRAFTS, _DRAFT_TOKENS, seed)

    def log_odds(self, situation: Situation, replies: Sequence[str]) -> Floats:
        """[replies, 2]: that each makes sense, and that it is specific if it does."""
        lengths = np.array([len(reply.split()) or 1 for reply in replies])
        rough = self._head.log_odds(self._features(situation, replies))
        by_length = np.log([lengths.clip(max=_LONG_REPLY), (lengths / _SHORT_REPLY).clip(1)]).T
        terms = np.column_stack([rough, by_length, lengths == 1, np.ones(len(replies))])
        log_odds: Floats = terms.astype(np.float32) @ _CORRECTION
        return log_odds
