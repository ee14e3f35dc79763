import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file
from transformers import AutoModel, AutoTokenizer, DistilBertConfig, DistilBertModel

from dialogkit import DialogkitError
from dialogkit.encoders.devices import pick_device
from dialogkit.encoders.linear import uses_int8
from dialogkit.encoders.sentences import Encoder
from dialogkit.encoders.usage import EncoderUnavailableError

TEXTS = ["Hi.", "", "A much longer line, which fills a row of its own.", "No", "Why not?", "Café 😀", "Hi."]


@pytest.fixture(params=["bert", "distilbert"])
def folder(request, tiny_encoder, tmp_path):
    if request.param == "bert":
        return tiny_encoder
    tokenizer = AutoTokenizer.from_pretrained(tiny_encoder)
    tokenizer.save_pretrained(tmp_path)
    config = DistilBertConfig(vocab_size=len(tokenizer), dim=32, n_layers=1, n_heads=2, hidden_dim=32)
    DistilBertModel(config).save_pretrained(tmp_path)
    return tmp_path


@pytest.mark.parametrize("gradients", [True, False])
def test_packed_rows_give_what_each_sentence_gives_alone(folder, gradients):
    model, tokenizer = AutoModel.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
    alone = [model(tokenizer(text, return_tensors="pt").input_ids).last_hidden_state[0] for text in TEXTS]
    with torch.set_grad_enabled(gradients):
        sentences = Encoder.load(folder)(TEXTS)
    torch.testing.assert_close(sentences.tokens, torch.cat(alone))
    means = torch.stack([tokens.mean(0) for tokens in alone])
    torch.testing.assert_close(sentences.vectors, means / means.norm(dim=1, keepdim=True))


@pytest.mark.parametrize("onednn", [True, False])
def test_a_frozen_encoder_gives_the_tokens_that_transformers_gives(tiny_encoder, monkeypatch, onednn):
    monkeypatch.setenv("DIALOGKIT_FLOAT32", "1")
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", onednn)
    torch.manual_seed(0)
    encoder = Encoder.load(tiny_encoder).requires_grad_(False)
    for weights in encoder.parameters():  # new ones are too small, or zero, to show a slip
        weights += 0.2 * torch.randn_like(weights)
    texts = [*TEXTS, LONG, "Oh.", "Ah."] * 9
    alone = [
        encoder.transformer(torch.tensor([ids]))[0][0] for ids in encoder.tokenize(texts, encoder.max_tokens)
    ]
    with torch.inference_mode():
        torch.testing.assert_close(encoder.frozen()(texts).tokens, torch.cat(alone), atol=1e-4, rtol=0)


def test_frozen_weights_embed_as_the_trainable_ones_do(folder):
    frozen, trainable = Encoder.load(folder).frozen(), Encoder.load(folder)
    np.testing.assert_allclose(frozen.embed(TEXTS), trainable.embed(TEXTS), atol=2e-3)  # bfloat16's rounding


def test_a_saved_copy_opens_to_the_same_vectors(folder, tmp_path):
    Encoder.load(folder).save(tmp_path / "saved")
    opened, loaded = Encoder.open(tmp_path / "saved"), Encoder.load(folder).frozen()
    np.testing.assert_array_equal(opened.embed([*TEXTS, LONG]), loaded.embed([*TEXTS, LONG]))


def with_weights(source, folder, change):
    shutil.copytree(source, folder)
    save_file(change(load_file(source / "model.safetensors")), folder / "model.safetensors")
    return folder


def test_weights_with_the_names_of_the_first_berts_open(tiny_encoder, tmp_path):
    def older(name):
        return "bert." + name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta")

    old = with_weights(tiny_encoder, tmp_path / "old", lambda new: {older(n): w for n, w in new.items()})
    Encoder.load(old).save(tmp_path / "saved")
    opened, loaded = Encoder.open(tmp_path / "saved"), Encoder.load(tiny_encoder).frozen()
    np.testing.assert_array_equal(opened.embed(TEXTS), loaded.embed(TEXTS))


def test_relative_positions_are_not_dropped_in_silence(tiny_encoder, tmp_path):
    distances = {"encoder.layer.0.attention.self.distance_embedding.weight": torch.ones(9, 16)}
    with pytest.raises(DialogkitError, match="relative positions"):
        Encoder.load(with_weights(tiny_encoder, tmp_path / "model", lambda weights: weights | distances))


def test_threads_that_share_an_encoder_keep_their_own_cuts(tiny_encoder):
    encoder, cuts = Encoder.open(tiny_encoder), [10, 20, 40] * 60
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda cut: len(encoder.tokenize([LONG] * 8, cut)[-1]), cuts)) == cuts


