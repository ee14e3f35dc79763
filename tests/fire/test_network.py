import random
from dataclasses import replace

import numpy as np
import pytest
import torch

from dialogkit.corpus.examples import Example
from dialogkit.encoders.sentences import Encoder
from dialogkit.encoders.word_vectors import WordVectors
from dialogkit.fire import encodings
from dialogkit.fire.batching import Batch
from dialogkit.fire.conversation import Conversation
from dialogkit.fire.default.model import DefaultModel
from dialogkit.fire.encodings import Encodings
from dialogkit.fire.paper.model import PaperModel
from dialogkit.fire.scoring import score_examples
from dialogkit.fire.settings import resolve_settings
from dialogkit.fire.storage import procedure_for
from tests.fire import oracle

WORDS = ["i", "you", "like", "tea", "trains", "very", "much", "no", "why", "?", ".", "incomprehensibilities"]
TABLE_2 = {
    "FIRE": {},
    "one iteration": {"iterations": 1},
    "no filters": {"context_filter": False, "knowledge_filter": False},
    "Filter to C-R": {"knowledge_branch": False},
    "Filter to K-R": {"context_branch": False},
    "last words": {"keep_last_tokens": True},
}


@pytest.fixture(autouse=True)
def float32(monkeypatch):
    monkeypatch.setenv("DIALOGKIT_FLOAT32", "1")


def random_examples(seed=0, count=6, candidates=4):
    """Some run past each limit, and the first has no knowledge."""
    generator = random.Random(seed)

    def lines(size):
        return [
            " ".join(generator.choices([*WORDS, "unknöwn"], k=generator.randint(1, 9))) for _ in range(size)
        ]

    return [
        Example(lines(1 + number), lines(number), lines(candidates), generator.randrange(candidates), number)
        for number in range(count)
    ]


def paper_model(**changes):
    small = {"width": 12, "turns": 4, "turn_tokens": 7, "entries": 3, "entry_tokens": 5, "gamma": 0.5}
    settings = resolve_settings({"preset": "paper"} | small | changes, "personas")
    torch.manual_seed(0)
    model = PaperModel(settings, WordVectors(WORDS, torch.randn(len(WORDS), 10).numpy())).eval()
    with torch.no_grad():
        model.gate.matrix.normal_(std=4)
    return model


@pytest.fixture(params=["paper", "default"])
def model(request, tiny_encoder):
    if request.param == "paper":
        return paper_model()
    torch.manual_seed(0)
    model = DefaultModel(resolve_settings({"width": 16}, "personas"), Encoder.load(tiny_encoder)).eval()
    with torch.no_grad():  # the layers that start at zero would hide what lies under them
        for weight in model.parameters():
            weight += 0.05 * torch.randn_like(weight)
    return model


def encoded(model, examples):
    batch = Batch.of(examples, model.settings, model.device)
    return model.encode(batch.turns), model.encode(batch.entries, as_entries=True), batch.rows


@pytest.mark.parametrize("changes", TABLE_2.values(), ids=TABLE_2)
def test_scores_and_gradients_are_those_of_the_padded_equations(changes):
    model, examples = paper_model(**changes), random_examples()
    torch.testing.assert_close(model(*encoded(model, examples)), oracle.scores(model, examples))

    weights = model.trained_weights()
    losses = procedure_for(model).loss(examples, 0), oracle.loss(model, examples)
    torch.testing.assert_close(*losses)
    fast, plain = (
        torch.autograd.grad(loss, list(weights.values()), materialize_grads=True) for loss in losses
    )
    torch.testing.assert_close(dict(zip(weights, fast, strict=True)), dict(zip(weights, plain, strict=True)))


def test_the_paper_preset_has_the_published_size():
    settings = resolve_settings({"preset": "paper"}, "personas")
    model = PaperModel(settings, WordVectors(WORDS, np.zeros((len(WORDS), 400), np.float32)))
    assert model.encoder.lstm.input_size == 550
    assert model.fire.iterations[0].hidden[1].in_features == 3200
    assert 12e6 < sum(weight.numel() for weight in model.trained_weights().values()) < 14e6


@pytest.mark.parametrize("seed", range(3))
def test_no_score_depends_on_the_batch_or_the_order_of_candidates(model, seed):
    examples = random_examples(seed)
    together = model(*encoded(model, examples))
    for number, example in enumerate(examples):
        alone = model(*encoded(model, [replace(example, candidates=example.candidates[::-1])]))
        torch.testing.assert_close(alone[:, 0].flip(-1), together[:, number], atol=1e-4, rtol=1e-5)


def test_examples_with_fewer_candidates_are_scored_as_if_alone(model):
    examples = [*random_examples(0, 3, candidates=2), *random_examples(1, 3, candidates=60)]
    for example, scores in zip(examples, score_examples(model, examples), strict=True):
        np.testing.assert_allclose(scores.full, score_examples(model, [example])[0].full, atol=2e-3)
        assert np.exp(scores.full).sum() == pytest.approx(1, abs=1e-4)


