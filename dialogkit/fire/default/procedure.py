"""How the default preset is trained: on whole dialogues, with the rest of the batch as negatives."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from dialogkit.corpus.examples import Dialogues, Example, is_document
from dialogkit.corpus.on_topic import OnTopic
from dialogkit.encoders.devices import masked
from dialogkit.encoders.sentences import Sentences
from dialogkit.fire.batching import Batch, Rows
from dialogkit.fire.default.referring_loss import draw_negatives, referring_loss
from dialogkit.fire.model import Model
from dialogkit.fire.procedure import Procedure

_WARM_UP_STEPS, _LONGEST_WARM_UP_SHARE = 30, 0.1
_SCALAR_LEARNING_RATE = 1.5e-2
_REFRESH_STEPS, _MOST_ENCODED = 60, 20_000
_ON_TOPIC_POOL = 6000  # lines, drawn anew at each refresh
# A dialogue's own turns are such hard negatives that at full weight they would drown the others.
_SAME_DIALOGUE_LOG_WEIGHT = -1.5
# Left alone, the gate learns to pass everything. A penalty holds its mean score here, as most entries do not
# bear on most utterances.
_MEAN_RELEVANCE, _MEAN_RELEVANCE_PENALTY = -1.5, 0.05


class DefaultProcedure(Procedure):
    max_gradient_norm = 1.0
    validation_examples_per_minute = 200

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._encoded: dict[bool, dict[str, Sentences]] = {True: {}, False: {}}  # entries, and turns

    def _dialogues_per_batch(self, dialogues: Dialogues) -> int:
        return max(2, round(self.settings.batch * len(dialogues) / dialogues.epoch_size))

    def steps_per_epoch(self, dialogues: Dialogues) -> int:
        return max(1, len(dialogues) // self._dialogues_per_batch(dialogues))

    def batches(self, dialogues: Dialogues, epoch: int) -> Iterator[list[Example]]:
        # Whole dialogues, so that a sentence is encoded once and serves as context, response and negative.
        order = np.random.default_rng([self.settings.seed, epoch]).permutation(len(dialogues)).tolist()
        size, generator = self._dialogues_per_batch(dialogues), random.Random(f"{self.settings.seed} {epoch}")
        for step in range(self.steps_per_epoch(dialogues)):
            numbers = order[step * size : (step + 1) * size]
            examples = [
                example for number in numbers for example in dialogues.training_examples(number, epoch)
            ]
            if count := self.settings.on_topic_negatives:
                if step % _REFRESH_STEPS == 0:
                    pool = OnTopic(dialogues.some_responses(_ON_TOPIC_POOL, generator.getrandbits(32)))
                examples = [e.among([e.response, *pool.draw(count, e.context, generator)]) for e in examples]
            yield examples

    def loss(self, examples: Sequence[Example], step: int) -> Tensor:
        model = self.model
        batch = Batch.of([example.without_negatives() for example in examples], self.settings, model.device)
        turns = model.encode(batch.turns)
        if any(is_document(example.knowledge) for example in examples):
            entries = self._encode_seldom(batch.entries, step, as_entries=True)
        else:
            entries = model.encode(batch.entries, as_entries=True)
        # Every response of the batch is a candidate for every example, so the true ones lie on the diagonal.
        responses = batch.rows.candidates[:, 0]
        rows = replace(batch.rows, candidates=responses.expand(len(examples), -1))
        answers = torch.arange(len(examples), device=model.device)
        relevance = model.relevance(turns, entries, rows)
        scores = model.first_scores(turns, entries, rows, relevance)
        dialogue = torch.tensor([example.dialogue for example in examples], device=model.device)
        same_dialogue, same_response = dialogue[:, None] == dialogue, responses[:, None] == responses
        weighted = scores + self._log_weights(same_dialogue, same_response)
        loss = functional.cross_entropy(weighted, answers) + _drift_penalty(relevance, rows)

        # Referring costs far more, so it reads only some examples, each with a few negatives.
        auxiliary = torch.tensor([example.auxiliary for example in examples], device=model.device)
        some = (torch.rand(len(examples), device=model.device) + auxiliary).argsort()
        some = some[: self.settings.referred_examples]
        barred = same_dialogue | same_response
        negatives = draw_negatives(scores.detach()[some], barred[some], self.settings.negatives)
        candidates = responses[torch.cat([some[:, None], negatives], 1)]
        if count := self.settings.on_topic_negatives:
            texts = [text for number in some.tolist() for text in examples[number].candidates[-count:]]
            places = len(turns.lengths) + torch.arange(len(texts), device=model.device)
            turns = Sentences.join([turns, self._encode_seldom(texts, step, as_entries=False)])
            candidates = torch.cat([candidates, places.view(len(some), -1)], 1)
        referred = model.referring_scores(
            turns, entries, replace(rows.take(some), candidates=candidates), relevance[some]
        )
        return loss + referring_loss(referred, self.settings)

    def _log_weights(self, same_dialogue: Tensor, same_response: Tensor) -> Tensor:
        """How much each example's response counts as a negative for each other example, [E, E]."""
        # An earlier turn stands in the context word for word, and would teach that a match is bad.
        later = same_dialogue.triu(1) & self.settings.same_dialogue_negatives
        barred = (same_dialogue & ~later) | same_response
        return masked(later * _SAME_DIALOGUE_LOG_WEIGHT, barred).fill_diagonal_(0)

    def _encode_seldom(self, texts: list[str], step: int, *, as_entries: bool) -> Sentences:
        """With no gradient. Documents and on-topic lines recur, and would take most of a step."""
        cache = self._encoded[as_entries]
        if step % _REFRESH_STEPS == 0 or len(cache) > _MOST_ENCODED:
            cache.clear()
        if new := [text for text in dict.fromkeys(texts) if text not in cache]:
            with torch.no_grad():
                cache.update(zip(new, self.model.encode(new, as_entries=as_entries).each(), strict=True))
        return Sentences.join([cache[text] for text in texts])

    def optimizer(self) -> torch.optim.Optimizer:
        rates = {
            "encoder.": self.settings.encoder_learning_rate,
            "first_stage.scalars.": _SCALAR_LEARNING_RATE,
            "": self.settings.learning_rate,
        }
        groups: dict[str, list[Tensor]] = {prefix: [] for prefix in rates}
        for name, weight in self.model.trained_weights().items():
            groups[next(prefix for prefix in rates if name.startswith(prefix))].append(weight)
        return torch.optim.AdamW(
            [{"params": groups[prefix], "lr": rate} for prefix, rate in rates.items()], fused=True
        )

    def rate_factor(self, step: int, fraction_done: float) -> float:
        warm_up = max((step + 1) / _WARM_UP_STEPS, fraction_done / _LONGEST_WARM_UP_SHARE)
        return min(warm_up, 1 - fraction_done)


def _drift_penalty(relevance: Tensor, rows: Rows) -> Tensor:
    real = (rows.context[:, :, None] >= 0) & (rows.knowledge[:, None] >= 0)
    drift = torch.sum((relevance - _MEAN_RELEVANCE) * real) / real.sum().clamp(min=1)
    return _MEAN_RELEVANCE_PENALTY * drift.square()
