"""The default preset's first stage: a score that is cheap enough for every response of a batch.

Shapes: E examples, U utterances, K entries, S sentences, R responses, T response tokens, H encoder width.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from dialogkit.devices import exact_arithmetic
from dialogkit.encoder import Sentences
from dialogkit.fire.batching import Rows, compact
from dialogkit.fire.layers import MASKED, run_recurrent
from dialogkit.fire.settings import Settings

_POSITIONS = 48
_STYLE_WIDTH = 64
_SHARPNESS = 16.0  # of the smooth maximum over the tokens that a response token may match
_SOURCES = 4  # the last utterance, the speaker's own turns, the partner's, and the knowledge


class FirstStage(nn.Module):
    def __init__(self, encoder_width: int, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        self.speaker = nn.Parameter(torch.zeros(2, encoder_width))
        self.position = nn.Parameter(torch.zeros(_POSITIONS, encoder_width))
        self.history = nn.GRU(encoder_width, 256, batch_first=True)
        self.from_history = nn.Linear(256, encoder_width)
        self.from_last = nn.Linear(encoder_width, encoder_width, bias=False)
        self.style = nn.Linear(encoder_width, _STYLE_WIDTH)
        self.matching = nn.Linear(encoder_width, settings.width, bias=False)
        self.token_weights = nn.Linear(encoder_width, _SOURCES + 1)
        for layer in (self.from_history, self.from_last):
            nn.init.zeros_(layer.weight)
        # These few numbers have far to go, so they get a higher learning rate.
        self.scalars = nn.ParameterDict(
            {
                "recency": -0.7 * torch.arange(settings.turns).float(),
                "match_recency": torch.zeros(settings.turns),
                "match_floor": torch.full((_SOURCES,), 0.1),
                "entry_relevance": torch.zeros(2),
                "sentence_scale": torch.tensor(2.7),
                "style_scale": torch.tensor(1.0),
                "match_scale": torch.tensor([1.5, 1.0, 1.0, 1.8, 1.0]),
            }
        )

    def context_vector(self, turns: Sentences, rows: Rows) -> Tensor:
        """Its product with a response's vector is the score by sentence, [E, H]."""
        real = rows.context >= 0
        utterances = functional.embedding(rows.context.clamp(min=0), turns.vectors)  # [E, U, H]
        most = real.shape[1]
        weights = self.scalars["recency"][:most].masked_fill(~real, MASKED).softmax(-1)

        counts = real.sum(1)
        ages = (counts[:, None] - 1 - torch.arange(most, device=real.device)).clamp(min=0)
        in_order = functional.embedding(rows.context.gather(1, ages), turns.vectors)
        _, history = run_recurrent(
            self.history, 10 * in_order + functional.embedding(ages % 2, self.speaker), counts
        )

        vector = (weights[..., None] * utterances).sum(1) + self.from_last(utterances[:, 0])
        vector = (
            vector + 0.3 * self.from_history(history) + self.position[rows.position.clamp(max=_POSITIONS - 1)]
        )
        scale: Tensor = self.scalars["sentence_scale"].exp() * self.settings.context_branch
        return functional.normalize(vector.float(), dim=-1) * scale

    def forward(
        self, turns: Sentences, entries: Sentences, rows: Rows, relevance: Tensor, responses: Tensor
    ) -> Tensor:
        """The score of each of `responses` (rows of `turns`) for each example, [E, R]."""
        real = rows.context >= 0
        ages = torch.arange(real.shape[1], device=real.device)
        own, partner = real & (ages % 2 == 1), real & (ages % 2 == 0)

        # By sentence: what is talked about, and how the speaker writes.
        context = self.context_vector(turns, rows)
        style = functional.normalize(self.style(turns.tokens[turns.starts]).float(), dim=-1)
        own_style = (functional.embedding(rows.context.clamp(min=0), style) * own[..., None]).sum(1)
        own_style = own_style / own.sum(1, keepdim=True).clamp(min=1) * self.settings.context_branch
        with exact_arithmetic(real.device):
            score = context @ turns.vectors[responses].T
            score = score + own_style @ style[responses].T * self.scalars["style_scale"].exp().square()

        # By token: how well each response token is matched in each source.
        keys = self._keys(turns.tokens)
        response_rows = turns.token_rows(responses)
        queries = keys.index_select(0, response_rows) * _SHARPNESS
        recency = (4 * self.scalars["match_recency"][: len(ages)]).exp()
        shares = torch.stack([(real & (ages == 0)).float(), own * recency, (partner & (ages > 0)) * recency])
        in_context = _affinity(keys, turns, rows.context, shares, queries) * self.settings.context_branch

        seen = torch.stack([relevance.masked_fill(~real[..., None], MASKED).amax(1), relevance[:, 0]], -1)
        entry_shares = (seen * self.scalars["entry_relevance"]).sum(-1).clamp(-12, 12).exp() * (
            rows.knowledge >= 0
        )
        in_knowledge = _affinity(
            self._keys(entries.tokens), entries, rows.knowledge, entry_shares[None], queries
        )

        floor = (_SHARPNESS * self.scalars["match_floor"]).exp()[:, None, None]
        affinity = (
            torch.cat([in_context, in_knowledge * self.settings.knowledge_branch]) + floor
        )  # [sources, E, T]
        matches = torch.cat([affinity, affinity.sum(0, keepdim=True)]).log() / _SHARPNESS

        owners = torch.repeat_interleave(turns.lengths[responses])
        weights = self.token_weights(turns.tokens).float().index_select(0, response_rows).clamp(-20, 20).exp()
        weights = (
            weights / weights.new_zeros(len(responses), _SOURCES + 1).index_add(0, owners, weights)[owners]
        )
        by_token = (matches * (weights * self.scalars["match_scale"].exp()).T[:, None]).sum(0)  # [E, T]
        return score.index_add(1, owners, by_token)

    def _keys(self, tokens: Tensor) -> Tensor:
        return functional.normalize(self.matching(tokens).float(), dim=-1)


def _affinity(keys: Tensor, sentences: Sentences, rows: Tensor, shares: Tensor, queries: Tensor) -> Tensor:
    """The sum of exp(key · query) over each example's sentences, weighted by `shares`: [sources, E, T].

    Its logarithm is a smooth maximum. Unlike a maximum it can be taken once per distinct sentence, and then
    dealt out to the examples by a matrix product.
    """
    used, rows = compact(rows)
    by_token = (keys.index_select(0, sentences.token_rows(used)) @ queries.T).exp_()
    members = torch.arange(len(used), device=rows.device)[:, None] == torch.repeat_interleave(
        sentences.lengths[used]
    )
    by_sentence = members.to(by_token.dtype) @ by_token  # [S, T]
    dealt = shares.new_zeros(*shares.shape[:2], len(used)).scatter_add(
        2, rows.clamp(min=0).expand_as(shares), shares
    )
    return (dealt @ by_sentence).float()
