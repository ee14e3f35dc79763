import json
import shutil

import numpy as np
import pytest
import torch

from dialogkit import Blocklist, Bot
from dialogkit.chat.judge import head, model
from dialogkit.chat.judge.loading import DEFAULT_JUDGE
from dialogkit.encoders.any_causal import AnyCausal, fetch_causal
from dialogkit.encoders.language_model import LanguageModel, LanguageModelUnavailableError
from tests.conftest import run_command

SCRIPT = """
Mara: Is the van loaded?
Theo: Nearly, Mara. I'm a plumber. Pass me the wrench.
Mara: You said that yesterday.
Theo: Did I? I live in Bristol. It is a long drive.
Mara: Tell the new client.
Theo: My name is Captain Thunder.
Mara: Properly.
Theo: I'm Theo.
Mara: Lunch?
Theo: Yes, please. I love turnip soup.
Mara: Again?
Theo: Always.
Mara: Fine.
"""


@pytest.fixture(scope="module")
def folder(sample_workspace, tmp_path_factory):
    place = tmp_path_factory.mktemp("judged")
    (place / "van.txt").write_text(SCRIPT)
    shutil.copytree(sample_workspace, place / "workspace")
    run_command("scrape", place / "van.txt", "-w", place / "workspace")
    run_command("build-pairs", "-w", place / "workspace")
    return place / "workspace"


@pytest.fixture(scope="module")
def bot(folder):
    try:
        return Bot.load(folder, judge=DEFAULT_JUDGE)
    except LanguageModelUnavailableError:
        pytest.skip("the default judge cannot be downloaded")


def test_the_default_judge_needs_no_teaching(bot, folder):
    assert bot.selector == "bot"
    assert not (folder / "index" / "judge").exists()


def test_sense_outranks_topic_and_no_score_depends_on_the_others(bot):
    history = ["I missed my train this morning."]
    sensible = "Oh no, were you late for work?"
    candidates = ["The morning train is painted green.", sensible, "I missed my train this morning."]
    ranking = bot.rank(history, [], candidates + [f"Number {n} won the raffle." for n in range(50)])
    assert ranking[0].text == sensible
    assert ranking[0].score > 1.5 * ranking[1].score
    assert bot.rank(history, [], [sensible])[0].score == pytest.approx(ranking[0].score, abs=0.02)


def test_rounding_keeps_the_states_close_to_those_of_float32(bot, monkeypatch):
    case = "A: Where were you at 10:30?\nB:", [" At home, asleep.", " Qu'est-ce que c'est?", " NO!!!"], 21
    rounded = np.concatenate(model._load(DEFAULT_JUDGE, None)[0].read(*case))
    monkeypatch.setenv("DIALOGKIT_FLOAT32", "1")
    exact = np.concatenate(LanguageModel.load(DEFAULT_JUDGE).read(*case))
    assert (np.linalg.norm(rounded - exact, axis=1) < 0.1 * np.linalg.norm(exact, axis=1)).all()


def test_a_joke_keeps_its_ending_and_reply_and_rank_agree(bot):
    reply = bot.reply("Tell me a joke.")
    assert (reply.text, reply.kind) == ("I once played a staircase. It was a step up.", "line")
    scores = [option.score for option in (reply, *reply.alternatives)]
    ranking = bot.rank("Tell me a joke.", [], [option.text for option in (reply, *reply.alternatives)])
    assert [ranked.score for ranked in ranking] == pytest.approx(scores, abs=0.01)
    assert bot.reply("Tell me a joke.", avoid=[reply.text]).text != reply.text


def test_a_character_knows_who_they_are(bot):
    assert bot.reply("What is your name?", character="Theo").text == "I'm Theo."
    assert "plumber" in bot.reply("What is your job?", character="Theo").text


def test_why_marks_the_excerpt_in_its_turn(bot, folder):
    options = ["--as", "Theo", "--judge", DEFAULT_JUDGE, "-w", folder]
    shown = run_command("chat", *options, typed="Where do you live?\n/why\n").out
    assert shown.startswith("Theo> I live in Bristol.\n")
    assert "Theo: Did I? «I live in Bristol.» It is a long drive." in shown


