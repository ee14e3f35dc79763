"""A trained model facing one live conversation at a time."""

import math
from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor

from dialogkit.encoders.sentences import Sentences
from dialogkit.fire.batching import Rows
from dialogkit.fire.encodings import Encodings
from dialogkit.fire.explanation import Grounding
from dialogkit.fire.model import Model
from dialogkit.fire.network import closest_entries
from dialogkit.fire.scoring import SHORTLIST, log_odds
from dialogkit.storage.arrays import Floats

_ENTRIES_READ, _ENTRIES_SHOWN = 12, 20  # the closest to the last two turns
# A fit of 0.5 is a line that is 20 times as likely here as a random one. Each further e² is one more logit.
_EVEN_FIT, _FIT_TEMPERATURE = math.log(20), 2.0


class Conversation:
    """A history and its knowledge, encoded."""

    def __init__(
        self, model: Model, encodings: Encodings, history: Sequence[str], knowledge: Sequence[str]
    ) -> None:
        self._model, self._encodings, settings = model, encodings, model.settings
        self._utterances = list(history[-settings.turns :])
        with model.inference():
            self._turns = encodings.turns(self._utterances)
            if len(knowledge) > _ENTRIES_SHOWN:
                shown = self._closest(self._relevance_of(encodings.entry_vectors(knowledge)), _ENTRIES_SHOWN)
                knowledge = [knowledge[place] for place in shown]
            self._shown = list(knowledge)
            entries = encodings.entries(tuple(knowledge))
            self._relevance = self._relevance_of(entries.vectors[: len(knowledge)])
            reads_knowledge = settings.knowledge_branch or settings.context_filter
            self._read = self._closest(
                self._relevance, min(_ENTRIES_READ, settings.entries) * reads_knowledge
            )
            self._entries = entries.select(self._row(self._read or [0])[0])
        newest_first = self._row(range(len(self._utterances))).flip(1)
        entry_rows = self._row(range(len(self._read)) or [-1])
        self._rows = Rows(newest_first, entry_rows, newest_first[:, :1], self._row([len(history)])[0])

    def _row(self, numbers: Sequence[int]) -> Tensor:
        return torch.tensor([list(numbers)], device=self._model.device)

    def _relevance_of(self, entry_vectors: Tensor) -> Tensor:
        return self._model.gate.relevance(self._turns.vectors.flip(0)[None], entry_vectors[None])

    def _closest(self, relevance: Tensor, count: int) -> list[int]:
        real = torch.ones_like(relevance, dtype=torch.bool)
        return sorted(closest_entries(relevance, real.all(2), real.all(1))[0, :count].tolist())

    @property
    def last_line_vector(self) -> Floats:
        return self._turns.vectors[-1].cpu().numpy()

    def entry_vectors(self) -> dict[str, Floats]:
        """Those of the entries that are read."""
        vectors = self._entries.vectors.cpu().numpy()
        return {self._shown[place]: vectors[row] for row, place in enumerate(self._read)}

    def context_vector(self) -> Floats:
        """Of unit length: the first stage's guess at the response's vector."""
        with self._model.inference():
            return self._model.context_vector(self._turns, self._rows)[0].cpu().numpy()

    def grounding(self) -> Grounding:
        with self._model.inference():
            passed = self._model.gate(self._relevance, self._rows.context >= 0)[0] > 0.5
            passed |= not self._model.settings.knowledge_filter
            relevance = self._relevance[0].flip(0).sigmoid().tolist()
        kept = [place in self._read for place in range(len(self._shown))]
        return Grounding.of(self._utterances, self._shown, relevance, kept, passed.tolist())

    def fit(self, candidates: Sequence[str], references: Sentences) -> list[float]:
        """From 0 to 1, and the same for a candidate whatever the others are."""
        model, odds = self._model, []
        with model.inference():
            for start in range(0, len(candidates), SHORTLIST):
                encoded = self._encodings.turns(candidates[start : start + SHORTLIST])
                turns = Sentences.join([self._turns, encoded, references])
                places = self._row(range(len(self._utterances), len(turns.lengths)))
                rows = replace(self._rows, candidates=places)
                odds.append(log_odds(model, turns, self._entries, rows, len(references.lengths))[0])
            return ((torch.cat(odds) - _EVEN_FIT) / _FIT_TEMPERATURE).sigmoid().tolist()
