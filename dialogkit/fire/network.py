"""FIRE over encoded sentences: equations 1 to 14 of Gu et al. (2020).

Shapes: E examples, N candidates, U utterances, K entries, L tokens, D width. N is 1 for as long as a value is
the same for all candidates, so that it is computed once.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from dialogkit.encoders.devices import exact_arithmetic, masked
from dialogkit.fire.layers import Passage, run_recurrent
from dialogkit.fire.settings import Settings

_HIDDEN_WIDTH = 256
_RECENT_TURNS = 2
_MATCH_SPREAD = 0.02


class Refer(nn.Module):
    """Equations 1 to 5, in both directions from one attention matrix."""

    def __init__(self, width: int, scale: float) -> None:
        super().__init__()
        self.compress = nn.Linear(4 * width, width)
        self.scale = scale

    @torch.no_grad()
    def attend_to_matches(self) -> None:
        """Start each output with a share of x · x̃, which random weights take hundreds of steps to find."""
        of_products = self.compress.weight.chunk(4, dim=1)[-1]
        of_products += _MATCH_SPREAD * torch.randn_like(of_products[:, :1])

    def forward(self, a: Passage, b: Passage) -> tuple[Tensor, Tensor]:
        # [x; x̃; x − x̃; x ⊙ x̃]·W = x(W1 + W3) + x̃(W2 − W3) + (x ⊙ x̃)W4
        w1, w2, w3, w4 = self.compress.weight.chunk(4, dim=1)
        own_weight, aligned_weight = w1 + w3, w2 - w3

        def refer(x: Tensor, other: Passage, scores: Tensor) -> Tensor:
            real = other.mask[:, :, None]
            attention = masked(scores, ~real).softmax(-1).to(x.dtype) * real  # 1
            aligned = _product(attention, other.tokens)  # 2
            if other.tokens.numel() < aligned.numel():  # project whichever side has fewer tokens
                enhanced = _product(attention, functional.linear(other.tokens, aligned_weight))
            else:
                enhanced = functional.linear(aligned, aligned_weight)
            enhanced += functional.linear(x, own_weight, self.compress.bias)
            enhanced += functional.linear(x * aligned, w4)
            return enhanced.relu_() + x  # 3 and 4

        scores = _product(b.tokens, a.tokens.mT) * self.scale  # [E, N, Lb, La]
        return refer(a.tokens, b, scores.mT), refer(b.tokens, a, scores)


def _product(left: Tensor, right: Tensor) -> Tensor:
    """`left @ right`, without copying a `right` that all candidates share."""
    if right.shape[1] == 1:
        return (left.flatten(1, 2) @ right[:, 0]).view(*left.shape[:3], -1)
    return left @ right


class Gate(nn.Module):
    """Equations 7 to 9: which entries bear on the conversation."""

    def __init__(self, matrix: Tensor, gamma: float, offset: float = 0.0) -> None:
        super().__init__()
        self.matrix = nn.Parameter(matrix)
        self.gamma = gamma
        self.offset = offset

    def relevance(self, utterances: Tensor, entries: Tensor) -> Tensor:
        """[E, U, D] and [E, K, D] to s_mn, [E, U, K]."""
        projected = (utterances @ self.matrix).float()
        with exact_arithmetic(entries.device):
            return projected @ entries.float().mT + self.offset

    def forward(self, relevance: Tensor, is_utterance: Tensor) -> Tensor:
        """1 for an entry that passes and 0 for one that does not, [E, K]."""
        chance = masked(relevance, ~is_utterance[..., None]).amax(1).sigmoid()  # 8
        passed = (chance > self.gamma) | (self.gamma == 0)  # 9
        # The sign in equation 9 has no gradient, so the sigmoid's is passed straight through it.
        return passed + (chance - chance.detach())


def closest_entries(relevance: Tensor, is_utterance: Tensor, is_entry: Tensor) -> Tensor:
    """The entries' places, [E, K], by relevance to the latest turns: the order to read long knowledge in."""
    recent = masked(relevance, ~is_utterance[..., None])[:, :_RECENT_TURNS].amax(1)
    return masked(recent, ~is_entry).argsort(dim=1, descending=True, stable=True)