def test_no_part_of_a_blocked_turn_is_said(bot, folder):
    careful = Bot.load(folder, judge=DEFAULT_JUDGE, blocklist=Blocklist(["drive"]))
    reply = careful.reply("Where do you live?", character="Theo", alternatives=20)
    assert not any("Bristol" in option.text for option in (reply, *reply.alternatives))


def test_knowledge_answers_its_own_question_and_guidance_is_never_said(bot):
    facts = ["My dog is called Rex.", "I was born in Leeds.", "The shop opens at nine.", "Figs are dear."]
    reply = bot.reply("What is my dog called?", facts)
    assert (reply.text, reply.kind, reply.speaker) == (facts[0], "fact", None)
    grounding = bot.grounding("What is my dog called?", facts)
    assert grounding.kept[0]
    assert sum(grounding.kept) == 3
    assert bot.reply("Where did you go last night?", facts).kind == "line"
    guided = bot.reply("What is my dog called?", guidance=facts)
    assert not any("Rex" in option.text for option in (guided, *guided.alternatives))


def test_a_judge_that_was_named_must_load_and_the_default_may_be_missing(folder, tmp_path, monkeypatch):
    assert "give --judge a folder" in run_command("chat", "--judge", tmp_path, "-w", folder, status=1).err

    def offline(*arguments):
        raise LanguageModelUnavailableError("no connection")

    monkeypatch.setattr(model, "_load", offline)
    monkeypatch.delenv("DIALOGKIT_JUDGE")
    result = run_command("chat", "--json", "-w", folder, stdin="Hello.\nTell me a joke.\n")
    assert result.err.count("could not be downloaded") == 1
    assert [row["selector"] for row in result.rows] == ["tfidf"] * 2


GROUPED = {"num_key_value_heads": 2, "intermediate_size": 32}
ARCHITECTURES = {
    "llama": GROUPED,
    "gpt2": {},
    "gemma3_text": GROUPED | {"head_dim": 4, "sliding_window": 5},  # it also scales its embeddings
    "lfm2": GROUPED | {"layer_types": ["conv", "full_attention", "conv"]},
}


