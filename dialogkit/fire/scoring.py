"""The one way that a model scores: against an example's other candidates, or against reference lines."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from dialogkit.corpus.examples import Example
from dialogkit.encoders.sentences import Sentences
from dialogkit.fire.batching import Batch, Rows, compact
from dialogkit.fire.model import Model
from dialogkit.progress import Progress, silent
from dialogkit.storage.arrays import Floats

SHORTLIST = 50  # of more candidates than this, only the best by sentence vector are read word by word
_OFF_THE_SHORTLIST = -1e4
_REFERRED_REFERENCES = 6
# A chat's candidates were found by their topic, so the output that tells such lines apart counts most.
_FIRST_STAGE_WEIGHT, _ON_TOPIC_WEIGHT = 0.5, 2.0
_HELD_SENTENCES = 24_000
_HELD_CANDIDATES = 5_000_000
_STEP_CANDIDATES = 160


@dataclass
class Scores:
    """An example's score for each candidate."""

    full: Floats
    first_stage: Floats | None  # the paper preset has none
    entries_kept: float  # the share that passed the gate, or NaN with no knowledge


def score_examples(model: Model, examples: Sequence[Example], progress: Progress = silent) -> list[Scores]:
    """Each candidate's log-probability among its example's. Each distinct sentence is encoded once."""
    scores: list[Scores] = []
    with model.eval().inference():
        for chunk in _chunks(examples):
            progress("Scoring", len(scores), len(examples))
            batch = Batch.of(chunk, model.settings, model.device)
            turns, entries = model.encode(batch.turns), model.encode(batch.entries, as_entries=True)
            size = max(1, _STEP_CANDIDATES // min(batch.rows.candidates.shape[1], SHORTLIST))
            for some in torch.arange(len(chunk), device=model.device).split(size):
                counts = [len(chunk[number].candidates) for number in some.tolist()]
                scores += _score(model, turns, entries, batch.rows.take(some), counts)
                progress("Scoring", len(scores), len(examples))
    return scores


def log_odds(model: Model, turns: Sentences, entries: Sentences, rows: Rows, references: int) -> Tensor:
    """How much likelier each candidate is than the mean of the last `references`, [E, N - references]."""
    relevance, count = model.relevance(turns, entries, rows), rows.candidates.shape[1] - references
    first = model.first_scores(turns, entries, rows, relevance)
    # FIRE's layers cost far more. They read a few references, and are taken to do the same to the rest.
    read = count + _REFERRED_REFERENCES
    added = model.referring_scores(
        turns, entries, replace(rows, candidates=rows.candidates[:, :read]), relevance
    )[..., -1]
    if model.settings.on_topic_negatives:
        first, added = _FIRST_STAGE_WEIGHT * first, _ON_TOPIC_WEIGHT * added
    usual = _log_mean_exp(first[:, count:]) + _log_mean_exp(added[..., count:])
    return _mean_over_iterations(first[:, :count] + added[..., :count] - usual)


def _mean_over_iterations(log_probabilities: Tensor) -> Tensor:
    """Section 4.6, as a logarithm so that unlikely candidates do not tie at zero."""
    return _log_mean_exp(log_probabilities, 0)[0]


def _log_mean_exp(scores: Tensor, dim: int = -1) -> Tensor:
    return scores.logsumexp(dim, keepdim=True) - math.log(scores.shape[dim])


def _chunks(examples: Sequence[Example]) -> Iterator[list[Example]]:
    chunk: list[Example] = []
    sentences: set[str] = set()
    widest = 0
    for example in examples:
        chunk.append(example)
        sentences.update(example.context[-1:], example.knowledge, example.candidates)
        widest = max(widest, len(example.candidates))
        if len(sentences) > _HELD_SENTENCES + widest or len(chunk) * widest > _HELD_CANDIDATES:
            yield chunk
            chunk, sentences, widest = [], set(), 0
    if chunk:
        yield chunk


def _score(
    model: Model, turns: Sentences, entries: Sentences, rows: Rows, counts: list[int]
) -> Iterator[Scores]:
    candidates = rows.candidates[:, : max(counts)]
    places = torch.arange(max(counts), device=model.device).expand_as(candidates)
    padding = places >= torch.tensor(counts, device=model.device)[:, None]
    unread = torch.zeros_like(candidates, dtype=torch.float32)
    if model.has_first_stage and max(counts) > SHORTLIST:
        by_vector = (model.context_vector(turns, rows) @ turns.vectors.T).float().gather(1, candidates)
        places = by_vector.masked_fill(padding, -math.inf).topk(SHORTLIST).indices
        unread = by_vector + _OFF_THE_SHORTLIST

    rows = replace(rows, candidates=candidates.gather(1, places))
    turns, entries, rows = _only_what_is_used(turns, entries, rows)
    relevance = model.relevance(turns, entries, rows)
    first = model.first_scores(turns, entries, rows, relevance)
    by_iteration = first + model.referring_scores(turns, entries, rows, relevance)[..., 0]
    full = _mean_over_iterations(
        by_iteration.masked_fill(padding.gather(1, places), -math.inf).log_softmax(-1)
    )
    first, full = (unread.scatter(1, places, scores).cpu() for scores in (first, full))

    is_entry = rows.knowledge >= 0
    kept = ((model.gate(relevance, rows.context >= 0) * is_entry).sum(1) / is_entry.sum(1)).tolist()
    for number, count in enumerate(counts):
        first_stage = first[number, :count].numpy() if model.has_first_stage else None
        yield Scores(full[number, :count].numpy(), first_stage, kept[number])


def _only_what_is_used(turns: Sentences, entries: Sentences, rows: Rows) -> tuple[Sentences, Sentences, Rows]:
    context, knowledge = (
        table[:, : max(1, int((table >= 0).sum(1).max()))] for table in (rows.context, rows.knowledge)
    )
    used_turns, renumbered = compact(torch.cat([context, rows.candidates], 1))
    used_entries, knowledge = compact(knowledge)
    context, candidates = renumbered.split([context.shape[1], rows.candidates.shape[1]], 1)
    return (
        turns.select(used_turns),
        entries.select(used_entries),
        Rows(context, knowledge, candidates, rows.position),
    )