def test_the_gate_gets_a_gradient(model):
    procedure_for(model).loss(random_examples(), 0).backward()
    assert model.gate.matrix.grad.abs().sum() > 0


def test_the_gate_keeps_some_entries_and_drops_others():
    model = paper_model()
    turns, entries, rows = encoded(model, random_examples())
    kept = model.gate(model.relevance(turns, entries, rows), rows.context >= 0)[rows.knowledge >= 0]
    assert set(kept.tolist()) == {0.0, 1.0}


@pytest.mark.parametrize(("gamma", "matters"), [(0.0, True), (1.0, False)])
def test_what_a_dropped_entry_says_cannot_reach_the_score(gamma, matters):
    model = paper_model(gamma=gamma, context_filter=False)
    tea, trains = (
        model(*encoded(model, [Example(["why ?"], [f"i like {thing}"], ["tea .", "trains ."])]))
        for thing in ("tea", "trains")
    )
    assert tea.isfinite().all()
    assert (not torch.equal(tea, trains)) == matters


def test_a_batch_with_no_knowledge_trains(model):
    procedure_for(model).loss([replace(example, knowledge=()) for example in random_examples()], 0).backward()
    assert all(weight.grad.isfinite().all() for weight in model.parameters() if weight.grad is not None)


def test_recurrent_layers_may_give_float16_as_they_do_on_cuda(model):
    examples = random_examples()
    expected = model(*encoded(model, examples))

    def halved(layer, inputs, result):
        outputs, state = result
        return outputs.half(), tuple(part.half() for part in state) if isinstance(
            state, tuple
        ) else state.half()

    for layer in model.modules():
        if isinstance(layer, torch.nn.RNNBase):
            layer.register_forward_hook(halved)
    with torch.autocast("cpu", torch.bfloat16):
        scores = model(*encoded(model, examples))
        loss = procedure_for(model).loss(examples, 0)
    loss.backward()
    torch.testing.assert_close(scores, expected, atol=0.3, rtol=0.05)
    assert all(weight.grad.isfinite().all() for weight in model.parameters() if weight.grad is not None)


def test_every_mask_holds_in_float16():
    model, examples = paper_model(gamma=0.0), random_examples()
    with torch.autocast("cpu", torch.float16):
        scores = model(*encoded(model, examples))
    torch.testing.assert_close(scores, oracle.scores(model, examples), atol=0.02, rtol=0.02)


def fits(model, knowledge, candidates=("i like tea .", "no trains .", "why ?")):
    live = Conversation(model, Encodings(model), ["you like tea ?", "very much ."], knowledge)
    with model.inference():
        references = model.encode(WORDS)
    return live.grounding(), live.fit(candidates, references)


@pytest.mark.parametrize("gamma", [0.0, 1.0])
def test_an_entry_is_shown_as_dropped_just_where_it_has_no_part_in_the_scores(model, gamma):
    model.gate.gamma = gamma
    knowledge = [f"{first} {second}" for first in WORDS[:5] for second in WORDS[5:10]]
    grounding, scores = fits(model, knowledge)
    assert set(grounding.verdicts) == {"dropped", "kept in part" if gamma else "kept"}
    kept = [entry for entry, is_kept in zip(grounding.entries, grounding.kept, strict=True) if is_kept]
    assert fits(model, kept)[1] == pytest.approx(scores, abs=1e-6)
    for entry in kept:
        assert fits(model, [other for other in kept if other != entry])[1] != pytest.approx(scores, rel=1e-6)


def test_a_live_conversation_ranks_as_an_evaluation_does(model):
    del model.fire.iterations[1:]  # several are each normalised: there by the candidates, here by references
    candidates = random_examples(candidates=8)[0].candidates
    (scored,) = score_examples(
        model, [Example(["you like tea ?", "very much ."], ["i like tea"], candidates)]
    )
    log_odds = 2 * torch.tensor(fits(model, ["i like tea"], candidates)[1]).logit()
    np.testing.assert_allclose(log_odds.log_softmax(0), scored.full, atol=1e-3)


def test_knowledge_is_encoded_once_and_its_cache_is_bounded(model, monkeypatch):
    monkeypatch.setattr(encodings, "_REMEMBERED_VECTORS", 4)
    cache, encode, encoded_texts = Encodings(model), model.encode, []
    monkeypatch.setattr(
        model, "encode", lambda texts, **kind: encoded_texts.extend(texts) or encode(texts, **kind)
    )
    for entries in (WORDS[:6], WORDS[1:7], WORDS[6:9], WORDS[:2]):
        torch.testing.assert_close(cache.entry_vectors(entries), encode(entries, as_entries=True).vectors)
    assert encoded_texts == WORDS[:9] + WORDS[:2]
