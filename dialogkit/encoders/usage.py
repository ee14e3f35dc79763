"""How an encoder's publisher says to use it, read from the files that sentence-transformers writes."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from dialogkit.errors import DialogkitError

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"

# "sentence" is for comparing like with like. A "query" seeks a "document", such as its answer.
Role = Literal["sentence", "query", "document"]

_POOLING_FLAGS = {  # in the order in which their results are joined
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
# The E5 models need prompts that only their cards state.
_E5_NAME = re.compile(r"(multilingual-)?e5-(small|base|large)(-v2|-unsupervised)?", re.IGNORECASE)
_E5_CARD = b'should start with "query: " or "passage: "'
_E5_PROMPTS = {"sentence": "query: ", "query": "query: ", "document": "passage: "}


class EncoderUnavailableError(DialogkitError):
    """It could not be fetched or read. Some steps can do without it."""


class UnsuitableEncoderError(DialogkitError):
    """The model is not a sentence encoder."""


@dataclass(frozen=True)
class Usage:
    """The defaults serve a model that states nothing, which includes the copies in format-1 workspaces."""

    pooling: list[str] = field(default_factory=lambda: ["mean"])
    pool_prompt: bool = True
    layers: list[dict[str, Any]] = field(default_factory=list)  # after pooling: Dense and Normalize
    prompts: dict[str, str] = field(default_factory=dict)  # by role
    max_tokens: int | None = 128  # None: as many as the model takes
    lower_case: bool = False
    transformer_folder: str = ""


class ModelFiles:
    """A model's files, in a folder or on the Hugging Face Hub."""

    def __init__(self, name: str | Path) -> None:
        self.name = str(name)

    def find(self, *parts: str) -> Path | None:
        """None only where the model has no such file: a lost connection must not pass for that."""
        file = "/".join(filter(None, parts))
        if Path(self.name).is_dir():
            return path if (path := Path(self.name, file)).is_file() else None
        from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

        if (cached := try_to_load_from_cache(self.name, file)) is not None:
            return Path(cached) if isinstance(cached, str) else None
        try:
            return Path(hf_hub_download(self.name, file))
        except errors.EntryNotFoundError as error:
            answer = getattr(error, "response", None) or getattr(error.__cause__, "response", None)
            if answer is None or answer.status_code != 404:
                raise
            return None

    def folder_with(self, *files: str) -> Path | None:
        """Where all of these lie, if none need be downloaded."""
        folder = Path(self.name)
        if not folder.is_dir():
            from huggingface_hub import try_to_load_from_cache

            if not isinstance(cached := try_to_load_from_cache(self.name, files[0]), str):
                return None
            folder = Path(cached).parent
        return folder if all((folder / file).is_file() for file in files) else None

    def json(self, *parts: str) -> Any:
        path = self.find(*parts)
        return json.loads(path.read_bytes()) if path else {}


def published_usage(files: ModelFiles) -> Usage | None:
    """None for a model that was not published as a sentence encoder."""
    modules = [(module["type"].rpartition(".")[2], module["path"]) for module in files.json("modules.json")]
    kinds = [kind for kind, _ in modules]
    if "Pooling" not in kinds and kinds[:1] in ([], ["Transformer"]):
        return Usage(prompts=_E5_PROMPTS) if _E5_NAME.fullmatch(Path(files.name).name) else None
    if kinds[:2] != ["Transformer", "Pooling"] or set(kinds[2:]) - {"Dense", "Normalize", "Dropout"}:
        raise UnsuitableEncoderError(
            f"The encoder {files.name} is made of {', '.join(kinds)}. "
            "Give one that has only Transformer, Pooling, Dense and Normalize modules."
        )
    (_, transformer_folder), (_, pooling_folder), *later = modules
    transformer = files.json(transformer_folder, "sentence_bert_config.json")
    pooling = files.json(pooling_folder, "config.json")
    modes = pooling.get("pooling_mode") or [
        mode for flag, mode in _POOLING_FLAGS.items() if pooling.get(flag)
    ]
    if not modes:
        raise FileNotFoundError(f"{pooling_folder}/config.json is missing or names no pooling")
    layers = [
        {"kind": kind, "folder": folder} | (files.json(folder, "config.json") if kind == "Dense" else {})
        for kind, folder in later
        if kind != "Dropout"
    ]
    return Usage(
        pooling=[modes] if isinstance(modes, str) else modes,
        pool_prompt=pooling.get("include_prompt", True),
        layers=layers,
        prompts=_prompts(files),
        max_tokens=transformer.get("max_seq_length"),
        lower_case=transformer.get("do_lower_case", False),
        transformer_folder=transformer_folder,
    )


def _prompts(files: ModelFiles) -> dict[str, str]:
    config = files.json("config_sentence_transformers.json")
    named = config.get("prompts") or {}
    if any(named.values()):
        return {
            "sentence": named.get(config.get("default_prompt_name"), ""),
            "query": named.get("query", ""),
            "document": named.get("document") or named.get("passage") or named.get("corpus") or "",
        }
    if _E5_NAME.fullmatch(Path(files.name).name):
        return _E5_PROMPTS
    card = files.find("README.md")
    return _E5_PROMPTS if card and _E5_CARD in card.read_bytes() else {}
