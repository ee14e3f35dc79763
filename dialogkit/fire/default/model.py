"""FIRE over a pretrained encoder, adding to the score of a first stage."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from dialogkit.corpus.examples import Dialogues
from dialogkit.encoders.sentences import Encoder, Sentences
from dialogkit.fire.batching import Rows, compact
from dialogkit.fire.default.first_stage import FirstStage
from dialogkit.fire.default.word_matches import Seen, WordMatches
from dialogkit.fire.layers import Passage
from dialogkit.fire.model import Model
from dialogkit.fire.network import Fire, Gate, closest_entries
from dialogkit.fire.settings import Settings

# Untrained, the gate goes by the cosine of an utterance and an entry.
_GATE_SLOPE, _UNDECIDED_COSINE = 8.0, 0.25
_TURN_AGE_SPREAD = 0.1
_RARITY_EXAMPLES = 30_000


class DefaultModel(Model):
    encoder: Encoder
    has_first_stage = True

    def __init__(self, settings: Settings, encoder: Encoder) -> None:
        super().__init__()
        self.settings = settings
        self.encoder = encoder
        encoder.transformer.get_input_embeddings().requires_grad_(False)
        for name, module in encoder.named_modules():
            if isinstance(module, nn.Dropout):
                module.p = settings.dropout if name.endswith("embeddings.dropout") else 0.0
            elif name.endswith(".pooler"):
                module.requires_grad_(False)

        width = settings.width
        self.first_stage = FirstStage(encoder.width, encoder.token_width, settings)
        self.gate = Gate(
            _GATE_SLOPE * torch.eye(encoder.width), settings.gamma, offset=-_GATE_SLOPE * _UNDECIDED_COSINE
        )
        self.narrow = nn.Sequential(nn.Linear(encoder.token_width, width), nn.LayerNorm(width))
        self.turn_age = nn.Parameter(_TURN_AGE_SPREAD * torch.randn(settings.turns + 1, width))
        self.fire = Fire(settings, scale=2 / math.sqrt(width))
        for iteration in self.fire.iterations:  # so that training starts from the first stage's order
            nn.init.zeros_(iteration.get_parameter("output.weight"))
        self.word_matches = WordMatches(encoder.transformer.get_input_embeddings().num_embeddings, width)

    @classmethod
    def untrained(cls, settings: Settings, dialogues: Dialogues) -> Self:
        model = cls(settings, Encoder.load(settings.encoder))
        responses = dialogues.some_responses(_RARITY_EXAMPLES, settings.seed)
        model.word_matches.begin(model.encoder.tokenize(responses, settings.turn_tokens))
        return model

    @classmethod
    def with_saved_encoder(cls, settings: Settings, folder: Path) -> Self:
        return cls(settings, Encoder.load(folder / "encoder"))

    @classmethod
    def with_frozen_encoder(cls, settings: Settings, folder: Path) -> Self:
        return cls(settings, Encoder.open(folder / "encoder", rough=True))

    def save_encoder(self, folder: Path) -> dict[str, Tensor]:
        self.encoder.save(folder / "encoder")
        return {name: w for name, w in self.state_dict().items() if not name.startswith("encoder.")}

    def frozen(self) -> Self:
        self.encoder.frozen(rough=True)
        return self.eval()

    def context_vector(self, turns: Sentences, rows: Rows) -> Tensor:
        return self.first_stage.context_vector(turns, rows)

    def first_scores(self, turns: Sentences, entries: Sentences, rows: Rows, relevance: Tensor) -> Tensor:
        responses, places = rows.candidates.unique(return_inverse=True)
        scores: Tensor = self.first_stage(turns, entries, rows, relevance, responses)
        return scores.gather(1, places)

    def referring_scores(self, turns: Sentences, entries: Sentences, rows: Rows, relevance: Tensor) -> Tensor:
        settings = self.settings
        read = closest_entries(relevance, rows.context >= 0, rows.knowledge >= 0)
        read = read[:, : settings.referred_entries or None]
        passed = self.gate(relevance, rows.context >= 0).gather(1, read)

        context = self._passage(turns, rows.context[:, None], settings.referred_context_tokens)
        context = context.plus(functional.embedding(context.sentence, self.turn_age))
        matches = self.word_matches
        seen = Seen(turns, entries, rows, len(matches.rarity), settings)

        def matched(sentences: Sentences, table: Tensor, max_tokens: int, weight: Tensor) -> Passage:
            ids, is_seen = seen.look_up(sentences, table, max_tokens)
            return self._passage(sentences, table, max_tokens).plus(matches(ids, is_seen, weight))

        entry_rows = rows.knowledge.gather(1, read)[:, None]
        knowledge = matched(entries, entry_rows, settings.referred_knowledge_tokens, matches.of_knowledge)
        responses = matched(turns, rows.candidates[..., None], 0, matches.of_response)
        scores: Tensor = self.fire(context, knowledge, passed, responses)
        return scores

    def _passage(self, sentences: Sentences, rows: Tensor, max_tokens: int) -> Passage:
        """At the layers' width. Their loss leaves the tokens' states to the first stage."""
        used, rows = compact(rows)
        states = sentences.halfway if self.settings.refer_halfway else sentences.tokens
        project, normalize = self.narrow
        projected = project(states.detach().index_select(0, sentences.token_rows(used)))
        tokens = normalize(projected.float()).to(projected.dtype)
        return Passage.of(
            replace(sentences, tokens=tokens, lengths=sentences.lengths[used]), rows, max_tokens
        )