@pytest.fixture(scope="module", params=["llama", "gpt2", "gemma3_text"])
def tiny_model(request, tmp_path_factory):
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers
    from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

    place = tmp_path_factory.mktemp("language model")
    letters = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Tokenizer(models.BPE({letter: number for number, letter in enumerate(letters)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(place)
    sizes = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 4, "initializer_range": 0.3}
    sizes |= ARCHITECTURES[request.param]
    torch.manual_seed(0)
    config = AutoConfig.for_model(request.param, vocab_size=len(letters), **sizes)
    AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).save_pretrained(place)
    return place


@pytest.mark.parametrize("onednn", [True, False])
def test_lines_in_one_tree_are_read_as_each_would_be_alone(tiny_model, monkeypatch, onednn):
    from transformers import AutoModelForCausalLM, AutoTokenizer

    monkeypatch.setattr(torch.backends.mkldnn, "enabled", onednn)
    monkeypatch.setenv("DIALOGKIT_FLOAT32", "1")
    ours = LanguageModel.load(tiny_model, "cpu")
    plain = AutoModelForCausalLM.from_pretrained(tiny_model, dtype=torch.float32)
    encode = AutoTokenizer.from_pretrained(tiny_model).encode
    lines = [" Yes.", " Yes. Do.", *(f" No, {n} is far too many." for n in range(20))]
    for prompt in ["A: Tea?\nB:", "A: Two?\nB:", "A: Two?\nB:"]:
        for line, states in zip(lines, ours.read(prompt, lines, 2), strict=True):
            output = plain(torch.tensor([encode(f"{prompt}{line}\n")]), output_hidden_states=True)
            expected = output.hidden_states[2][0, len(encode(prompt)) :].detach()
            np.testing.assert_allclose(states, expected, atol=1e-3)


def test_a_model_has_one_fingerprint_however_it_is_run(tiny_model):
    network, tokenizer = fetch_causal(tiny_model)
    by_transformers = LanguageModel(AnyCausal(network), tokenizer)
    assert LanguageModel.load(tiny_model, "cpu").fingerprint == by_transformers.fingerprint


@pytest.mark.parametrize("tiny_model", ["lfm2"], indirect=True)
def test_a_model_that_would_mix_replies_is_refused(tiny_model):
    with pytest.raises(LanguageModelUnavailableError, match="convolutions"):
        LanguageModel.load(tiny_model, "cpu")


@pytest.mark.parametrize("tiny_model", ["llama"], indirect=True)
def test_a_llama_may_leave_a_setting_to_its_default(tiny_model, tmp_path):
    config = shutil.copytree(tiny_model, tmp_path / "model") / "config.json"
    settings = json.loads(config.read_bytes())
    del settings["rms_norm_eps"]
    config.write_text(json.dumps(settings))
    assert LanguageModel.load(config.parent).fingerprint == LanguageModel.load(tiny_model).fingerprint


@pytest.mark.parametrize("tiny_model", ["llama", "gpt2"], indirect=True)
def test_a_download_that_stopped_before_the_tokenizer_is_finished(tiny_model, tmp_path, monkeypatch):
    from transformers import AutoTokenizer

    half = shutil.copytree(tiny_model, tmp_path / "half", ignore=shutil.ignore_patterns("tokenizer*"))
    load = AutoTokenizer.from_pretrained

    def download(name, *, local_files_only, **options):
        if not local_files_only:
            shutil.copytree(tiny_model, half, dirs_exist_ok=True, ignore=shutil.ignore_patterns("model*"))
        return load(name, **options)

    monkeypatch.setattr(AutoTokenizer, "from_pretrained", download)
    assert LanguageModel.load(half).draft("A:", 2, 3) == LanguageModel.load(tiny_model).draft("A:", 2, 3)


def test_each_draft_goes_on_from_its_own_words(tiny_model, monkeypatch):
    from transformers import AutoModelForCausalLM, AutoTokenizer

    monkeypatch.setenv("DIALOGKIT_FLOAT32", "1")
    monkeypatch.setattr("dialogkit.encoders.language_model._DRAFT_CHOICES", 1)
    tokenizer = AutoTokenizer.from_pretrained(tiny_model)
    prompt = torch.tensor([tokenizer.encode("A: Tea?\nB:")])
    plain = AutoModelForCausalLM.from_pretrained(tiny_model, dtype=torch.float32)
    greedy = plain.generate(prompt, max_new_tokens=6, do_sample=False, eos_token_id=None)[
        0, prompt.shape[1] :
    ]
    expected = tokenizer.decode(greedy).partition("\n")[0].strip()
    assert LanguageModel.load(tiny_model, "cpu").draft("A: Tea?\nB:", 3, 6) == [expected] * 3


@pytest.mark.parametrize("tiny_model", ["llama"], indirect=True)
def test_another_model_is_taught_once_and_says_only_written_lines(bot, folder, tiny_model, monkeypatch):
    monkeypatch.setattr(model, "TAUGHT_CONVERSATIONS", 24)
    options = ["chat", "--judge", tiny_model, "--json", "-w", folder]
    first, second = run_command(*options, stdin="Hello.\n"), run_command(*options, stdin="Hello.\n")
    assert "Building index/judge" in first.err
    assert "Building" not in second.err
    assert first.json == second.json
    assert any(first.json["reply"] in turn for turn in bot.corpus.text.tolist())


def test_the_labelled_replies_are_well_formed():
    examples = [
        json.loads(line) for line in (head.DATA / "labelled-replies.jsonl").read_text("utf-8").splitlines()
    ]
    assert {mark for example in examples for mark in example["marks"].values()} == {0, 1, 2}
    assert all(example["history"] and example["marks"] for example in examples)