def test_a_chat_by_fire_does_without_transformers(trained_workspace, workspace):
    shutil.copytree(trained_workspace, workspace)
    command = [sys.executable, "-X", "importtime", "-m", "dialogkit", "chat", "--using", "fire"]
    ended = subprocess.run(command, input="Hello\n", capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in ended.stderr.splitlines()}
    assert ended.stdout.strip()
    assert imported & {"torch", "transformers", "huggingface_hub", "scipy"} == {"torch"}


def test_int8_keeps_vectors_close_whatever_their_batch(monkeypatch):
    if not uses_int8(torch.device("cpu")):
        pytest.skip("int8 is not used on this processor")
    monkeypatch.setenv("DIALOGKIT_INT8", "1")
    try:
        rough = Encoder.open()
    except EncoderUnavailableError:
        pytest.skip("the default encoder cannot be downloaded")
    monkeypatch.setenv("DIALOGKIT_FLOAT32", "1")
    texts = [*TEXTS, LONG, "我不知道", "!!! ??? 12345", "Ich weiß es wirklich nicht."]
    vectors, exact = rough.embed(texts), Encoder.open().embed(texts)
    assert 1e-5 < 1 - (vectors * exact).sum(1).min() < 2e-3
    np.testing.assert_allclose(np.concatenate([rough.embed([text]) for text in texts]), vectors, atol=1e-6)


SATURATING = """
import torch
from dialogkit.encoders.linear import Int8Linear, uses_int8

torch.manual_seed(0)
weight, inputs = torch.randn(64, 128).sign(), torch.randn(40, 128).sign()
layer = Int8Linear(weight, None) if uses_int8(weight.device) else lambda inputs: inputs @ weight.T
layer(torch.randn(200, 128))
print(float((layer(inputs) - inputs @ weight.T).norm() / (inputs @ weight.T).norm()))
"""


def test_int8_sums_do_not_saturate_without_vnni():
    environment = {**os.environ, "ONEDNN_MAX_CPU_ISA": "AVX2"}
    assert float(subprocess.check_output([sys.executable, "-c", SATURATING], env=environment)) < 0.02


def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(DialogkitError, match="could not be loaded"):
        Encoder.load(tmp_path)


def test_an_absent_device_is_named():
    with pytest.raises(DialogkitError, match="one of: cpu"):
        pick_device("abacus")


LONG = "Some words, and then many more of them. " * 40
PROMPTS = {"query": "ask: ", "document": "a reply to it: "}


@pytest.fixture
def oracle(monkeypatch):
    monkeypatch.setenv("DIALOGKIT_FLOAT32", "1")
    return pytest.importorskip("sentence_transformers")


def publish(oracle, source, folder, pooling="mean", later=(), pool_prompt=True, **options):
    modules = oracle.sentence_transformer.modules
    torch.manual_seed(0)
    parts = [
        modules.Transformer(str(source), max_seq_length=40),
        modules.Pooling(32, pooling, include_prompt=pool_prompt),
        *(getattr(modules, kind)(*arguments) for kind, *arguments in later),
    ]
    model = oracle.SentenceTransformer(modules=parts, device="cpu", **options)
    model.save(str(folder), create_model_card=False)
    return model


def assert_alike(encoder, model):
    for role, encode in [
        ("sentence", model.encode),
        ("query", model.encode_query),
        ("document", model.encode_document),
    ]:
        expected = encode([*TEXTS, LONG], normalize_embeddings=True)
        np.testing.assert_allclose(encoder.embed([*TEXTS, LONG], role=role), expected, atol=1e-5)


EVERY_POOLING = ["cls", "max", "mean", "mean_sqrt_len_tokens", "weightedmean", "lasttoken"]


@pytest.mark.parametrize(
    "published",
    [
        {"pooling": "cls"},
        {"pooling": EVERY_POOLING, "prompts": PROMPTS, "default_prompt_name": "query"},
        {"pooling": EVERY_POOLING, "prompts": PROMPTS, "pool_prompt": False},
        {"later": [("Dense", 32, 24), ("Normalize",), ("Dense", 24, 8, False, torch.nn.Identity())]},
    ],
    ids=["first token", "prompts", "prompts left out of pooling", "dense layers"],
)
def test_an_encoder_and_its_saved_copy_agree_with_sentence_transformers(
    oracle, tiny_encoder, tmp_path, published
):
    model = publish(oracle, tiny_encoder, tmp_path / "published", **published)
    encoder = Encoder.load(tmp_path / "published")
    encoder.save(tmp_path / "saved")
    assert_alike(encoder, model)
    assert_alike(Encoder.load(tmp_path / "saved"), model)


