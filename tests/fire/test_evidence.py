"""What FIRE's layers read and learn from."""

import random
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
import torch

import dialogkit
from dialogkit.corpus.on_topic import OnTopic
from dialogkit.encoders.sentences import Encoder
from dialogkit.fire.default.model import DefaultModel
from dialogkit.fire.default.referring_loss import draw_negatives
from dialogkit.fire.default.word_matches import Seen
from dialogkit.fire.paper.fixed_vectors import fixed_word_vectors
from dialogkit.fire.settings import resolve_settings
from tests.fire.test_network import encoded, random_examples


@pytest.mark.parametrize("off", [None, "context_branch", "knowledge_branch"])
def test_a_token_is_seen_just_where_a_plain_search_finds_it(tiny_encoder, off):
    settings = resolve_settings({"width": 16} | ({off: False} if off else {}), "personas")
    model, examples = DefaultModel(settings, Encoder.load(tiny_encoder)).eval(), random_examples()
    turns, entries, rows = encoded(model, examples)
    seen = Seen(turns, entries, rows, len(model.word_matches.rarity), settings)
    _, found = seen.look_up(turns, rows.candidates[..., None], 0)

    def tokens_and_pairs(text):
        ids = model.encoder.tokenize([text], settings.turn_tokens)[0]
        return ids, list(pairwise([None, *ids]))

    for example, of_example in zip(examples, found, strict=True):
        said = example.context[::-1] if settings.context_branch else []
        sources = said[:1], said[1::2], said[2::2], example.knowledge if settings.knowledge_branch else []
        known = [
            {gram for text in texts for grams in tokens_and_pairs(text) for gram in grams}
            for texts in sources
        ]
        for candidate, of_candidate in zip(example.candidates, of_example, strict=True):
            expected = [
                [gram in source for gram in grams for source in known]
                for grams in zip(*tokens_and_pairs(candidate), strict=True)
            ]
            assert of_candidate[: len(expected)].tolist() == expected
    assert 0.05 < found.float().mean() < 0.95


def test_the_states_halfway_up_are_the_same_frozen_or_not(tiny_encoder, monkeypatch):
    monkeypatch.setenv("DIALOGKIT_FLOAT32", "1")
    texts = ["i like tea", "why ?", "no trains , very much"]
    trainable, frozen = Encoder.load(tiny_encoder), Encoder.open(tiny_encoder)
    with torch.no_grad():
        plain = [
            trainable.transformer(torch.tensor([ids]), output_hidden_states=True).hidden_states[1][0]
            for ids in trainable.tokenize(texts, 32)
        ]
        for encoder in (trainable, frozen):
            torch.testing.assert_close(encoder(texts).halfway, torch.cat(plain), atol=1e-5, rtol=1e-4)


def test_negatives_are_never_barred_and_the_first_follow_the_scores():
    torch.manual_seed(0)
    scores = torch.tensor([[0.0, 9.0, 6.0, 0.0, 0.0, 0.0, 0.0, 0.0]]).expand(500, -1)
    barred = torch.tensor([[True, True] + [False] * 6]).expand(500, -1)
    drawn = draw_negatives(scores, barred, 5)
    assert drawn.min() == 2
    assert (drawn[:, 0] == 2).float().mean() > 0.95
    assert (drawn[:, -1] == 2).float().mean() < 0.3
    assert draw_negatives(scores[:, :3], barred[:, :3], 5).unique().tolist() == [2]


def test_a_line_on_the_topic_shares_the_rarer_word():
    lines = [f"the {thing} is number {n}" for thing, count in [("owl", 3), ("tea", 97)] for n in range(count)]
    on_topic, generator = OnTopic(lines), random.Random(0)
    things = Counter(line.split()[1] for line in on_topic.draw(200, ["Tea?", "Ask the owl."], generator))
    assert things["owl"] > 180
    assert set(on_topic.draw(5, ["Nothing in common"], generator)) <= set(lines)


def test_fixed_vectors_lose_their_shared_direction_and_a_common_word_is_short(tmp_path):
    generator, words = np.random.default_rng(0), ["the", *(f"w{number}" for number in range(300))]
    glove = tmp_path / "glove.txt"
    glove.write_text("".join(f"{w} {' '.join(map(str, generator.normal(5, 1, 20)))}\n" for w in words[:-1]))
    texts = [f"the {' '.join(generator.choice(words[1:], 6))}" for _ in range(400)]
    settings = resolve_settings({"preset": "paper", "vectors": str(glove)}, "personas")
    vectors = fixed_word_vectors(texts, settings)
    common, *rare, unlisted = vectors.table[[vectors.rows[word] for word in words], :20]
    lengths = np.linalg.norm(rare, axis=1)
    assert np.linalg.norm(np.mean(rare, 0)) < 0.1 * lengths.mean()
    assert 0 < np.linalg.norm(common) < 0.2 * lengths.min()
    assert not unlisted.any()
    assert np.isfinite(fixed_word_vectors(["hello"], settings).table).all()


def test_a_reply_encodes_only_the_turns_that_are_new(trained_workspace, monkeypatch):
    bot = dialogkit.Bot.load(trained_workspace, using="fire")
    history = ["Is the soup ready?"]
    history += [bot.reply(history).text, "Then I shall wait."]
    texts, encode = [], DefaultModel.encode
    monkeypatch.setattr(
        DefaultModel, "encode", lambda self, some, **kind: texts.extend(some) or encode(self, some, **kind)
    )
    reply = bot.reply(history)
    assert [turn for turn in history if turn in texts] == history[-1:]
    afresh = dialogkit.Bot.load(trained_workspace, using="fire").reply(history)
    assert (reply.text, reply.score) == (afresh.text, pytest.approx(afresh.score, abs=0.01))
