"""Loading a pretrained transformer as a sentence encoder, and refusing a model that is something else."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file

from dialogkit.encoders.frozen_bert import FrozenBert, suits
from dialogkit.encoders.saved_tokenizer import SavedTokenizer
from dialogkit.encoders.usage import ModelFiles, UnsuitableEncoderError, Usage

_BERT_FILES = "config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"


def load_transformer(name: str | Path, usage: Usage | None) -> tuple[Any, Any]:
    """The model and its tokenizer. Code in a model's repository is never run."""
    return local_first(lambda local: _load(name, usage, local_files_only=local))


def read_bert(name: str | Path, rough: bool) -> tuple[FrozenBert, SavedTokenizer] | None:
    """The same for a plain BERT whose files are at hand, frozen and without importing transformers."""
    folder = ModelFiles(name).folder_with(*_BERT_FILES)
    if not folder or not suits(config := json.loads((folder / "config.json").read_bytes())):
        return None
    weights = {key: weight.float() for key, weight in load_file(folder / "model.safetensors").items()}
    try:
        return FrozenBert(config, weights, rough), SavedTokenizer(folder)
    except KeyError:  # transformers saves weights under the names that they came with, such as `gamma`
        return None


def local_first[Loaded](load: Callable[[bool], Loaded]) -> Loaded:
    """Call `load(local_files_only)` quietly, and with the network only if it must."""
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:  # a copy from an earlier download saves a round of requests, and works offline
        return load(True)
    except UnsuitableEncoderError:
        raise
    except Exception:  # what a stopped download lacks is reported in many ways
        return load(False)


def load_tokenizer(name: str | Path, **source: Any) -> Any:
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(name, **source)
    # What transformers makes up where there is no file.
    if len(tokenizer) <= len({*tokenizer.all_special_ids, *tokenizer.added_tokens_decoder}):
        raise FileNotFoundError("it has no tokenizer files")
    return tokenizer


def _load(name: str | Path, usage: Usage | None, *, local_files_only: bool) -> tuple[Any, Any]:
    import transformers

    def unsuitable(reason: str) -> UnsuitableEncoderError:
        return UnsuitableEncoderError(
            f"{name} {reason}. Give --encoder a sentence encoder, or leave it out for the default."
        )

    source = {
        "subfolder": usage.transformer_folder if usage else "",
        "local_files_only": local_files_only,
        "trust_remote_code": False,
    }
    config = transformers.AutoConfig.from_pretrained(name, **source)
    if usage is None and any(kind.endswith("SequenceClassification") for kind in config.architectures or ()):
        raise unsuitable(
            f"is a cross-encoder or a classifier, and gives no vectors (to rank with it, use cross:{name})"
        )
    loader = transformers.AutoModel
    if type(config) in transformers.MODEL_FOR_TEXT_ENCODING_MAPPING:  # of a T5, this loads the encoder alone
        loader = transformers.AutoModelForTextEncoding
    elif config.is_encoder_decoder or not hasattr(config, "vocab_size"):
        raise unsuitable(f"is a {config.model_type} model, which cannot encode a sentence by itself")

    # On a CPU, the fused attention's backward pass costs as much as all the rest of a short sentence.
    transformer, report = loader.from_pretrained(
        name, attn_implementation="eager", dtype=torch.float32, output_loading_info=True, **source
    )
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
        raise unsuitable(f"lacks some of its weights, such as {missing[0]}")
    if any("distance_embedding" in key for key in report["unexpected_keys"]):
        raise unsuitable("has relative positions, which transformers 5 leaves out of a BERT")
    return transformer, load_tokenizer(name, **source)