def test_fire_trains_over_an_encoder_with_dense_layers(
    oracle, tiny_encoder, sample_workspace, workspace, run
):
    shutil.copytree(sample_workspace, workspace)
    folder = workspace.parent / "published"
    publish(oracle, tiny_encoder, folder, "cls", [("Dense", 32, 8)], prompts=PROMPTS)
    run("train", "fire", "--encoder", folder, "--steps", 2, "--set", "width=8", "--set", "validations=1")
    trained, published = Encoder.load(next(workspace.glob("models/fire/*/*/encoder"))), Encoder.load(folder)
    assert trained.usage == published.usage
    assert (
        0 < (trained.pooling.layers[0].linear.weight - published.pooling.layers[0].linear.weight).norm() < 0.1
    )


@pytest.mark.parametrize(
    ("name", "prompts"),
    [
        ("sentence-transformers/all-MiniLM-L6-v2", None),
        ("intfloat/e5-small-v2", {"query": "query: ", "document": "passage: "}),
    ],
)
def test_published_encoders_agree_with_sentence_transformers(oracle, name, prompts):
    try:
        encoder = Encoder.load(name)
    except EncoderUnavailableError:
        pytest.skip(f"{name} cannot be downloaded")
    options = {"prompts": prompts, "default_prompt_name": "query"} if prompts else {}
    model = oracle.SentenceTransformer(name, device="cpu", **options)
    assert_alike(encoder, model)
    assert_alike(Encoder.open(name), model)


def test_the_card_gives_a_renamed_e5_its_prompts(oracle, tiny_encoder, tmp_path):
    publish(oracle, tiny_encoder, tmp_path)
    plain = Encoder.load(tmp_path).embed(["query: Hi.", "passage: Hi."])
    (tmp_path / "README.md").write_text('# Each input text should start with "query: " or "passage: ".')
    encoder = Encoder.load(tmp_path)
    prompted = [encoder.embed(["Hi."])[0], encoder.embed(["Hi."], role="document")[0]]
    np.testing.assert_allclose(prompted, plain, atol=1e-6)


def test_a_copy_that_states_nothing_is_pooled_as_in_format_1(tiny_encoder, monkeypatch):
    monkeypatch.setenv("DIALOGKIT_FLOAT32", "1")
    ids = AutoTokenizer.from_pretrained(tiny_encoder)(LONG, truncation=True, max_length=128).input_ids
    mean = AutoModel.from_pretrained(tiny_encoder)(torch.tensor([ids]))[0].mean(1).detach()
    np.testing.assert_allclose(Encoder.load(tiny_encoder).embed([LONG]), mean / mean.norm(), atol=1e-6)


def test_a_t5_encodes_with_its_encoder_alone(oracle, tiny_encoder, tmp_path):
    tokenizer = AutoTokenizer.from_pretrained(tiny_encoder, model_max_length=128)
    tokenizer.save_pretrained(tmp_path / "t5")
    sizes = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2}
    config = transformers.T5Config(vocab_size=len(tokenizer), **sizes)
    transformers.T5ForConditionalGeneration(config).save_pretrained(tmp_path / "t5")
    Encoder.load(tmp_path / "t5").save(tmp_path / "saved")
    assert_alike(
        Encoder.load(tmp_path / "saved"), oracle.SentenceTransformer(str(tmp_path / "t5"), device="cpu")
    )


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("config.json", {"model_type": "bert", "architectures": ["BertForSequenceClassification"]}, "cross:"),
        ("config.json", {"model_type": "bart"}, "bart model"),
        ("config.json", {"model_type": "vit"}, "vit model"),
        ("modules.json", [{"type": "models.StaticEmbedding", "path": ""}], "made of StaticEmbedding"),
        (
            "modules.json",
            [{"type": "models.Transformer", "path": ""}, {"type": "models.Pooling", "path": "1_Pooling"}],
            "1_Pooling/config.json is missing",
        ),
    ],
)
def test_what_is_no_sentence_encoder_gets_one_line(
    run, tiny_encoder, sample_workspace, workspace, tmp_path, file, content, message
):
    shutil.copytree(sample_workspace, workspace)
    folder = shutil.copytree(tiny_encoder, tmp_path / "model")
    (folder / file).write_text(json.dumps(content))
    error = run("build-index", "--kind", "dense", "--encoder", folder, status=1).err
    assert message in error
    assert error.count("\n") == 1


def test_a_folder_without_a_tokenizer_is_refused(tiny_encoder, tmp_path):
    folder = shutil.copytree(tiny_encoder, tmp_path / "model", ignore=shutil.ignore_patterns("tokenizer*"))
    with pytest.raises(DialogkitError, match="no tokenizer files"):
        Encoder.load(folder)