class ContextAggregation(nn.Module):
    """Pools each utterance, then reads the utterances in order with a BiLSTM."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.lstm = nn.LSTM(2 * width, width // 2, batch_first=True, bidirectional=True)
        self.dropout = nn.Dropout(dropout)

    def forward(self, context: Passage) -> Tensor:
        utterances, present = context.pool_sentences()  # [E, N, U, 2D], newest first
        examples, candidates, most = utterances.shape[:3]
        counts = present.sum(-1).expand(examples, candidates).flatten()
        ages = counts[:, None] - 1 - torch.arange(most, device=counts.device)
        rows = torch.arange(len(counts), device=counts.device)[:, None] * most + ages.clamp(min=0)
        in_order = functional.embedding(rows, utterances.flatten(0, 2))
        outputs, last = run_recurrent(self.lstm, in_order, counts)
        highest = masked(self.dropout(outputs), ages[..., None] < 0).amax(1)
        return torch.cat([highest, last], -1).view(examples, candidates, -1)


class KnowledgeAggregation(nn.Module):
    """Pools each entry, then weighs the entries by attention."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.score = nn.Linear(2 * width, 1)

    def forward(self, knowledge: Passage) -> Tensor:
        entries, present = knowledge.pool_sentences()  # [E, N, K, 2D]
        weights = masked(self.score(entries)[..., 0].relu(), ~present).softmax(-1) * present
        return torch.sum(weights[..., None] * entries, 2)


class Sides(NamedTuple):
    """What a branch matches."""

    source: Passage  # the context or the knowledge
    response: Passage


class Branch(nn.Module):
    """Matches the response with the context (equations 10 and 11) or the knowledge (12 and 13)."""

    def __init__(self, refer: Refer, aggregate: nn.Module) -> None:
        super().__init__()
        self.refer = refer
        self.aggregate = aggregate

    def forward(self, sides: Sides, first_input: Sides | None) -> tuple[Sides, Tensor]:
        """The sides after they have referred to each other, and their features, [E, N, 4D]."""
        source, response = self.refer(sides.source, sides.response)
        if first_input:  # it is added again from the second iteration on
            source, response = source + first_input.source.tokens, response + first_input.response.tokens
        sides = Sides(sides.source.with_tokens(source), sides.response.with_tokens(response))
        return sides, torch.cat([self.aggregate(sides.source), sides.response.pool()], -1)


class Iteration(nn.Module):
    """One round of referring in each branch, and the score that it gives: equations 10 to 14."""

    def __init__(self, settings: Settings, scale: float) -> None:
        super().__init__()
        width, dropout = settings.width, settings.dropout
        self.branches = nn.ModuleDict()
        if settings.context_branch:
            self.branches["context"] = Branch(Refer(width, scale), ContextAggregation(width, dropout))
        if settings.knowledge_branch:
            self.branches["knowledge"] = Branch(Refer(width, scale), KnowledgeAggregation(width))
        self.hidden = nn.Sequential(
            nn.Dropout(dropout),
            nn.Linear(4 * width * len(self.branches), _HIDDEN_WIDTH),
            nn.ReLU(),
            nn.Dropout(dropout),
        )
        self.output = nn.Linear(_HIDDEN_WIDTH, settings.outputs)

    def forward(
        self, sides: dict[str, Sides], first_inputs: dict[str, Sides]
    ) -> tuple[dict[str, Sides], Tensor]:
        """Each branch's sides for the next iteration, and this one's scores, [E, N, outputs]."""
        referred, features = {}, {}
        for name, branch in self.branches.items():
            referred[name], features[name] = branch(sides[name], first_inputs.get(name))
        return referred, self.output(self.hidden(torch.cat([*features.values()], -1)))  # 14


class Fire(nn.Module):
    def __init__(self, settings: Settings, scale: float = 1.0) -> None:
        super().__init__()
        self.settings = settings
        self.filter = Refer(settings.width, scale)
        self.iterations = nn.ModuleList(Iteration(settings, scale) for _ in range(settings.iterations))

    def forward(self, context: Passage, knowledge: Passage, passed: Tensor, responses: Passage) -> Tensor:
        """Each iteration's scores, [iterations, E, N, outputs]. `passed` is the gate's output."""
        filtered_context, filtered_knowledge = self.filter(context, knowledge)  # 5 and 6
        if self.settings.context_filter:
            context = context.with_tokens(filtered_context)
        if self.settings.knowledge_filter:
            by_token = passed.gather(1, knowledge.sentence[:, 0].clamp(max=passed.shape[1] - 1))  # [E, L]
            by_token = by_token[:, None, :, None].to(filtered_knowledge.dtype)
            knowledge = knowledge.with_tokens(filtered_knowledge * by_token)  # 9

        sides = first_inputs = {
            "context": Sides(context, responses),
            "knowledge": Sides(knowledge, responses),
        }
        scores: list[Tensor] = []
        for iteration in self.iterations:
            sides, score = iteration(sides, first_inputs if scores else {})
            scores.append(score)
        return torch.stack(scores).float()
