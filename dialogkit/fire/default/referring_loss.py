"""What FIRE's layers learn from in the default preset.

The first stage soon fits its training data, so layers that only corrected it would have nothing to learn.
They pick the response by themselves instead, and their score is a second opinion.
"""

import math

import torch
from torch import Tensor

from dialogkit.encoders.devices import masked
from dialogkit.fire.procedure import smoothed_loss
from dialogkit.fire.settings import Settings

# Of the layers' score beside the first stage's. On held-out dialogues, 0.5 to 1 do about equally well.
_REFERRING_WEIGHT = 0.75
_HARD_SHARE = 0.6  # of the negatives from the batch


def draw_negatives(scores: Tensor, barred: Tensor, count: int) -> Tensor:
    """Places in each row, [E, count]: first some that are drawn by their scores, then some drawn evenly."""
    count = min(count, scores.shape[1])
    hard = math.ceil(_HARD_SHARE * count)

    def draw(logits: Tensor, size: int) -> Tensor:
        gumbel = -torch.empty_like(logits).exponential_().log()  # the top few are then a draw by the softmax
        places = masked(logits + gumbel, barred).topk(size).indices
        return torch.where(barred.gather(1, places), places[:, :1], places)  # a small batch has too few

    return torch.cat([draw(scores.float(), hard), draw(torch.zeros_like(scores).float(), count - hard)], 1)


def referring_loss(referred: Tensor, settings: Settings) -> Tensor:
    """Of [iterations, E, N, outputs], for the response, then `draw_negatives`, then those on the topic."""
    from_batch = referred.shape[2] - settings.on_topic_negatives
    contests = [referred[:, :, :from_batch, 0] / _REFERRING_WEIGHT]
    if settings.on_topic_negatives:  # with one from the batch, or any line off the topic would seem right
        contests.append(torch.cat([referred[:, :, :1, 1], referred[:, :, from_batch - 1 :, 1]], -1))
    answers = referred.new_zeros(referred.shape[1], dtype=torch.long)
    losses = [smoothed_loss(scores, answers, settings.label_smoothing) for scores in contests]
    return torch.stack(losses).sum(0).mean()
