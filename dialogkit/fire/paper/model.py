"""FIRE as published: section 4 of Gu et al. (2020)."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

import torch
from torch import Tensor, nn

from dialogkit.corpus.examples import Dialogues
from dialogkit.encoders.devices import working_dtype
from dialogkit.encoders.sentences import Sentences
from dialogkit.encoders.word_vectors import WordVectors
from dialogkit.fire.batching import Rows
from dialogkit.fire.layers import Passage
from dialogkit.fire.model import Model
from dialogkit.fire.network import Fire, Gate, Refer
from dialogkit.fire.paper.encoder import PaperEncoder
from dialogkit.fire.paper.fixed_vectors import fixed_word_vectors
from dialogkit.fire.settings import Settings

_WORD2VEC_EXAMPLES = 200_000
_CPU_GROUP = 4  # examples of like length go through together, so that little is padding
_PASS_CANDIDATES = 50  # bounds the memory, however many there are


class PaperModel(Model):
    encoder: PaperEncoder

    def __init__(self, settings: Settings, vectors: WordVectors) -> None:
        super().__init__()
        self.settings = settings
        self.encoder = PaperEncoder(vectors, settings)
        self.gate = Gate(nn.init.xavier_uniform_(torch.empty(settings.width, settings.width)), settings.gamma)
        self.fire = Fire(settings)

    @classmethod
    def untrained(cls, settings: Settings, dialogues: Dialogues) -> Self:
        examples = dialogues.sample(_WORD2VEC_EXAMPLES)
        texts = (text for e in examples for text in (e.context[-1], e.response, *e.knowledge))
        model = cls(settings, fixed_word_vectors(list(dict.fromkeys(texts)), settings))
        for module in model.fire.iterations.modules():
            if isinstance(module, Refer):
                module.attend_to_matches()
        return model

    @classmethod
    def with_saved_encoder(cls, settings: Settings, folder: Path) -> Self:
        return cls(settings, WordVectors.load(folder))

    def save_encoder(self, folder: Path) -> dict[str, Tensor]:
        self.encoder.vectors.save(folder)
        return self.trained_weights()

    def encode(self, texts: Sequence[str], *, as_entries: bool = False) -> Sentences:
        sentences = super().encode(texts, as_entries=as_entries)
        return replace(sentences, tokens=sentences.tokens.to(working_dtype(self.device)))

    def referring_scores(self, turns: Sentences, entries: Sentences, rows: Rows, relevance: Tensor) -> Tensor:
        settings, passed = self.settings, self.gate(relevance, rows.context >= 0)

        def of_group(group: Tensor) -> Tensor:
            context = Passage.of(turns, rows.context[group, None], settings.referred_context_tokens)
            knowledge = Passage.of(entries, rows.knowledge[group, None], settings.referred_knowledge_tokens)
            parts = rows.candidates[group, :, None].split(_PASS_CANDIDATES, 1)
            return torch.cat(
                [self.fire(context, knowledge, passed[group], Passage.of(turns, p)) for p in parts], 2
            )

        order = (turns.lengths[rows.context] * (rows.context >= 0)).sum(1).argsort()
        groups = order.split(_CPU_GROUP if self.device.type == "cpu" else len(order))
        return torch.cat([of_group(group) for group in groups], 1)[:, order.argsort()]
