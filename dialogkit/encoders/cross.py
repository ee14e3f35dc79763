"""A cross-encoder: a pretrained model that reads a context and a response together, and gives one score."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from dialogkit.encoders.devices import pick_device
from dialogkit.encoders.loading import load_tokenizer, local_first
from dialogkit.errors import DialogkitError
from dialogkit.storage.arrays import Floats

_MOST_TOKENS = 512
_RESPONSE_TOKENS = 128
_PASS_PAIRS = 32


class CrossEncoder:
    def __init__(self, name: str, device: str | None = None) -> None:
        """From a folder or the Hugging Face Hub. Code in a model's repository is never run."""
        self._device = pick_device(device)
        try:
            model, self._tokenizer, missing = local_first(lambda local: _load(name, local))
        except Exception as error:  # the hub client, the HTTP client and each file reader raise their own
            cause = str(error).strip().partition("\n")[0]
            raise DialogkitError(
                f"The cross-encoder {name} could not be loaded ({cause}). "
                "Check the name and the connection, or give cross:FOLDER."
            ) from error
        if missing:
            raise DialogkitError(
                f"{name} has no trained layer that scores a pair. For a sentence encoder, give dense:{name}"
            )
        if model.config.num_labels > 2:
            raise DialogkitError(
                f"{name} has {model.config.num_labels} labels, and a ranking needs one score. "
                "Choose among them in a function, and give py:MODULE.FUNCTION"
            )
        self._model = model.to(self._device).eval()
        positions = getattr(model.config, "max_position_embeddings", _MOST_TOKENS)
        self._max_tokens = min(self._tokenizer.model_max_length, positions, _MOST_TOKENS)

    @torch.inference_mode()
    def logits(self, context: str, responses: Sequence[str]) -> Floats:
        """A long context loses its start, and a long response its end. Of two labels, the last is yes."""
        tokenizer = self._tokenizer
        tokenizer.truncation_side = "right"
        spans = tokenizer(
            list(responses),
            add_special_tokens=False,
            truncation=True,
            max_length=min(_RESPONSE_TOKENS, self._max_tokens // 3),
            return_offsets_mapping=True,
        )["offset_mapping"]
        cut = [
            text[: tokens[-1][1]] if tokens else text for text, tokens in zip(responses, spans, strict=True)
        ]
        tokenizer.truncation_side = "left"
        scores = np.empty(len(cut), np.float32)
        by_length = np.argsort([len(tokens) for tokens in spans], kind="stable")
        for rows in np.split(by_length, range(_PASS_PAIRS, len(cut), _PASS_PAIRS)):
            pairs = tokenizer(
                [context] * len(rows),
                [cut[row] for row in rows],
                padding=True,
                truncation=True,
                max_length=self._max_tokens,
                return_tensors="pt",
            )
            logits = self._model(**pairs.to(self._device)).logits
            scores[rows] = (logits[:, 0] if logits.shape[1] == 1 else logits[:, 1] - logits[:, 0]).cpu()
        return scores


def _load(name: str, local_files_only: bool) -> tuple[Any, Any, bool]:
    from transformers import AutoModelForSequenceClassification

    source = {"local_files_only": local_files_only, "trust_remote_code": False}
    model, report = AutoModelForSequenceClassification.from_pretrained(
        name, dtype=torch.float32, output_loading_info=True, **source
    )
    return model, load_tokenizer(name, **source), bool(report["missing_keys"])
